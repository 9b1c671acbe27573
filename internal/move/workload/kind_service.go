package workload

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/policy"
)

var services = Kind{
	GroupVersionKind: corev1.SchemeGroupVersion.WithKind(KindService), ShortName: "svc",
	Role: Address,
	Uses: func(service *view.Object) []Use {
		return annotationUses(RefOf(service), service.GetNamespace(), service.GetAnnotations())
	},
	Adapt: func(copied, source *view.Object, _ *Set) {
		relocate(copied, source)
		if overlap, chosen := source.GetAnnotations()[bridge.AnnotationOverlap]; chosen { // A rollback bridges the copy.
			Annotate(copied, bridge.AnnotationOverlap, overlap)
		}
		dropAddresses(copied)
	},
	Fixed: []string{"spec.clusterIP"},
	Local: dropAddresses,
	KeepLocal: func(updated, stored *view.Object) {
		// The API server keeps the node ports that an update leaves out, and drops what the new type has no use for.
		carrySpec(updated, stored, "clusterIP", "clusterIPs", "externalIPs", "healthCheckNodePort", "loadBalancerIP")
	},
	Unfit: typedUnfit(serviceDifference),
}

// balancerPins ask a provider for an address or a name that only one load balancer can have.
var balancerPins = []string{
	"service.beta.kubernetes.io/aws-load-balancer-name", "service.beta.kubernetes.io/aws-load-balancer-eip-allocations",
	"service.beta.kubernetes.io/aws-load-balancer-private-ipv4-addresses", "service.beta.kubernetes.io/aws-load-balancer-ipv6-addresses",
	"service.beta.kubernetes.io/azure-pip-name", "service.beta.kubernetes.io/azure-pip-name-ipv6", "service.beta.kubernetes.io/azure-dns-label-name",
	"service.beta.kubernetes.io/azure-load-balancer-ipv4", "service.beta.kubernetes.io/azure-load-balancer-ipv6", "service.beta.kubernetes.io/azure-pls-name",
	"networking.gke.io/load-balancer-ip-addresses",
	"kubernetes.digitalocean.com/load-balancer-id", "service.beta.kubernetes.io/do-loadbalancer-name",
	"load-balancer.hetzner.cloud/name", "loadbalancer.openstack.org/load-balancer-id",
	"metallb.io/loadBalancerIPs", "metallb.universe.tf/loadBalancerIPs", "lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips", "kube-vip.io/loadbalancerIPs",
}

// dropAddresses removes what two Services cannot share.
func dropAddresses(service *view.Object) {
	if tree.Text(service.Object, "spec", "clusterIP") != corev1.ClusterIPNone {
		dropFromSpec(service, "clusterIP", "clusterIPs")
	}
	dropFromSpec(service, "externalIPs", "healthCheckNodePort", "loadBalancerIP")
	for _, port := range tree.Items(service.Object, "spec", "ports") {
		delete(port, "nodePort")
	}
	Unannotate(service, balancerPins...)
}

// WithoutBalancer returns a copy of a Service that orders no load balancer yet, since DNS may follow one at once.
func WithoutBalancer(service *view.Object) *view.Object {
	if service = service.DeepCopy(); tree.Text(service.Object, "spec", "type") == string(corev1.ServiceTypeLoadBalancer) {
		tree.Set(service.Object, string(corev1.ServiceTypeClusterIP), "spec", "type")
		dropFromSpec(service, "externalTrafficPolicy", "loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts")
	}
	return service
}

// IsAlias reports whether a Service is an ExternalName.
func IsAlias(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeExternalName
}

// Forwards reports whether a Service selects no pods of its own.
func Forwards(service *corev1.Service) bool {
	return IsAlias(service) || len(service.Spec.Selector) == 0
}

func serviceDifference(stored, wanted *corev1.Service) string {
	if IsAlias(wanted) {
		return unless(policy.NewService(stored).ExternalName == policy.NewService(wanted).ExternalName, "is no alias of "+wanted.Spec.ExternalName)
	}
	if Forwards(stored) {
		return "selects no pods of its own"
	}
	for _, port := range wanted.Spec.Ports {
		if _, ok := bridge.SamePort(stored.Spec.Ports, port); !ok {
			return fmt.Sprintf("lacks port %d/%s", port.Port, port.Protocol)
		}
	}
	return unless(maps.Equal(stored.Spec.Selector, wanted.Spec.Selector) || SameApplication(stored.Spec.Selector, wanted.Spec.Selector), "selects other pods")
}

// SameApplication allows for a release that is named after its namespace, and for selectors that have gained labels.
func SameApplication(a, b map[string]string) bool {
	shared := 0
	for key, value := range a {
		if other, both := b[key]; both && key != "app.kubernetes.io/instance" && key != "release" {
			if other != value {
				return false
			}
			shared++
		}
	}
	return shared > 0
}
