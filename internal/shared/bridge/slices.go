package bridge

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Slices lists a Service's EndpointSlices.
func Slices(ctx context.Context, c client.Reader, service *corev1.Service) ([]discoveryv1.EndpointSlice, error) {
	var list discoveryv1.EndpointSliceList
	err := c.List(ctx, &list, client.InNamespace(service.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: service.Name})
	return list.Items, err
}

// SamePort finds the port that a caller of wanted would reach: the one with its number and protocol.
func SamePort(ports []corev1.ServicePort, wanted corev1.ServicePort) (corev1.ServicePort, bool) {
	for _, port := range ports {
		if port.Port == wanted.Port && port.Protocol == wanted.Protocol {
			return port, true
		}
	}
	return corev1.ServicePort{}, false
}

// Serves reports whether a slice has a ready endpoint for the named port.
func Serves(slice *discoveryv1.EndpointSlice, port string) bool {
	return HasPort(slice, port) && slices.ContainsFunc(slice.Endpoints, IsReady)
}

// HasPort reports whether a slice's endpoints are for the named port.
func HasPort(slice *discoveryv1.EndpointSlice, port string) bool {
	return slices.ContainsFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool { return ptr.Deref(p.Name, "") == port })
}

// IsReady reports whether an endpoint takes new connections.
func IsReady(endpoint discoveryv1.Endpoint) bool { return ptr.Deref(endpoint.Conditions.Ready, true) }
