{{- if .Values.webhook.enabled }}
{{- if and .Values.tls.secretName (not (contains "-----BEGIN CERTIFICATE-----" (.Values.tls.caBundle | default ""))) }}
{{- fail "tls.secretName needs tls.caBundle, the PEM certificate of its authority: --set-file tls.caBundle=ca.crt" }}
{{- end }}
{{- if contains "PRIVATE KEY" (.Values.tls.caBundle | default "") }}
{{- fail "tls.caBundle holds a private key; give only the authority's certificate" }}
{{- end }}
{{- if and .Values.tls.caBundle (not .Values.tls.secretName) }}
{{- fail "tls.caBundle needs tls.secretName; leave both empty to use cert-manager" }}
{{- end }}
# The API server itself decides which writes can break a rule. No other write waits for the webhook.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: handover
  labels:
    {{- include "handover.labels" . | nindent 4 }}
  {{- $annotations := deepCopy (.Values.webhook.configurationAnnotations | default dict) }}
  {{- if not .Values.tls.secretName }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (print .Release.Namespace "/handover-ca") }}
  {{- end }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
  - name: ingresses.handover.policy.example.com
    {{- include "handover.webhookFields" . | nindent 4 }}
    failurePolicy: {{ .Values.webhook.failurePolicy }}
    rules:
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        # A write to the status can change annotations, and so claims.
        resources: [ingresses, ingresses/status]
        operations: [CREATE, UPDATE, DELETE]
    matchConditions:
      - name: changes-routes
        expression: |-
          request.operation == 'CREATE' ||
          request.operation == 'UPDATE' && (
            object.?spec != oldObject.?spec ||
            {{ include "handover.cel.consentChanged" . }} ||
            {{ include "handover.cel.claimsChanged" . | indent 12 | trim }}) ||
          request.operation == 'DELETE' && {{ include "handover.cel.wasMarked" "moving-to" }}
      - name: not-cleanup-by-kubernetes
        expression: |-
          !(request.operation == 'DELETE' && {{ include "handover.cel.byController" . | indent 10 | trim }})

  - name: services.handover.policy.example.com
    {{- include "handover.webhookFields" . | nindent 4 }}
    failurePolicy: {{ .Values.webhook.failurePolicy }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        # Not the status: a write to it cannot change the spec.
        resources: [services]
        operations: [CREATE, UPDATE, DELETE]
    matchConditions:
      - name: new-alias-or-step-of-a-move
        expression: |-
          request.operation != 'DELETE' && object.spec.type == 'ExternalName' && (
            request.operation == 'CREATE' ||
            oldObject.spec.type != 'ExternalName' ||
            object.spec.?externalName != oldObject.spec.?externalName) ||
          request.operation == 'UPDATE' && object.spec != oldObject.spec && (
            {{ include "handover.cel.wasMarked" "moving-to" }} ||
            {{ include "handover.cel.wasBridged" "BridgedTo" }} ||
            {{ include "handover.cel.wasBridged" "BridgedFrom" }} &&
              oldObject.spec.?ports.orValue([]).exists(had, !object.spec.?ports.orValue([]).exists(port,
                port.port == had.port && port.protocol == had.protocol && port.?name == had.?name))) ||
          request.operation == 'DELETE' && (
            {{ include "handover.cel.wasBridged" "BridgedTo" }} ||
            {{ include "handover.cel.wasBridged" "BridgedFrom" }} ||
            {{ include "handover.cel.wasMarked" "moving-to" }} ||
            {{ include "handover.cel.wasMarked" "moved-from" }})
      - name: not-cleanup-by-kubernetes
        expression: |-
          !(request.operation == 'DELETE' && {{ include "handover.cel.byController" . | indent 10 | trim }})

  {{- include "handover.routeWebhooks" . | nindent 2 }}

  {{- include "handover.volumeWebhook" . | nindent 2 }}

  {{- include "handover.closedWebhooks" . | nindent 2 }}

  - name: exceptions.handover.policy.example.com
    {{- include "handover.webhookFields" . | nindent 4 }}
    failurePolicy: {{ .Values.webhook.failurePolicy }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        # Both subresources can change labels and annotations.
        resources: [namespaces, namespaces/status, namespaces/finalize]
        operations: [CREATE, UPDATE]
    objectSelector:
      matchExpressions:
        - {key: policy.example.com/allow-duplicate-ingress, operator: Exists}
    matchConditions:
      - name: writes-an-exception
        expression: |-
          {{- include "handover.cel.writesException" . | nindent 10 }}

  # Revoking, deleting and applying again grant nothing. They are recorded or warned about, and work with the webhook down.
  - name: namespaces.handover.policy.example.com
    {{- include "handover.webhookFields" . | nindent 4 }}
    failurePolicy: Ignore
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces, namespaces/status, namespaces/finalize]
        operations: [UPDATE, DELETE]
    # A selector matches the object before the write as well as after it.
    objectSelector:
      matchExpressions:
        - {key: policy.example.com/allow-duplicate-ingress, operator: Exists}
    matchConditions:
      - name: writes-no-exception
        expression: |-
          !({{ include "handover.cel.writesException" . | indent 10 | trim }})
      - name: not-cleanup-by-kubernetes
        expression: |-
          !({{ include "handover.cel.byController" . | indent 10 | trim }})

  # By this dry run a replica learns which connections are the API server's. The API server keeps connections for
  # each clientConfig, so every webhook that leaves records must have the same one.
  - name: probes.handover.policy.example.com
    {{- include "handover.webhookFields" . | nindent 4 }}
    failurePolicy: Ignore
    rules:
      - apiGroups: [policy.example.com]
        apiVersions: ["*"]
        resources: [exceptionrecords]
        operations: [CREATE]
    matchConditions:
      - name: is-a-probe
        expression: object.metadata.?name.orValue('') == 'connection-probe'
{{- end }}
