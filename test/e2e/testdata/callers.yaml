apiVersion: v1
kind: Pod
metadata: {name: "${NAME}"}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: ${IMAGE}
      args: [${ARGS}]
      env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
      readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 1}
