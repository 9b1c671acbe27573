package workload

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// IsNeighbour reports whether programs in a Service's namespace may call it by its bare name. They do not call the
// API server so, nor a Service that a move has made to hold an address.
func IsNeighbour(service *corev1.Service) bool {
	isAPIServer := service.Namespace == metav1.NamespaceDefault && service.Name == "kubernetes"
	holdsAddress := metav1.HasAnnotation(service.ObjectMeta, policy.Group+"/move-created-by") && strings.Contains(service.Name, "-from-")
	return !isAPIServer && !holdsAddress
}

// NextHop returns the Service that an alias or a bridge passes its callers on to.
func NextHop(service *corev1.Service, clusterDomain string) (policy.Ref, bool) {
	if !IsAlias(service) {
		next, marked := mark.MovingTo(service)
		return next, marked && len(service.Spec.Selector) == 0 && service.Annotations[bridge.Annotation] != ""
	}
	host := policy.NewService(service).ExternalName
	name, rest, _ := strings.Cut(host, ".")
	namespace, _, _ := strings.Cut(rest, ".")
	next := policy.Ref{Namespace: namespace, Name: name}
	return next, mark.IsValid(next) && host == policy.ServiceHost(name, namespace, clusterDomain)
}

// IsNeighbourAlias holds for an alias by which a move has kept the bare name of a Service that stayed.
func IsNeighbourAlias(service *corev1.Service) bool {
	return IsAlias(service) && metav1.HasAnnotation(service.ObjectMeta, policy.Group+"/move-bridging")
}
