apiVersion: v1
kind: Namespace
metadata:
  name: authentication
  labels:
    policy.example.com/allow-duplicate-ingress: "true"
  annotations:
    policy.example.com/allow-duplicate-ingress-expires: 2030-01-02T12:00:00Z
    policy.example.com/allow-duplicate-ingress-reason: OPS-1234
---
apiVersion: v1
kind: Namespace
metadata:
  name: billing
  labels:
    policy.example.com/allow-duplicate-ingress: "true"
  annotations:
    policy.example.com/allow-duplicate-ingress-expires: 2030-01-01T12:00:00Z
    policy.example.com/allow-duplicate-ingress-reason: "=HYPERLINK(\"x\")\e[2J\nOPS-2"
---
apiVersion: v1
kind: Namespace
metadata:
  name: search
  labels:
    policy.example.com/allow-duplicate-ingress: "true"
  annotations:
    policy.example.com/allow-duplicate-ingress-expires: soon
    policy.example.com/allow-duplicate-ingress-reason: OPS-3
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: auth-svc, namespace: default}
spec:
  ingressClassName: nginx
  rules:
    - host: auth.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: auth-svc, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: auth-svc, namespace: authentication}
spec:
  ingressClassName: nginx
  rules:
    - host: auth.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: auth-svc, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: invoices, namespace: default}
spec:
  ingressClassName: nginx
  rules:
    - host: pay.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: invoices, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: invoices, namespace: billing}
spec:
  ingressClassName: nginx
  rules:
    - host: pay.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: invoices, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog, namespace: default}
spec:
  ingressClassName: nginx
  rules:
    - host: blog.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: blog, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog, namespace: content}
spec:
  ingressClassName: nginx
  rules:
    - host: blog.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: blog, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: api, namespace: shop}
spec:
  ingressClassName: nginx
  rules:
    - host: blog.example.com
      http:
        paths:
          - {path: /api, pathType: Prefix, backend: {service: {name: api, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: wiki, namespace: team-a, creationTimestamp: 2029-06-01T00:00:00Z}
spec:
  ingressClassName: nginx
  rules:
    - host: wiki.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: wiki, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: wiki, namespace: team-b, creationTimestamp: 2028-06-01T00:00:00Z}
spec:
  ingressClassName: nginx
  rules:
    - host: wiki.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: wiki, port: {number: 80}}}}
---
apiVersion: v1
kind: Service
metadata: {name: ping, namespace: a}
spec: {type: ExternalName, externalName: pong.b.svc.cluster.local}
---
apiVersion: v1
kind: Service
metadata: {name: pong, namespace: b}
spec: {type: ExternalName, externalName: ping.a.svc.cluster.local}
---
apiVersion: v1
kind: Service
metadata: {name: entry, namespace: a}
spec: {type: ExternalName, externalName: ping.a.svc.cluster.local}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: shop}
spec: {type: ExternalName, externalName: gone.shop.svc.cluster.local}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: shop}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: invoices}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: invoices, namespace: billing}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: logo}
binaryData: {logo.png: iVBORw==}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: handover-move-auth-svc
  labels: {policy.example.com/move-journal: auth-svc}
data:
  journal.json: '{"version": 1, "service": "auth-svc", "from": "default", "to": "authentication", "phase": "moving", "steps": [{"name": "deploy"}, {"name": "overlap"}]}'
---
apiVersion: policy.example.com/v1alpha1
kind: Move
metadata:
  name: default.cart.1
  labels: {policy.example.com/move-from: default}
spec:
  name: cart
  attempt: 1
  selection: {names: [cart]}
  from: default
  to: shop
  approvals:
    - {number: 0, by: dana, at: "2030-01-01T08:00:00Z", verb: move, accepted: [network-policy, "rbac-binding:RoleBinding/default/cart"]}
  phase: moved
  startedAt: "2030-01-01T08:00:00Z"
  finishedAt: "2030-01-01T08:12:00Z"
  state:
    services: [{name: cart}]
    replaced: [{kind: Deployment, name: cart}, {kind: PodDisruptionBudget, name: cart}]
