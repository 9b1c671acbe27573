{{- if .Values.roles.create }}
# For handover exception. It grants only when a ClusterRoleBinding binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: handover-granter
  labels:
    {{- include "handover.labels" . | nindent 4 }}
rules:
  - apiGroups: [policy.example.com]
    resources: [exceptions]
    verbs: [grant]
  # An exception is a label and annotations, and RBAC cannot allow less than the whole Namespace.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, patch]
  # This allows nothing. It marks the holder for the policy handover-roles, which keeps them to Handover's keys.
  - apiGroups: [policy.example.com]
    resources: [namespaces]
    verbs: [patch-confined]
  # What an exception let in, and whether its holder still serves, for revoke.
  - apiGroups: [policy.example.com]
    resources: [exceptionrecords]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, ingressclasses]
    verbs: [list]
  {{- include "handover.readsGatewayAPI" "list" | nindent 2 }}
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  # The webhook's settings, so that list agrees with it.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [handover-webhook]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [handover]
    verbs: [get]
{{- end }}
