{{- if .Values.roles.confined }}
{{- $exception := "policy.example.com/allow-duplicate-ingress" }}
{{- $labels := list $exception "policy.example.com/closed" }}
{{- $annotations := list "policy.example.com/contact" "policy.example.com/move-exception" }}
{{- range list "expires" "reason" "hosts" "paths" "peers" "further-grants" }}
{{- $annotations = append $annotations (print $exception "-" .) }}
{{- end }}
# RBAC cannot allow less than a whole Namespace, so this keeps granters and movers to Handover's keys.
# The API server evaluates it, with or without the webhook.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: handover-roles
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [namespaces]}
  # A RoleBinding in a namespace gives rights to that Namespace, so each check names it as both.
  # The API server's cost limit allows an expression two checks.
  matchConditions:
    - name: holds-a-role-of-handover
      expression: |-
        authorizer.group('policy.example.com').resource('namespaces').namespace(object.metadata.name).name(object.metadata.name)
          .check(request.operation == 'CREATE' ? 'create-confined' : 'patch-confined').allowed()
    # No role of Handover gives this. An admin's wildcard matches the verbs above too.
    - name: may-not-update
      expression: |-
        !authorizer.group('').resource('namespaces').namespace(object.metadata.name).name(object.metadata.name).check('update').allowed()
  variables:
    - name: creating
      expression: request.operation == 'CREATE'
    {{- range $field, $own := dict "labels" $labels "annotations" $annotations }}
    - name: {{ $field }}
      expression: object.metadata.?{{ $field }}.orValue({})
    - name: {{ $field }}Before
      expression: "variables.creating ? {} : oldObject.metadata.?{{ $field }}.orValue({})"
    - name: {{ $field }}Changed
      expression: |-
        (variables.{{ $field }}.filter(key, !(key in variables.{{ $field }}Before) || variables.{{ $field }}[key] != variables.{{ $field }}Before[key]) +
          variables.{{ $field }}Before.filter(key, !(key in variables.{{ $field }})))
          .filter(key, !(key in {{ concat $own $.Values.roles.allowedKeys | toJson }}))
    {{- end }}
    # The API server and kubectl apply put these two on a new Namespace.
    - name: foreignKeys
      expression: |-
        (variables.labelsChanged + variables.annotationsChanged).filter(key,
          !(variables.creating && key in ['kubernetes.io/metadata.name', 'kubectl.kubernetes.io/last-applied-configuration']))
  validations:
    - expression: size(variables.foreignKeys) == 0
      reason: Forbidden
      message: Handover's roles may write only Handover's own labels and annotations. Anything else takes the verb update on namespaces.
      messageExpression: |-
        "Handover's roles may write only Handover's own labels and annotations, and not " + variables.foreignKeys[0] +
          ". That takes the verb update on namespaces. If a mutating webhook sets it, list it in the chart's roles.allowedKeys."
    - expression: |-
        variables.creating
          ? !has(object.metadata.finalizers) && !has(object.metadata.ownerReferences) && object.spec.finalizers == ['kubernetes']
          : object.metadata.?finalizers == oldObject.metadata.?finalizers &&
            object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
            object.metadata.?generateName == oldObject.metadata.?generateName &&
            object.?spec == oldObject.?spec
      reason: Forbidden
      message: Handover's roles may not write a Namespace's finalizers, owners, generateName or spec. That takes the verb update on namespaces.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: handover-roles
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  policyName: handover-roles
  validationActions: [Deny]
{{- end }}
