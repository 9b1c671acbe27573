package policy

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Service is what the rules read of a Service. Do not change one after putting it in an [Index].
type Service struct {
	Ref
	Revision
	// ExternalName is the target as DNS compares it, or empty if the Service is not an alias.
	ExternalName string
}

// NewService returns where a Service points. Only its type makes it an alias.
func NewService(object *corev1.Service) *Service {
	service := &Service{}
	service.Ref, service.Revision = identify(&object.ObjectMeta)
	if object.Spec.Type == corev1.ServiceTypeExternalName {
		service.ExternalName = canonicalName(object.Spec.ExternalName)
	}
	return service
}

// Retargeted reports whether the Service is an alias of something that previous, which may be nil, was not.
func (s *Service) Retargeted(previous *Service) bool {
	return s.ExternalName != "" && (previous == nil || previous.ExternalName != s.ExternalName)
}

// ServiceHost returns a Service's full DNS name, spelt as [Service.ExternalName] is. An empty domain is cluster.local.
func ServiceHost(name, namespace, clusterDomain string) string {
	return name + "." + namespace + serviceZone(clusterDomain)
}

func serviceZone(clusterDomain string) string {
	return ".svc." + cmp.Or(canonicalName(clusterDomain), defaultClusterDomain)
}

// ServiceNamed returns the Service that a canonical name resolves to, if it is a Service's full name.
func (s Settings) ServiceNamed(name string) (Ref, bool) {
	short, inside := strings.CutSuffix(name, serviceZone(s.ClusterDomain))
	service, namespace, qualified := strings.Cut(short, ".")
	return Ref{namespace, service}, inside && qualified && !strings.Contains(namespace, ".")
}
