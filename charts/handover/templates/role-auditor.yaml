{{- if .Values.roles.create }}
# For handover audit and handover exception list.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: handover-auditor
  labels:
    {{- include "handover.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces, services]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, ingressclasses]
    verbs: [list]
  {{- include "handover.readsGatewayAPI" "list" | nindent 2 }}
  - apiGroups: [policy.example.com]
    resources: [exceptionrecords, moves]
    verbs: [list]
  # Whether each bridge is true.
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  # The volumes that moves hold, and their claims.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  # Workloads that still live in default.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list]
  # The webhook's settings.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [handover-webhook]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [handover]
    verbs: [get]
{{- end }}
