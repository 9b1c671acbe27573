{{- if .Values.roles.confined }}
{{- $marks := include "handover.volumeMarks" . | fromJsonArray }}
{{- $otherwise := "Anything else takes the verb update on persistentvolumes." }}
# RBAC cannot allow less than every field of every volume, so this keeps a volume mover to the three writes of a move:
# hold a volume, turn it between its two claims, and let it go. The API server evaluates it, with or without the webhook.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: handover-volumes
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [persistentvolumes]}
  matchConditions:
    - name: holds-a-role-of-handover
      expression: authorizer.group('policy.example.com').resource('persistentvolumes').name(object.metadata.name).check('patch-confined').allowed()
    # No role of Handover gives this. An admin's wildcard matches the verb above too.
    - name: may-not-update
      expression: "!authorizer.group('').resource('persistentvolumes').name(object.metadata.name).check('update').allowed()"
  variables:
    {{- range $side, $object := dict "Before" "oldObject" "After" "object" }}
    # The move, the original policy, the old claim and the new one.
    - name: marks{{ $side }}
      expression: |-
        {{ toJson $marks }}.map(key, {{ $object }}.metadata.?annotations[?key].orValue(''))
    - name: claim{{ $side }}
      expression: |-
        ['namespace', 'name', 'uid'].map(key, string(dyn({{ $object }}.spec).?claimRef[?key].orValue('')))
    {{- end }}
    - name: holding
      expression: variables.marksBefore[0] == ''
    - name: lettingGo
      expression: "!variables.holding && variables.marksAfter == ['', '', '', '']"
    - name: marks
      expression: "variables.holding ? variables.marksAfter : variables.marksBefore"
    - name: from
      expression: variables.marks[2].split('/')
    - name: to
      expression: variables.marks[3].split('/')
    - name: marked
      expression: |-
        size(variables.from) == 2 && size(variables.to) == 2 && variables.from[1] == variables.to[1] &&
          variables.from[0] != variables.to[0] && !('' in variables.from + variables.to) && variables.marks[0].startsWith(variables.from[0] + '/')
  validations:
    - expression: variables.marked
      reason: Forbidden
      message: Handover's role may write only a volume that is marked with its move and its two claims. {{ $otherwise }}
    {{- range list "from" "to" }}
    # The API server's cost limit allows an expression two checks.
    - expression: |-
        !variables.marked ||
          authorizer.group('').resource('persistentvolumeclaims').namespace(variables.{{ . }}[0]).check('patch').allowed() &&
          authorizer.group('apps').resource('deployments').namespace(variables.{{ . }}[0]).check('patch').allowed()
      reason: Forbidden
      messageExpression: |-
        "Only someone who may move in namespace " + variables.{{ . }}[0] + " can write this volume. Ask for the ClusterRole handover-mover there."
    {{- end }}
    - expression: |-
        [variables.claimBefore, variables.claimAfter].all(claim, [claim[0], claim[1]] in [variables.from, variables.to] && claim[2] != '')
      reason: Forbidden
      message: Handover's role may write a volume only while its claimRef names one of its two marked claims, with a UID. {{ $otherwise }}
    # The data of a Released volume may be that of an earlier tenant of the namespace.
    - expression: |-
        !variables.holding || oldObject.status.phase == 'Bound' && variables.marks[1] == oldObject.spec.persistentVolumeReclaimPolicy
      reason: Forbidden
      message: Handover's role may mark only a Bound volume, and must record the reclaim policy that it has. {{ $otherwise }}
    - expression: |-
        variables.holding || variables.lettingGo ? variables.claimAfter == variables.claimBefore : variables.marksAfter == variables.marksBefore
      reason: Forbidden
      message: Handover's role may add or remove a volume's four marks only together, and not while it changes claimRef. {{ $otherwise }}
    - expression: |-
        object.spec.persistentVolumeReclaimPolicy == (variables.lettingGo ? variables.marks[1] : 'Retain')
      reason: Forbidden
      message: Handover's role must keep a marked volume on Retain, and put back the recorded policy when it removes the marks. {{ $otherwise }}
    - expression: |-
        {{- range $field, $own := dict
          "spec" (list "claimRef" "persistentVolumeReclaimPolicy")
          "metadata.?labels.orValue({})" .Values.roles.allowedKeys
          "metadata.?annotations.orValue({})" (concat $marks .Values.roles.allowedKeys) }}
        [dyn(object.{{ $field }}), dyn(oldObject.{{ $field }})].all(side, side.all(key,
          key in {{ toJson $own }} || dyn(object.{{ $field }})[?key] == dyn(oldObject.{{ $field }})[?key])) &&
        {{- end }}
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?generateName == oldObject.metadata.?generateName
      reason: Forbidden
      message: >-
        Handover's role may write only a volume's marks, claimRef and reclaim policy. {{ $otherwise }}
        If a mutating webhook sets a label or an annotation, list it in the chart's roles.allowedKeys.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: handover-volumes
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  policyName: handover-volumes
  validationActions: [Deny]
{{- end }}
