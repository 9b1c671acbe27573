apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db-pods
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
        - name: main
          image: example.com/program/postgres
          securityContext: {runAsUser: 65534}
          workingDir: /data
          volumeMounts: [{name: data, mountPath: /data}]
          command:
            - /bin/sh
            - -ec
            - |
              if [ ! -d pg ]; then
                initdb --pgdata=pg --username=shop --auth=trust --no-locale --no-sync
                echo "host all all 127.0.0.0/8 trust" >> pg/pg_hba.conf
                echo "CREATE TABLE orders (id text PRIMARY KEY)" | postgres --single -D pg postgres
              fi
              exec postgres -D pg -h "$$POD_IP" -p ${POD_PORT} -k "" -c dynamic_shared_memory_type=mmap
          readinessProbe: {exec: {command: [/bin/sh, -c, 'pg_isready -h "$$POD_IP" -p ${POD_PORT} -U shop -d postgres']}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {storageClassName: folders, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  selector: {app: db}
  ports: [{name: sql, port: ${POD_PORT}}]
---
apiVersion: v1
kind: Service
metadata: {name: db-pods}
spec:
  clusterIP: None
  selector: {app: db}
  ports: [{name: sql, port: ${POD_PORT}}]
