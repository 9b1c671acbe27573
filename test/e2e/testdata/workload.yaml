apiVersion: apps/v1
kind: Deployment
metadata: {name: auth}
spec:
  replicas: 2
  selector: {matchLabels: {app: auth}}
  template:
    metadata: {labels: {app: auth}}
    spec:
      containers:
        - name: main
          image: ${IMAGE}
          args: [${ARGS}]
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: auth}
spec:
  selector: {app: auth}
  ports: [{name: http, port: 80, targetPort: 8080}]
