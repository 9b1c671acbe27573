apiVersion: v1
kind: Namespace
metadata: {name: old}
---
{apiVersion: v1, kind: Namespace, metadata: {name: new}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: guest}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: archive}}
---
# An exception that has expired, and an overlap that has outlived it.
apiVersion: v1
kind: Namespace
metadata:
  name: lapsed
  labels: {policy.example.com/allow-duplicate-ingress: "true"}
  annotations:
    policy.example.com/allow-duplicate-ingress-expires: "2020-01-02T15:00:00Z"
    policy.example.com/allow-duplicate-ingress-reason: trial
    policy.example.com/allow-duplicate-ingress-hosts: lapsed.example.com
    policy.example.com/allow-duplicate-ingress-peers: archive
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: archive}
spec:
  ingressClassName: traefik
  rules:
    - host: lapsed.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: site, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: lapsed}
spec:
  ingressClassName: traefik
  rules:
    - host: lapsed.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: site, port: {number: 80}}}}]}
---
apiVersion: v1
kind: Namespace
metadata:
  name: dormant
  labels: {policy.example.com/allow-duplicate-ingress: "true"}
  annotations:
    policy.example.com/allow-duplicate-ingress-expires: "2200-01-02T15:00:00Z"
    policy.example.com/allow-duplicate-ingress-reason: trial
    policy.example.com/allow-duplicate-ingress-hosts: lapsed.example.com
    policy.example.com/allow-duplicate-ingress-peers: archive
---
# The Service that moves. Its RoleBinding blocks the move until that is accepted.
{apiVersion: v1, kind: ServiceAccount, metadata: {name: auth, namespace: old}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: view, namespace: old}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: auth}, {kind: User, name: reader}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: auth, namespace: old}
spec:
  selector: {matchLabels: {app: auth}}
  template:
    metadata: {labels: {app: auth}}
    spec: {serviceAccountName: auth, containers: [{name: auth, image: "example.com/auth:1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: auth, namespace: old}
spec: {selector: {app: auth}, ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: auth, namespace: old}
spec:
  ingressClassName: traefik
  rules:
    - host: auth.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: auth, port: {number: 80}}}}]}
---
# A Service without consumers, and one with.
{apiVersion: v1, kind: Service, metadata: {name: unused, namespace: old}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: database, namespace: old}, spec: {ports: [{port: 5432}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: reports, namespace: old}, data: {host: database.old.svc.cluster.local}}
