{{/* Gateway API. Webhook rules and RBAC rules may name resources that are not served, so nothing here needs its CRDs. */}}

{{- define "handover.routeResources" -}}
httproutes, grpcroutes, tlsroutes, tcproutes, udproutes
{{- end }}

{{/* An RBAC rule on all that the rules on routes read. Takes the verbs. */}}
{{- define "handover.readsGatewayAPI" -}}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses, gateways, listenersets, {{ include "handover.routeResources" . }}]
  verbs: [{{ . }}]
{{- end }}

{{- define "handover.routeWebhooks" -}}
{{- $fields := include "handover.webhookFields" . }}
{{- $rules := (include "handover.settings" . | fromYaml).rules }}
{{- $modes := list (get $rules "duplicate-route") (get $rules "route-takeover") -}}
- name: moving-routes.handover.policy.example.com
  {{- $fields | nindent 2 }}
  failurePolicy: {{ .Values.webhook.failurePolicy }}
  rules:
    - apiGroups: [gateway.networking.k8s.io]
      apiVersions: ["*"]
      resources: [{{ include "handover.routeResources" . }}]
      operations: [UPDATE, DELETE]
  matchConditions:
    - name: step-of-a-move
      expression: |-
        {{ include "handover.cel.wasMarked" "moving-to" }} && (request.operation == 'DELETE' || object.?spec != oldObject.?spec)
    - name: not-cleanup-by-kubernetes
      expression: |-
        !(request.operation == 'DELETE' && {{ include "handover.cel.byController" . | indent 8 | trim }})
# Also while both rules are off, since a namespace's budget still holds.
- name: routes.handover.policy.example.com
  {{- $fields | nindent 2 }}
  # Rules that only warn refuse nothing while the webhook is down.
  failurePolicy: {{ has "enforce" $modes | ternary .Values.webhook.failurePolicy "Ignore" }}
  rules:
    - apiGroups: [gateway.networking.k8s.io]
      apiVersions: ["*"]
      # Not the status: a write to it changes nothing else.
      resources: [{{ include "handover.routeResources" . }}, listenersets]
      operations: [CREATE, UPDATE]
  matchConditions:
    - name: changes-an-unmarked-route
      expression: |-
        request.operation == 'CREATE' || (object.?spec != oldObject.?spec
          ? request.kind.kind == 'ListenerSet' || !{{ include "handover.cel.wasMarked" "moving-to" }}
          : {{ include "handover.cel.consentChanged" . }})
# Only for the budget.
- name: gateways.handover.policy.example.com
  {{- $fields | nindent 2 }}
  failurePolicy: Ignore
  rules:
    - apiGroups: [gateway.networking.k8s.io]
      apiVersions: ["*"]
      resources: [gateways]
      operations: [CREATE, UPDATE]
  matchConditions:
    - name: adds-listeners
      expression: request.operation == 'CREATE' || size(object.spec.listeners) > size(oldObject.spec.listeners)
{{- end }}

{{/*
Takes the chart and a list of kinds, and returns those that the cluster serves, each in its newest version, as JSON.
Without a cluster nothing is known, and all are returned.
*/}}
{{- define "handover.gatekeeper.routeKinds" -}}
{{- $served := (first .).Capabilities.APIVersions }}
{{- $kinds := list }}
{{- range $kind := last . }}
{{- $version := $served.Has "templates.gatekeeper.sh/v1" | ternary "" "v1" }}
{{- range list "v1alpha2" "v1alpha3" "v1beta1" "v1" }}
{{- if $served.Has (printf "%s/%s/%s" $kind.group . $kind.kind) }}{{ $version = . }}{{ end }}
{{- end }}
{{- if $version }}{{ $kinds = append $kinds (set $kind "version" $version) }}{{ end }}
{{- end }}
{{- toJson $kinds }}
{{- end }}
