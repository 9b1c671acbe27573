{{/* The annotations that change what an Ingress claims. Both lists are generated from internal/shared/controller. */}}
{{- define "handover.claimKeys" -}}
["alb.ingress.kubernetes.io/group.name", "haproxy-ingress.github.io/redirect-from", "haproxy-ingress.github.io/server-alias", "ingress.kubernetes.io/redirect-from", "ingress.kubernetes.io/server-alias", "konghq.com/host-aliases", "kubernetes.io/ingress.class", "nginx.ingress.kubernetes.io/from-to-www-redirect", "nginx.ingress.kubernetes.io/server-alias", "nginx.org/mergeable-ingress-type"]
{{- end }}

{{- define "handover.claimPrefixes" -}}
["alb.ingress.kubernetes.io/actions.", "alb.ingress.kubernetes.io/conditions.", "traefik.ingress.kubernetes.io/"]
{{- end }}

{{/* An update adds, changes or removes one of them. */}}
{{- define "handover.cel.claimsChanged" -}}
object.metadata.?annotations != oldObject.metadata.?annotations && (
  {{ include "handover.cel.annotationChanged" (include "handover.claimKeys" . | fromJsonArray) }} ||
  [object, oldObject].exists(version, version.metadata.?annotations.orValue({}).exists(key,
    {{ include "handover.claimPrefixes" . }}.exists(prefix, key.startsWith(prefix)) &&
    object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])))
{{- end }}

{{/* An update changes whom the object lets in. That takes memory, and a mistake in it gets a warning. */}}
{{- define "handover.cel.consentChanged" -}}
{{ include "handover.cel.annotationChanged" (list "policy.example.com/share-with" "policy.example.com/share-with-selector" "policy.example.com/share-paths") }}
{{- end }}
