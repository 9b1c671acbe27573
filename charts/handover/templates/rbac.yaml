{{- if .Values.webhook.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: handover
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "handover.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: handover-webhook
  labels:
    {{- include "handover.labels" . | nindent 4 }}
rules:
  # The facts that the rules read.
  - apiGroups: [""]
    resources: [namespaces, services]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, ingressclasses]
    verbs: [get, list, watch]
  {{- include "handover.readsGatewayAPI" "get, list, watch" | nindent 2 }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # The claims of a volume that a move holds, and whether an old Move still holds one.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [get]
  # move-order reads them, and a bridge mirrors them.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch, create, update, patch, delete]
  # A bridge keeps the old Service's Endpoints true, for the controllers that read nothing else.
  - apiGroups: [""]
    resources: [endpoints]
    verbs: [get, list, watch, create, update, delete]
  # OpenShift asks for these of whoever lists a pod's address by hand.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices/restricted]
    verbs: [create]
  - apiGroups: [""]
    resources: [endpoints/restricted]
    verbs: [create]
  # A bridge's conditions, and the marks that a replace dropped. The spec cannot be changed this way.
  - apiGroups: [""]
    resources: [services/status]
    verbs: [patch]
  # Whether a user may grant an exception.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [policy.example.com]
    resources: [exceptionrecords]
    verbs: [get, list, watch, create, update, patch, delete]
  # A move that is over is kept for as long as a record. One that is not says which volumes it may hold, and how its bridges are ended.
  - apiGroups: [policy.example.com]
    resources: [moves]
    verbs: [list, delete]
  {{- if .Values.openReports.enabled }}
  # Only its own: the name cannot limit create.
  - apiGroups: [openreports.io]
    resources: [reports]
    resourceNames: [handover]
    verbs: [get, list, update, delete]
  - apiGroups: [openreports.io]
    resources: [reports]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: handover-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "handover.labels" . | nindent 4 }}
rules:
  # Reservations and leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update]
  # The list of bridges, which holds up an uninstall. An apply creates it by name.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [handover-bridges]
    verbs: [get, create, patch, delete]
{{- range list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}Binding
metadata:
  name: handover-webhook
  {{- if eq . "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- include "handover.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ . }}, name: handover-webhook}
subjects:
  - {kind: ServiceAccount, name: handover, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
{{- end }}
