{{- if and .Values.webhook.enabled .Values.networkPolicy.enabled }}
{{- if not .Values.networkPolicy.apiServer }}
{{- fail "networkPolicy.enabled needs networkPolicy.apiServer, the peers from which the API server calls" }}
{{- end }}
{{- if .Values.webhook.hostNetwork }}
{{- fail "networkPolicy.enabled closes nothing with webhook.hostNetwork; use the nodes' firewall or tls.clientCABundle" }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: handover
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "handover.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson .Values.networkPolicy.apiServer }}
      ports: [{port: {{ .Values.webhook.port }}}]
    - ports: [{port: {{ .Values.webhook.metricsPort }}}, {port: {{ .Values.webhook.healthPort }}}]
{{- end }}
