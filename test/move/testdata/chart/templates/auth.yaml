{{- if .Values.list }}
apiVersion: v1
kind: List
items:
  - {{ include "service" . | nindent 4 }}
{{- else }}
{{ include "service" . }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: auth, namespace: {{ default .Release.Namespace .Values.namespaceOverride }}, {{ include "marks" . }}}
spec:
  replicas: 1
  selector: {matchLabels: {app: auth}}
  template:
    metadata: {labels: {app: auth{{ if .Values.debug }}, debug: "on"{{ end }}}}
    spec:
      serviceAccountName: auth
      containers:
        - name: main
          image: example.com/auth:{{ .Values.tag }}
          envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: key}}]
          env: [{name: MODE, value: strict}{{ if .Values.debug }}, {name: DEBUG, value: "1"}{{ end }}]
{{- with .Values.storage }}
          volumeMounts: [{name: files, mountPath: /files}]
      volumes: [{name: files, persistentVolumeClaim: {claimName: files}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: files, {{ include "marks" $ }}}
spec: {storageClassName: {{ . }}, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: auth, {{ include "marks" . }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, {{ include "marks" . }}}
data: {tag: v{{ .Values.tag }}{{ if .Values.debug }}, level: debug{{ end }}}
---
apiVersion: v1
kind: Secret
metadata: {name: key, {{ include "marks" . }}}
data:
{{- $fresh := default (randAlphaNum 16) .Values.key | b64enc }}
  key: {{ if .Release.IsInstall }}{{ $fresh }}{{ else }}{{ lookup "v1" "Secret" .Release.Namespace "key" | dig "data" "key" $fresh }}{{ end }}
{{- with .Values.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: auth, {{ include "marks" $ }}}
spec:
  ingressClassName: traefik
  rules:
    - host: {{ . }}
      http: {paths: [{path: {{ ternary "/debug" "/" $.Values.debug }}, pathType: Prefix, backend: {service: {name: auth, port: {number: 80}}}}]}
{{- end }}
