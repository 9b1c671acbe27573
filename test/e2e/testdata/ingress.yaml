apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: auth}
spec:
  ingressClassName: ${CLASS}
  rules:
    - host: ${HOST}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: auth, port: {number: 80}}}}
