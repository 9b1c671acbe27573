package serviceproxy

import (
	"fmt"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// routes lead from a Service's address and port to its endpoints. A port with none has no entry.
type routes map[string][]string

func routesOf(services []*corev1.Service, endpointSlices []*discoveryv1.EndpointSlice) routes {
	slicesOf := map[types.NamespacedName][]*discoveryv1.EndpointSlice{}
	for _, slice := range endpointSlices {
		if slice.AddressType == discoveryv1.AddressTypeIPv4 {
			service := types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
			slicesOf[service] = append(slicesOf[service], slice)
		}
	}
	all := routes{}
	for _, service := range services {
		if net.ParseIP(service.Spec.ClusterIP) == nil {
			continue // It is an ExternalName, or headless.
		}
		own := slicesOf[types.NamespacedName{Namespace: service.Namespace, Name: service.Name}]
		for _, port := range service.Spec.Ports {
			endpoints := endpointsOf(own, port.Name, isReady)
			if len(endpoints) == 0 {
				endpoints = endpointsOf(own, port.Name, isDraining)
			}
			if len(endpoints) > 0 && port.Protocol == corev1.ProtocolTCP {
				all[hostPort(service.Spec.ClusterIP, port.Port)] = endpoints
			}
		}
	}
	return all
}

func endpointsOf(endpointSlices []*discoveryv1.EndpointSlice, portName string, usable func(discoveryv1.EndpointConditions) bool) []string {
	var found []string
	for _, slice := range endpointSlices {
		at := slices.IndexFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool {
			return ptr.Deref(port.Name, "") == portName && ptr.Deref(port.Protocol, "") == corev1.ProtocolTCP && port.Port != nil
		})
		for _, endpoint := range slice.Endpoints {
			if at >= 0 && usable(endpoint.Conditions) {
				found = append(found, hostPort(endpoint.Addresses[0], *slice.Ports[at].Port))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func isReady(c discoveryv1.EndpointConditions) bool { return ptr.Deref(c.Ready, true) }

func isDraining(c discoveryv1.EndpointConditions) bool {
	return ptr.Deref(c.Serving, true) && ptr.Deref(c.Terminating, false)
}

func hostPort(host string, port int32) string { return net.JoinHostPort(host, fmt.Sprint(port)) }
