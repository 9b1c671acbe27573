apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  serviceName: store
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      containers:
        - name: main
          image: example.com/program/etcd
          workingDir: /data
          volumeMounts: [{name: data, mountPath: /data}]
          command:
            - /bin/sh
            - -ec
            - |
              exec etcd --name "$$POD_NAME" --data-dir etcd --initial-cluster ${PEERS} \
                --initial-advertise-peer-urls "$$(echo ${PEERS} | tr , '\n' | sed -n "s/^$$POD_NAME=//p")" \
                --listen-peer-urls "http://$$POD_IP:${PORT}" \
                --listen-client-urls "http://$$POD_IP:${POD_PORT}" --advertise-client-urls "http://$$POD_IP:${POD_PORT}"
          readinessProbe: {httpGet: {path: /health, port: ${POD_PORT}}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {storageClassName: folders, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: store}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: store}
  ports: [{name: client, port: ${POD_PORT}}, {name: peer, port: ${PORT}}]
