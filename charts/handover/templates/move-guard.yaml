# A Move decides what is accepted, carried and audited, so only those who may move in both namespaces write one.
# The API server evaluates this, with or without the webhook.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: handover-moves
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [policy.example.com], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [moves]}
  variables:
    - name: approvals
      expression: object.spec.?approvals.orValue([])
    - name: earlier
      expression: "request.operation == 'CREATE' ? [] : oldObject.spec.?approvals.orValue([])"
  validations:
    {{- range list "from" "to" }}
    # The API server's cost limit allows an expression two checks.
    - expression: |-
        authorizer.group('').resource('services').namespace(object.spec.{{ . }}).check('patch').allowed() &&
          authorizer.group('apps').resource('deployments').namespace(object.spec.{{ . }}).check('patch').allowed()
      reason: Forbidden
      messageExpression: |-
        "Only someone who may move in namespace " + object.spec.{{ . }} + " can write this Move. Ask for the ClusterRole handover-mover there."
    {{- end }}
    - expression: |-
        variables.earlier.all(approval, approval in variables.approvals) &&
          variables.approvals.all(approval, approval.number < size(variables.approvals) && variables.approvals[approval.number] == approval)
      reason: Forbidden
      message: A Move's approvals are only added to.
    - expression: |-
        variables.approvals.all(approval, approval.number < size(variables.earlier) ||
          (has(approval.by) ? approval.by == request.userInfo.username : object.spec.?exported.orValue(false)))
      reason: Forbidden
      message: An approval must name the user who writes it.
    - expression: |-
        request.operation == 'CREATE' || object.spec.to == oldObject.spec.to && object.spec.selection == oldObject.spec.selection &&
          object.spec.?exported == oldObject.spec.?exported && object.spec.?unverified == oldObject.spec.?unverified
      reason: Forbidden
      message: What a Move moves, where to, and where its record came from cannot be changed.
    - expression: object.spec.to != object.spec.from
      reason: Forbidden
      message: A Move leads to another namespace.
    - expression: object.metadata.name == object.spec.from + '.' + object.spec.name + '.' + string(object.spec.attempt)
      reason: Forbidden
      message: A Move is named <from>.<name>.<attempt>.
    # An owner would let the garbage collector delete the record, and another label would hide it from the verbs.
    - expression: |-
        !has(object.metadata.ownerReferences) && object.metadata.?labels[?'policy.example.com/move-from'] == optional.of(object.spec.from)
      reason: Forbidden
      message: A Move has no owner, and has the label policy.example.com/move-from with its old namespace.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: handover-moves
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  policyName: handover-moves
  validationActions: [Deny]
