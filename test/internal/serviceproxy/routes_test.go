package serviceproxy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type (
	conditions = discoveryv1.EndpointConditions
	slice      = discoveryv1.EndpointSlice
)

func service(clusterIP string) []*corev1.Service {
	return []*corev1.Service{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "old", Name: "auth"},
		Spec:       corev1.ServiceSpec{ClusterIP: clusterIP, Ports: []corev1.ServicePort{{Name: "http", Port: 80, Protocol: corev1.ProtocolTCP}}},
	}}
}

func sliceOf(address string, state conditions, changes ...func(*slice)) *slice {
	s := &slice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: "old", Labels: map[string]string{discoveryv1.LabelServiceName: "auth"}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports:       []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(8080)), Protocol: new(corev1.ProtocolTCP)}},
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{address}, Conditions: state}},
	}
	for _, change := range changes {
		change(s)
	}
	return s
}

func TestChoiceOfEndpoints(t *testing.T) {
	const a, b = "192.0.2.1", "192.0.2.2"
	ready := conditions{Ready: new(true)}
	starting := conditions{Ready: new(false), Serving: new(false)}
	draining := conditions{Ready: new(false), Serving: new(true), Terminating: new(true)}
	ended := conditions{Ready: new(false), Serving: new(false), Terminating: new(true)}
	to := func(endpoints ...string) routes { return routes{"198.51.100.1:80": endpoints} }

	for name, test := range map[string]struct {
		slices []*slice
		want   routes
	}{
		"every slice counts":           {[]*slice{sliceOf(b, ready), sliceOf(a, ready)}, to(a+":8080", b+":8080")},
		"an endpoint counts once":      {[]*slice{sliceOf(a, ready), sliceOf(a, ready)}, to(a + ":8080")},
		"no condition means ready":     {[]*slice{sliceOf(a, conditions{})}, to(a + ":8080")},
		"ready comes before draining":  {[]*slice{sliceOf(a, draining), sliceOf(b, ready)}, to(b + ":8080")},
		"draining is the last resort":  {[]*slice{sliceOf(a, draining), sliceOf(b, starting)}, to(a + ":8080")},
		"nothing serves":               {[]*slice{sliceOf(a, ended), sliceOf(b, starting)}, routes{}},
		"a port of another name":       {[]*slice{sliceOf(a, ready, func(s *slice) { s.Ports[0].Name = new("web") })}, routes{}},
		"a port of another protocol":   {[]*slice{sliceOf(a, ready, func(s *slice) { s.Ports[0].Protocol = new(corev1.ProtocolUDP) })}, routes{}},
		"a slice of another namespace": {[]*slice{sliceOf(a, ready, func(s *slice) { s.Namespace = "new" })}, routes{}},
		"a slice of no Service":        {[]*slice{sliceOf(a, ready, func(s *slice) { s.Labels = nil })}, routes{}},
		"a slice of names":             {[]*slice{sliceOf("example.com", ready, func(s *slice) { s.AddressType = "FQDN" })}, routes{}},
	} {
		assert.Equal(t, test.want, routesOf(service("198.51.100.1"), test.slices), name)
	}
}

func TestAServiceWithoutAnAddressHasNoRoute(t *testing.T) {
	for _, clusterIP := range []string{"", corev1.ClusterIPNone} {
		assert.Empty(t, routesOf(service(clusterIP), []*slice{sliceOf("192.0.2.1", conditions{})}))
	}
}
