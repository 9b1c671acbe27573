{{- if .Values.roles.create }}
{{- range $role := list "handover-planner" "handover-mover" }}
---
{{- if eq $role "handover-planner" }}
# What a plan reads outside the two namespaces, and the records of moves. Bind it cluster-wide. It reads no Secret.
{{- else }}
# For handover plan, move, rollback and cleanup. Bind it in the two namespaces. It cannot grant an exception.
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels:
    {{- include "handover.labels" $ | nindent 4 }}
rules:
  {{- if eq $role "handover-mover" }}
  # The copies. A move watches what it waits for.
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts, services]
    verbs: [get, list, watch, create, patch, delete]
  # The claims between which a volume passes. The volume itself takes handover-volume-mover.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, watch, create, patch, delete]
  # A StatefulSet can be stuck on a member that it has scaled away.
  - apiGroups: [""]
    resources: [pods]
    verbs: [watch, delete]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [get, watch, create, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, watch, create, patch, delete]
  # So that a CronJob's copy does not repeat its last run.
  - apiGroups: [batch]
    resources: [cronjobs/status]
    verbs: [patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, watch, create, update, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [{{ include "handover.routeResources" $ }}, referencegrants]
    verbs: [get, watch, create, patch, delete]
  # Never create or update: whoever writes a slice can send traffic to any pod.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch, delete]
  # Pods only as dry runs. A Namespace, with the limits of the old one, only if this role is bound cluster-wide.
  - apiGroups: [""]
    resources: [pods, namespaces, limitranges, resourcequotas]
    verbs: [create]
  # This allows nothing. It marks the holder for the policy handover-roles, so that those Namespaces are bare.
  - apiGroups: [policy.example.com]
    resources: [namespaces]
    verbs: [create-confined]
  {{- end }}
  # The records of moves have no namespace. The policy handover-moves lets only movers in both namespaces write one.
  - apiGroups: [policy.example.com]
    resources: [moves]
    verbs: [get, list, watch, create, update, patch]
  # Whether the webhook is installed, and its settings.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [handover]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [handover-webhook]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [handover]
    verbs: [get]
  # What a move could break, and who calls the Service.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [get, list]
  {{- range $group, $resources := dict
    "" "configmaps, limitranges, persistentvolumeclaims, pods, podtemplates, replicationcontrollers, resourcequotas, serviceaccounts, services"
    "admissionregistration.k8s.io" "mutatingadmissionpolicybindings, mutatingwebhookconfigurations, validatingadmissionpolicies, validatingadmissionpolicybindings, validatingwebhookconfigurations"
    "apiextensions.k8s.io" "customresourcedefinitions"
    "apiregistration.k8s.io" "apiservices"
    "apps" "daemonsets, deployments, replicasets, statefulsets"
    "batch" "cronjobs, jobs"
    "coordination.k8s.io" "leases"
    "networking.k8s.io" "ingresses, networkpolicies"
    "rbac.authorization.k8s.io" "clusterrolebindings, clusterroles, rolebindings, roles"
    "resource.k8s.io" "resourceclaims, resourceclaimtemplates"
    "storage.k8s.io" "storageclasses"
    "appprotect.f5.com" "aplogconfs, appolicies"
    "appprotectdos.f5.com" "dosprotectedresources"
    "argoproj.io" "applications, applicationsets, appprojects, rollouts"
    "bitnami.com" "sealedsecrets"
    "cert-manager.io" "certificates, clusterissuers, issuers"
    "cilium.io" "ciliumclusterwidenetworkpolicies, ciliumegressgatewaypolicies, ciliumlocalredirectpolicies, ciliumnetworkpolicies, tracingpolicies, tracingpoliciesnamespaced"
    "constraints.gatekeeper.sh" "'*'"
    "crd.projectcalico.org" "globalnetworkpolicies, networkpolicies, stagedglobalnetworkpolicies, stagedkubernetesnetworkpolicies, stagednetworkpolicies"
    "extensions.istio.io" "wasmplugins"
    "kyverno.io" "cleanuppolicies, clustercleanuppolicies, clusterpolicies, policies, policyexceptions"
    "policies.kyverno.io" "'*'"
    "policy.linkerd.io" "'*'"
    "policy.networking.k8s.io" "'*'"
    "projectcalico.org" "globalnetworkpolicies, networkpolicies, stagedglobalnetworkpolicies, stagedkubernetesnetworkpolicies, stagednetworkpolicies"
    "cloud.google.com" "backendconfigs"
    "configuration.konghq.com" "kongclusterplugins, kongingresses, kongplugins, kongupstreampolicies"
    "eks.amazonaws.com" "targetgroupbindings"
    "elbv2.k8s.aws" "targetgroupbindings"
    "external-secrets.io" "clustersecretstores, externalsecrets"
    "gateway.networking.k8s.io" "backendtlspolicies, gatewayclasses, gateways, grpcroutes, httproutes, listenersets, referencegrants, tcproutes, tlsroutes, udproutes"
    "gateway.envoyproxy.io" "backendtrafficpolicies, clienttrafficpolicies, envoyextensionpolicies, envoypatchpolicies, httproutefilters, securitypolicies"
    "gateway.nginx.org" "clientsettingspolicies, observabilitypolicies, snippetsfilters, upstreamsettingspolicies"
    "helm.toolkit.fluxcd.io" "helmreleases"
    "ingress.v1.haproxy.org" "backends"
    "ingress.v3.haproxy.org" "backends"
    "k8s.nginx.org" "policies"
    "keda.sh" "scaledobjects"
    "kustomize.toolkit.fluxcd.io" "kustomizations"
    "monitoring.coreos.com" "podmonitors, prometheusrules, servicemonitors"
    "multicluster.x-k8s.io" "serviceexports, serviceimports"
    "networking.gke.io" "frontendconfigs, managedcertificates"
    "networking.istio.io" "destinationrules, envoyfilters, serviceentries, sidecars, virtualservices"
    "projectcontour.io" "extensionservices, httpproxies"
    "route.openshift.io" "routes"
    "secrets-store.csi.x-k8s.io" "secretproviderclasses"
    "security.istio.io" "authorizationpolicies, peerauthentications, requestauthentications"
    "traefik.containo.us" "ingressroutes, ingressroutetcps, ingressrouteudps, middlewares, traefikservices"
    "traefik.io" "ingressroutes, ingressroutetcps, ingressrouteudps, middlewares, serverstransports, tlsoptions, traefikservices" }}
  - apiGroups: [{{ $group | quote }}]
    resources: [{{ $resources }}]
    verbs: [list]
  {{- end }}
{{- end }}
{{- end }}
