{{- range list "install" "delete" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ . }}-hook-ran, annotations: {helm.sh/hook: pre-{{ . }}}}
{{- end }}
{{- if .Values.debug }}
---
# No pod names it.
apiVersion: v1
kind: ConfigMap
metadata: {name: flags, {{ include "marks" . }}}
{{- end }}
{{- with .Values.broken }}
---
apiVersion: {{ ternary "v1" "networking.k8s.io/v1" (eq . "ConfigMap") }}
kind: {{ . }}
metadata: {name: Not_Valid}
{{- end }}
{{- if .Values.withNamespace }}
---
apiVersion: v1
kind: Namespace
metadata: {name: {{ .Release.Namespace }}, {{ include "marks" . }}}
{{- end }}
{{- if .Values.withPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: inside, {{ include "marks" . }}}
spec: {podSelector: {}, ingress: [{from: [{podSelector: {}}]}, {ports: [{port: 8080}]}]}
{{- end }}
{{- if .Values.withIdle }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports}
spec:
  replicas: 0
  selector: {matchLabels: {app: reports}}
  template:
    metadata: {labels: {app: reports}}
    spec: {containers: [{name: main, image: "example.com/reports:{{ .Values.tag }}"}]}
---
apiVersion: v1
kind: Service
metadata: {name: reports}
spec: {selector: {app: reports}, ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: reports}
spec:
  ingressClassName: traefik
  rules: [{host: reports.{{ .Values.host }}, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: reports, port: {number: 80}}}}]}}]
{{- end }}
{{ tpl .Values.extra . }}
