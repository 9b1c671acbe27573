{{- if .Values.roles.create }}
# For a move that takes volumes along. Bind it cluster-wide, beside handover-mover in the two namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: handover-volume-mover
  labels:
    {{- include "handover.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list, watch, patch]
  # This allows nothing. It marks the holder for the policy handover-volumes.
  - apiGroups: [policy.example.com]
    resources: [persistentvolumes]
    verbs: [patch-confined]
{{- end }}
