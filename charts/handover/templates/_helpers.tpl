{{/* Objects have fixed names: a cluster has one release, since two would not share reservations. */}}

{{- define "handover.selectorLabels" -}}
app.kubernetes.io/name: handover
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "handover.labels" -}}
{{ include "handover.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | quote }}
{{- end }}

{{/* The policy values as YAML. An unquoted off reaches Helm as false. */}}
{{- define "handover.settings" -}}
{{- $settings := deepCopy .Values.policy }}
{{- range $rule, $mode := $settings.rules }}
{{- $_ := set $settings.rules $rule ($mode | default "off") }}
{{- end }}
{{- /* Fails on a pattern that would keep the replicas from starting. */}}
{{- $_ := mustRegexMatch ($settings.exceptionReasonPattern | default "") "" }}
{{- toYaml $settings }}
{{- end }}

{{/* The namespaces whose writes are not judged, as a JSON list. */}}
{{- define "handover.excludedNamespaces" -}}
{{- concat (list .Release.Namespace "kube-system") (.Values.webhook.excludedNamespaces | default list) | uniq | toJson }}
{{- end }}

{{- define "handover.tlsSecretName" -}}
{{- .Values.tls.secretName | default "handover-tls" }}
{{- end }}
