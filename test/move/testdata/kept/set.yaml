apiVersion: v1
kind: Secret
metadata: {name: token}
stringData: {token: not-a-token}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: strict}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: auth}
spec:
  replicas: 2
  selector: {matchLabels: {app: auth}}
  template:
    metadata: {labels: {app: auth}}
    spec:
      containers: [{name: main, image: "example.com/auth:1", envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: token}}]}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: auth}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: auth}
  maxReplicas: 4
---
apiVersion: v1
kind: Service
metadata: {name: auth}
spec: {selector: {app: auth}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec: {containers: [{name: main, image: "example.com/cart:1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: cart}
spec: {selector: {app: cart}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mailer}
spec:
  selector: {matchLabels: {app: mailer}}
  template:
    metadata: {labels: {app: mailer}}
    spec: {containers: [{name: main, image: "example.com/mailer:1"}]}
---
# It is due only on a leap day.
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "0 0 29 2 *"
  jobTemplate:
    spec:
      template:
        metadata: {labels: {app: report}}
        spec: {restartPolicy: Never, containers: [{name: main, image: "example.com/report:1"}]}
---
# It selects no pods, so --all leaves it and its path.
apiVersion: v1
kind: Service
metadata: {name: blog}
spec: {selector: {app: blog}, ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: cart}
spec:
  podSelector: {matchLabels: {app: cart}}
  ingress: [{from: [{podSelector: {matchLabels: {app: auth}}}]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site}
spec:
  ingressClassName: traefik
  rules:
    - host: HOST
      http:
        paths:
          - {path: /blog, pathType: Prefix, backend: {service: {name: blog, port: {number: 80}}}}
          - {path: /cart, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}
          - {path: /login, pathType: Prefix, backend: {service: {name: auth, port: {number: 80}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api}
spec:
  parentRefs: [{namespace: default, name: public}]
  hostnames: [api.HOST]
  rules:
    - {matches: [{path: {value: /basket}}], backendRefs: [{name: cart, port: 80}]}
    - {matches: [{path: {value: /token}}], backendRefs: [{name: auth, port: 80}]}
