apiVersion: v1
kind: ConfigMap
metadata:
  name: handover
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "handover.labels" . | nindent 4 }}
data:
  settings.yaml: |
    {{- include "handover.settings" . | nindent 4 }}
  {{- if .Values.webhook.enabled }}
  record-retention: {{ .Values.records.retention | quote }}
  {{- end }}
  {{- with .Values.tls.clientCABundle }}
  client-ca.crt: {{ quote . }}
  {{- end }}
