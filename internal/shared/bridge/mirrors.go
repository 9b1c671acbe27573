package bridge

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
)

// A Service that moves again is a mirror of a mirror. These count the copies since the original, and name its Service.
const (
	annotationHops   = policy.Group + "/move-hops"
	annotationOrigin = policy.Group + "/move-mirror-of"
)

// Mirrors returns the source's copy of each of the target's slices, apart from the target's mirrors of the source.
func (c Chain) Mirrors(originals []discoveryv1.EndpointSlice) []discoveryv1.EndpointSlice {
	var all []discoveryv1.EndpointSlice
	source := c.Source()
	for _, original := range originals {
		hops, _ := strconv.Atoi(original.Annotations[annotationHops])
		origin := cmp.Or(original.Annotations[annotationOrigin], client.ObjectKeyFromObject(c.Last()).String())
		if hops >= MostHops || origin == client.ObjectKeyFromObject(source).String() || !slices.Contains(source.Spec.IPFamilies, corev1.IPFamily(original.AddressType)) {
			continue
		}
		all = append(all, discoveryv1.EndpointSlice{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:       source.Namespace,
				Name:            fmt.Sprintf("%s-bridge-%.5x", source.Name, sha256.Sum256([]byte(original.UID))),
				Labels:          map[string]string{discoveryv1.LabelServiceName: source.Name, discoveryv1.LabelManagedBy: ManagedBy, LabelWatch: "true"},
				Annotations:     map[string]string{annotationHops: strconv.Itoa(max(hops, 0) + 1), annotationOrigin: origin},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Service", Name: source.Name, UID: source.UID, Controller: new(true)}},
			},
			AddressType: original.AddressType,
			Endpoints:   original.Endpoints,
			Ports:       c.renamed(original.Ports),
		})
	}
	return all
}

// renamed gives each port the name that the source has for it: kube-proxy joins a slice to its Service by that.
func (c Chain) renamed(ports []discoveryv1.EndpointPort) []discoveryv1.EndpointPort {
	var all []discoveryv1.EndpointPort
	for _, wanted := range c.Source().Spec.Ports {
		answering, ok := c.TargetPort(wanted)
		for _, port := range ports {
			if ok && ptr.Deref(port.Name, "") == answering.Name {
				port.Name = &wanted.Name
				all = append(all, port)
			}
		}
	}
	return all
}
