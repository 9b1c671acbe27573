{{/* The fields that every webhook shares. */}}
{{- define "handover.webhookFields" -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
clientConfig:
  service: {namespace: {{ .Release.Namespace | quote }}, name: handover, path: /validate, port: 443}
  {{- with .Values.tls.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ include "handover.excludedNamespaces" . }}}
{{- end }}

{{/* The rest are CEL. None reads request.name, which is empty when a collection is deleted. */}}

{{- define "handover.cel.byController" -}}
request.userInfo.username in [
  'system:serviceaccount:kube-system:namespace-controller',
  'system:serviceaccount:kube-system:generic-garbage-collector',
  'system:kube-controller-manager']
{{- end }}

{{/* Takes a mark's name, such as moving-to. */}}
{{- define "handover.cel.wasMarked" -}}
oldObject.metadata.?annotations[?'policy.example.com/{{ . }}'].hasValue()
{{- end }}

{{/* Takes BridgedTo or BridgedFrom: the conditions that stand in for a mark that a replace has dropped. */}}
{{- define "handover.cel.wasBridged" -}}
oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'policy.example.com/{{ . }}')
{{- end }}

{{/* Takes a list of annotation keys. */}}
{{- define "handover.cel.annotationChanged" -}}
{{ toJson . }}.exists(key, object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
{{- end }}

{{/* The Namespace will be labelled, with an exception other than the one it had. */}}
{{- define "handover.cel.writesException" -}}
{{- $label := "policy.example.com/allow-duplicate-ingress" -}}
{{- $terms := list (print $label "-expires") (print $label "-reason") (print $label "-hosts") (print $label "-paths") (print $label "-peers") (print $label "-further-grants") -}}
request.operation != 'DELETE' && object.metadata.?labels[?'{{ $label }}'].hasValue() && (
  request.operation == 'CREATE' ||
  object.metadata.?labels[?'{{ $label }}'] != oldObject.metadata.?labels[?'{{ $label }}'] ||
  {{ include "handover.cel.annotationChanged" $terms }})
{{- end }}
