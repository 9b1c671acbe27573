{{- if .Values.rights }}
{{- range $kind, $name := dict "Role" "auth" "ClusterRole" .Values.rights }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {name: {{ $name }}, {{ include "marks" $ }}}
rules: [{apiGroups: [""], resources: [{{ ternary "endpoints" "nodes" (eq $kind "Role") }}], verbs: [get{{ if $.Values.debug }}, watch{{ end }}]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {name: {{ $name }}, {{ include "marks" $ }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: auth, namespace: {{ $.Release.Namespace }}}]
{{- end }}
{{- end }}
