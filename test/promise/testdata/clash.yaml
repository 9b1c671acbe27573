apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: first}
spec:
  ingressClassName: traefik
  rules:
    - host: example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: auth, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: second}
spec:
  ingressClassName: traefik
  rules:
    - host: example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: auth, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: third}
spec:
  ingressClassName: traefik
  rules:
    - host: example.com
      http: {paths: [{path: /login, pathType: Prefix, backend: {service: {name: auth, port: {number: 80}}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: short, namespace: third}
spec: {type: ExternalName, externalName: auth.first.svc}
