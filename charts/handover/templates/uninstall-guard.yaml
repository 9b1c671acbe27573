{{- $refusal := "Without Handover's webhook, bridges would go stale, and their old names would stop answering." }}
{{- if .Values.webhook.enabled }}
# While there are bridges, the webhook keeps this ConfigMap, with the commands that end them. An uninstall begins by
# deleting it, to make room for the hook. That is the only step at which Helm shows a refusal and has not yet
# marked the release as uninstalling, which would block every later upgrade.
apiVersion: v1
kind: ConfigMap
metadata:
  name: handover-bridges
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "handover.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
# The API server evaluates this, so it holds while the webhook is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: handover-uninstall
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [configmaps], resourceNames: [handover-bridges]}
  matchConditions:
    - name: not-the-webhook
      expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:handover'
    - name: not-cleanup-by-kubernetes
      expression: |-
        !({{ include "handover.cel.byController" . | indent 8 | trim }})
  variables:
    - name: commands
      expression: oldObject.?data.?commands.orValue('').trim()
  validations:
    - expression: variables.commands == ''
      reason: Forbidden
      # The API server drops a message that has a line break or is over 5 KiB.
      messageExpression: |-
        "{{ $refusal }} Nothing was uninstalled. To uninstall regardless, add --no-hooks. " +
          (variables.commands.contains('kubectl') ? "Make kubectl's changes in Git too. " : "") +
          (size(variables.commands) < 4000 ? "First end each bridge: " + variables.commands.replace('\n', '; ') :
            "List the commands that end them: kubectl get configmap handover-bridges --namespace {{ .Release.Namespace }} --output 'jsonpath={.data.commands}'")
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: handover-uninstall
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  policyName: handover-uninstall
  validationActions: [Deny]
{{- else if and .Release.IsUpgrade (lookup "apps/v1" "Deployment" .Release.Namespace "handover") }}
{{- with lookup "v1" "ConfigMap" .Release.Namespace "handover-bridges" | dig "data" "commands" "" }}
{{- fail (printf "%s Before webhook.enabled=false, end each bridge: %s" $refusal (trim . | replace "\n" "; ")) }}
{{- end }}
{{- end }}
