{{/* The webhooks of the rule namespace-closed. Only namespaces that wear its label reach them. */}}
{{- define "handover.closedWebhooks" -}}
{{- $mode := get (include "handover.settings" . | fromYaml).rules "namespace-closed" }}
{{- $fields := include "handover.webhookFields" . | fromYaml }}
{{- $_ := set $fields.clientConfig.service "path" "/validate-closed" }}
{{- $_ := set $fields "failurePolicy" (eq $mode "enforce" | ternary .Values.webhook.failurePolicy "Ignore") }}
{{- $closed := dict "policy.example.com/closed" "true" }}
{{- if ne $mode "off" -}}
- name: closed.handover.policy.example.com
  {{- merge (dict "namespaceSelector" (dict "matchLabels" $closed)) $fields | toYaml | nindent 2 }}
  rules:
    - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods, replicationcontrollers, services]}
    - {operations: [CREATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets, replicasets]}
    - {operations: [CREATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs]}
    - {operations: [CREATE], apiGroups: [argoproj.io], apiVersions: ["*"], resources: [rollouts]}
    - {operations: [CREATE], apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses]}
    - {operations: [CREATE], apiGroups: [gateway.networking.k8s.io], apiVersions: ["*"], resources: [{{ include "handover.routeResources" . }}]}
  matchConditions:
    # So that pods are replaced while the webhook is down.
    - name: not-made-by-a-controller
      expression: |-
        !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
# For a Namespace, a namespaceSelector sees only the new labels. An objectSelector sees the old ones too.
- name: reopening.handover.policy.example.com
  {{- merge (dict "objectSelector" (dict "matchLabels" $closed)) $fields | toYaml | nindent 2 }}
  rules:
    - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [namespaces, namespaces/status, namespaces/finalize]}
  matchConditions:
    - name: takes-the-label-off
      expression: |-
        object.metadata.?labels[?'policy.example.com/closed'].orValue('') != 'true'
{{- end }}
{{- end }}
