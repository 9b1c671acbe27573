package survey

import (
	"encoding/json"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
)

// The kinds that Kubernetes itself serves.
var (
	Namespaces      = builtin[*corev1.Namespace]()
	Services        = builtin[*corev1.Service]()
	ConfigMaps      = builtin[*corev1.ConfigMap]()
	ServiceAccounts = builtin[*corev1.ServiceAccount]()
	ResourceQuotas  = builtin[*corev1.ResourceQuota]()
	Claims          = builtin[*corev1.PersistentVolumeClaim]()
	// Pods leaves out those that have ended.
	Pods = builtin[*corev1.Pod]().only("status.phase!=Succeeded,status.phase!=Failed", func(pod *corev1.Pod) bool { return !workload.HasEnded(pod) })
	// OpaqueSecrets leaves out keys, tokens and Helm's release history, which hold no configuration.
	OpaqueSecrets = builtin[*corev1.Secret]().only("type=Opaque", func(secret *corev1.Secret) bool { return secret.Type == corev1.SecretTypeOpaque })

	Deployments  = builtin[*appsv1.Deployment]()
	StatefulSets = builtin[*appsv1.StatefulSet]()
	DaemonSets   = builtin[*appsv1.DaemonSet]()
	CronJobs     = builtin[*batchv1.CronJob]()
	Jobs         = builtin[*batchv1.Job]()

	Ingresses           = builtin[*networkingv1.Ingress]()
	NetworkPolicies     = builtin[*networkingv1.NetworkPolicy]()
	Roles               = builtin[*rbacv1.Role]()
	RoleBindings        = builtin[*rbacv1.RoleBinding]()
	ClusterRoleBindings = builtin[*rbacv1.ClusterRoleBinding]()
	ValidatingWebhooks  = builtin[*admissionv1.ValidatingWebhookConfiguration]()
	MutatingWebhooks    = builtin[*admissionv1.MutatingWebhookConfiguration]()
)

// Istio's kinds, with their specs unparsed. WithSpec gives a typed reading.
var (
	VirtualServices        = Custom[json.RawMessage]("networking.istio.io", "VirtualService")
	DestinationRules       = Custom[json.RawMessage]("networking.istio.io", "DestinationRule")
	ServiceEntries         = Custom[json.RawMessage]("networking.istio.io", "ServiceEntry")
	Sidecars               = Custom[json.RawMessage]("networking.istio.io", "Sidecar")
	AuthorizationPolicies  = Custom[json.RawMessage]("security.istio.io", "AuthorizationPolicy")
	PeerAuthentications    = Custom[json.RawMessage]("security.istio.io", "PeerAuthentication")
	RequestAuthentications = Custom[json.RawMessage]("security.istio.io", "RequestAuthentication")
)

// GatewayRoutes returns the Gateway API routes of every namespace, as the server has them.
func GatewayRoutes(v *view.View) []*view.Object { return GatewayAPI(v, gatewayapi.Routes()) }

// GatewayAPI is GatewayRoutes for any of that group's kinds.
func GatewayAPI(v *view.View, kinds []gatewayapi.Kind) (objects []*view.Object) {
	for _, kind := range kinds {
		for _, object := range v.Everywhere(v.Served(kind.In("").GroupKind(), kind.Versions...), "") {
			objects = append(objects, object.(*view.Object))
		}
	}
	return objects
}
