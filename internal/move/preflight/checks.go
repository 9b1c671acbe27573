package preflight

import (
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/workload"
)

// checks are listed in the order in which their findings are shown.  Each has a file of its own.
var checks = []check{
	{
		id: "workload", about: "the workload and what it uses", canBlock: true, run: checkWorkload,
		reads: []string{everyKind},
	},
	{id: "headless", about: "the Service", canBlock: true, run: checkHeadless, ofAlias: true, ofService: true},
	{id: "downtime", about: "what stops first", canBlock: true, run: checkDowntime, wholeSet: true, when: beforeCopying},
	{
		id: "volumes", about: "volumes", canBlock: true, run: checkVolumes, guards: onward,
		reads: []string{workload.KindDeployment},
	},
	{id: "claim", about: "the claims whose volumes follow", canBlock: true, run: checkClaims, wholeSet: true, when: beforeCopying},
	{id: "shared-claim", about: "who else mounts the claims", canBlock: true, run: checkSharedClaims, guards: onward, wholeSet: true},
	{id: "volume-secret", about: "the Secrets that the volumes need", canBlock: true, run: checkVolumeSecrets, wholeSet: true, when: beforeCopying},
	{id: "node-name", about: "the names under which data is kept", canBlock: true, run: checkNodeNames, wholeSet: true, when: beforeCopying},
	{id: "uid-range", about: "who owns the volumes' files", canBlock: true, run: checkUIDRange, wholeSet: true, when: beforeCopying},
	// Once a move has begun, status says whether the release may be uninstalled.
	{
		id: "release-data", about: "the data that goes with the old release", canBlock: true, run: checkReleaseData, wholeSet: true,
		when: beforeCopying,
	},
	{
		id: "shared-pods", about: "the Services and pods that share labels", canBlock: true, run: checkSharedPods, guards: onward,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "operator", about: "operators", canBlock: true, run: checkOperator, wholeSet: true,
		reads: []string{workload.KindDeployment, workload.KindIngress},
	},
	{id: "unknown-fields", about: "fields that are newer than this program", canBlock: true, run: checkUnknownFields, wholeSet: true},
	{
		id: "singleton", about: "what must not run twice", canBlock: true, run: checkSingleton, wholeSet: true,
		reads: []string{workload.KindDeployment},
	},
	// A controller goes on making state, so this is asked again before each switch.
	{id: "own-state", about: "what the pods keep in their namespace", canBlock: true, run: checkOwnState, guards: onward, wholeSet: true},
	{id: "namespace-name", about: "the namespace that the pods are told", canBlock: true, run: checkNamespaceName, wholeSet: true, when: beforeCopying},
	// Once a move has begun, the guard on each write takes the place of this check.
	{
		id: stage.PodDataLoss, about: "data that pods keep", canBlock: true, run: checkEmptyDirs, wholeSet: true,
		reads: []string{workload.KindDeployment},
		when:  beforeCopying,
	},
	{
		id: "rollout", about: "what serves", canBlock: true, run: checkRollouts, guards: onward, wholeSet: true,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "adoption", about: "what is already in the target", canBlock: true, run: checkAdoption, guards: onward,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "target-only", about: "what the copies would find in the target", canBlock: true, run: checkTargetOnly, guards: bothWays, wholeSet: true,
		reads: []string{workload.KindDeployment, workload.KindIngress, workload.KindSecret, workload.KindConfigMap, workload.KindServiceAccount},
	},
	{id: "privileges", about: "what has changed since the approval", canBlock: true, run: checkPrivileges, guards: onward, wholeSet: true},
	{
		id: "image", about: "the running images", run: checkImages,
		reads: []string{workload.KindDeployment, workload.KindPod},
	},
	{
		id: "keda", about: "KEDA", canBlock: true, run: checkKEDA, wholeSet: true,
		reads: []string{workload.KindDeployment},
		when:  atEveryEdit,
	},
	{
		id: "argo-cd", about: "Argo CD", canBlock: true, run: checkArgoCD, wholeSet: true,
		reads:    []string{workload.KindDeployment, workload.KindIngress},
		when:     atEveryEdit,
		liveOnly: true,
	},
	{
		id: "flux", about: "Flux", canBlock: true, run: checkFlux, wholeSet: true,
		reads:    []string{workload.KindDeployment, workload.KindIngress},
		when:     atEveryEdit,
		liveOnly: true,
	},

	{
		id: "permissions", about: "what you may do", canBlock: true, run: checkPermissions, wholeSet: true,
		reads:    []string{workload.KindDeployment, workload.KindIngress},
		when:     beforeCopying,
		liveOnly: true,
	},
	{
		id: "exception-grant", about: "whether the exception can be had", run: checkGrant, wholeSet: true,
		reads:    []string{workload.KindIngress},
		liveOnly: true,
	},
	{
		id: "pod-admission", about: "whether the target admits the pods", canBlock: true, run: checkPodAdmission, wholeSet: true,
		reads: []string{workload.KindDeployment},
		when:  beforeCopying,
	},
	{
		id: "quota", about: "the target's quotas", canBlock: true, run: checkQuota, wholeSet: true,
		reads: []string{workload.KindDeployment},
		when:  beforeCopying,
	},
	{
		id: "injection", about: "injected containers", canBlock: true, run: checkInjection, wholeSet: true,
		reads: []string{workload.KindDeployment, workload.KindPod},
		when:  beforeCopying,
	},
	{id: "namespace-labels", about: "mesh enrolment and Pod Security", canBlock: true, run: checkNamespaceLabels, guards: bothWays, wholeSet: true},
	{
		id: "managed-secret", about: "what keeps the Secrets", canBlock: true, run: checkManagedSecrets,
		reads: []string{workload.KindDeployment, workload.KindIngress, workload.KindSecret},
	},
	{
		id: "ingress-reference", about: "what the Ingresses refer to", canBlock: true, run: checkIngressReferences, guards: bothWays, wholeSet: true,
		reads: []string{workload.KindIngress},
	},
	{
		id: "monitors", about: "monitoring", run: checkMonitors, wholeSet: true,
		reads: []string{workload.KindDeployment},
	},
	{id: "left-behind", about: "the rest of the release", last: true, run: checkLeftBehind, wholeSet: true},
	{id: "reference", about: "objects of other kinds", last: true, run: checkReferences, wholeSet: true},

	{id: "external-address", about: "the Service", canBlock: true, run: checkExternalAddress, ofService: true},
	{id: "bridge-balancer", about: "the Service", run: checkBridgeBalancer, ofService: true},
	{
		id: "overlap-refused", about: "other admission controls", canBlock: true, run: checkOverlapRefused, wholeSet: true,
		reads: []string{workload.KindIngress},
		when:  beforeCopying,
	},
	{id: "consent", about: "who shares the hosts", run: checkConsent, wholeSet: true, reads: []string{workload.KindIngress}},
	{
		id: "load-balancer", about: "the Ingresses", run: checkLoadBalancers,
		reads: []string{workload.KindIngress},
	},
	{
		id: "pinned-name", about: "the names and addresses that annotations ask for", canBlock: true, run: checkPinnedNames,
		reads: []string{workload.KindIngress},
		when:  beforeCopying,
	},
	{id: gateway.AcceptStaying, about: "Gateway API routes", canBlock: true, run: checkGatewayRoutes, wholeSet: true},
	{id: "custom-route", about: "the controllers' own kinds of route", canBlock: true, run: checkCustomRoutes, ofAlias: true, ofService: true},
	{id: "consumers", about: "who names the Service", run: checkConsumers, ofService: true},
	{id: "pod-address", about: "who names a Pod's address", run: checkPodAddress, ofService: true},
	{id: "service-variables", about: "who reads the Service's variables", run: checkServiceVariables, wholeSet: true},
	{
		id: "certificate-names", about: "the certificates that the pods serve", run: checkCertificateNames, ofService: true,
		reads: []string{workload.KindDeployment, workload.KindSecret},
	},
	{
		id: "sibling", about: "the Services that the pods call", canBlock: true, run: checkSiblings, wholeSet: true,
		reads: []string{workload.KindDeployment, workload.KindConfigMap, workload.KindSecret},
	},
	{id: "neighbours", about: "the Services that stay", run: checkNeighbours, wholeSet: true, last: true},

	{
		id: "network-policy", about: "NetworkPolicies", canBlock: true, run: checkNetworkPolicies, guards: bothWays, wholeSet: true,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "rbac-binding", about: "the pods' API permissions", canBlock: true, run: checkBindings, wholeSet: true,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "rbac-gain", about: "the new pods' API permissions", canBlock: true, run: checkGainedRights, guards: bothWays, wholeSet: true,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "guard", about: "policies of other kinds", canBlock: true, run: checkGuards, guards: bothWays, wholeSet: true,
		reads: []string{workload.KindDeployment, workload.KindIngress},
	},
	{
		id: "cloud-identity", about: "the pods' cloud identity", canBlock: true, run: checkCloudIdentity, guards: onward,
		reads: []string{workload.KindDeployment, workload.KindServiceAccount},
	},

	{id: "istio-routing", about: "Istio's rules for the old host", canBlock: true, run: checkIstioRouting, ofAlias: true, wholeSet: true},
	{
		id: "istio-identity", about: "who pins the pods' mesh identity", canBlock: true, run: checkIstioIdentity, wholeSet: true,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "istio-inbound", about: "who may call the pods in the mesh", canBlock: true, run: checkIstioInbound, guards: bothWays,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "istio-outbound", about: "whom the pods may call in the mesh", canBlock: true, run: checkIstioOutbound, guards: bothWays,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "istio-authentication", about: "mutual TLS and token rules", canBlock: true, run: checkIstioAuthentication, guards: bothWays,
		reads: []string{workload.KindDeployment},
	},
	{
		id: "istio-sidecar", about: "Istio Sidecars", canBlock: true, run: checkIstioSidecars, ofAlias: true,
		reads: []string{workload.KindDeployment},
	},
	{id: "istio-export", about: "what Istio shows to each namespace", canBlock: true, run: checkIstioExports, wholeSet: true},
	{
		id: "istio-waypoint", about: "the waypoint", canBlock: true, run: checkIstioWaypoint, guards: bothWays,
		reads: []string{workload.KindDeployment},
	},
	{id: "service-export", about: "multi-cluster Services", canBlock: true, run: checkServiceExport, ofAlias: true, ofService: true},
	{id: "peer-cluster", about: "the other clusters", canBlock: true, run: checkPeers, wholeSet: true},
}
