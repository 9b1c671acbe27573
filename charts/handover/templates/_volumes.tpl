{{/* The webhook of move-order for volumes. Only a volume that a move holds, or comes to hold, reaches it. */}}
{{- define "handover.volumeWebhook" -}}
{{- $mode := get (include "handover.settings" . | fromYaml).rules "move-order" }}
{{- $held := "metadata.?annotations[?'policy.example.com/move-held-by'].orValue('') != ''" }}
{{- if ne $mode "off" -}}
- name: volumes.handover.policy.example.com
  {{- include "handover.webhookFields" . | nindent 2 }}
  failurePolicy: {{ eq $mode "enforce" | ternary .Values.webhook.failurePolicy "Ignore" }}
  rules:
    # Not the status: a write to it cannot change the spec.
    - {operations: [UPDATE, DELETE], apiGroups: [""], apiVersions: [v1], resources: [persistentvolumes]}
  matchConditions:
    - name: held-by-a-move
      expression: |-
        oldObject.{{ $held }} || request.operation == 'UPDATE' && object.{{ $held }}
    # Removing the marks alone is the way out, also while the webhook is down.
    - name: decides-the-fate-of-the-data
      expression: |-
        request.operation == 'DELETE' ||
        object.spec.persistentVolumeReclaimPolicy != oldObject.spec.persistentVolumeReclaimPolicy ||
        {{- range list "namespace" "name" "uid" }}
        object.spec.?claimRef.?{{ . }} != oldObject.spec.?claimRef.?{{ . }} ||
        {{- end }}
        object.{{ $held }} &&
          {{ include "handover.cel.annotationChanged" (include "handover.volumeMarks" . | fromJsonArray) }}
    - name: not-by-kubernetes
      expression: |-
        request.userInfo.username != 'system:serviceaccount:kube-system:persistent-volume-binder' &&
        !({{ include "handover.cel.byController" . | indent 8 | trim }})
{{- end }}
{{- end }}

{{/* The marks of a held volume, as a JSON list: its move, its original policy, its old claim and its new one. */}}
{{- define "handover.volumeMarks" -}}
["policy.example.com/move-held-by", "policy.example.com/move-reclaim-policy", "policy.example.com/moved-from", "policy.example.com/moving-to"]
{{- end }}
