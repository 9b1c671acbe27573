{{- if and .Values.webhook.enabled .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: handover-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- mergeOverwrite (include "handover.labels" . | fromYaml) (dict "grafana_dashboard" "1") (.Values.dashboard.labels | default dict) | toYaml | nindent 4 }}
data:
  handover.json: |
    {{- .Files.Get "dashboards/handover.json" | nindent 4 }}
{{- end }}
