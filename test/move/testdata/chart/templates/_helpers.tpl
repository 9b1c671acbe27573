{{- define "marks" -}}
{{- $debug := ternary (dict "example.com/debug" "on") dict .Values.debug -}}
labels: {{ merge (dict "team" "shop") $debug .Values.labels | toJson }}, annotations: {{ toJson $debug }}
{{- end }}

{{- define "service" -}}
apiVersion: v1
kind: Service
metadata: {name: auth, {{ include "marks" . }}}
spec: {selector: {app: auth}, ports: [{name: http, port: 80, targetPort: 8080}]}
{{- end }}
