package survey

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/kube"
)

var (
	// observingGroups hold only measurements, reports and views of other objects.
	observingGroups = []string{
		"events.k8s.io", "metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io",
		"wgpolicyk8s.io", "openreports.io", "reports.kyverno.io", "aquasecurity.github.io",
		"packages.operators.coreos.com", "authorization.openshift.io",
	}
	// Controllers usually derive the objects of these groups and kinds from others.
	derivedGroups = []string{"coordination.k8s.io", "discovery.k8s.io", "certificates.k8s.io", "acme.cert-manager.io"}
	derivedKinds  = []string{
		"Endpoints", "Pod", "ReplicaSet.apps", "ControllerRevision.apps", "CertificateRequest.cert-manager.io", "CiliumEndpoint.cilium.io",
		"CSIStorageCapacity.storage.k8s.io", "CSINode.storage.k8s.io", "VolumeAttachment.storage.k8s.io", "PolicyEndpoint.networking.k8s.aws",
	}
)

func isDerived(kind schema.GroupKind) bool {
	return slices.Contains(derivedGroups, kind.Group) || slices.Contains(derivedKinds, kind.String())
}

// catalog is the kinds that the server can list, and the groups of which it could not say.
type catalog struct {
	kinds      []schema.GroupVersionKind
	resources  map[schema.GroupVersionKind]string
	namespaced map[schema.GroupVersionKind]bool
	gaps       []view.Gap
}

func discover(c client.Client) catalog {
	const action = "discover the kinds"
	server, ok := c.RESTMapper().(discovery.ServerResourcesInterface)
	if !ok {
		return catalog{gaps: []view.Gap{{Action: action, Reason: "the client has no discovery"}}}
	}
	found := catalog{resources: map[schema.GroupVersionKind]string{}, namespaced: map[schema.GroupVersionKind]bool{}}
	lists, err := server.ServerPreferredResources()
	if partial := new(discovery.ErrGroupDiscoveryFailed); errors.As(err, &partial) {
		for version, cause := range partial.Groups {
			if !slices.Contains(observingGroups, version.Group) {
				gap := view.NewGap(action+" of "+version.String(), cause)
				gap.Key.Kind = version.WithKind("")
				found.gaps = append(found.gaps, gap)
			}
		}
	} else if err != nil {
		found.gaps = append(found.gaps, view.NewGap(action, err))
	}
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			kind := version.WithKind(resource.Kind)
			if slices.Contains(resource.Verbs, "list") && !slices.Contains(observingGroups, kind.Group) && kind.GroupKind().String() != "Event" {
				found.kinds, found.resources[kind] = append(found.kinds, kind), version.WithResource(resource.Name).GroupResource().String()
				found.namespaced[kind] = resource.Namespaced
			}
		}
	}
	slices.SortFunc(found.kinds, func(a, b schema.GroupVersionKind) int { return cmp.Compare(found.resources[a], found.resources[b]) })
	return found
}

// discoveringMapper carries discovery to Contents through the one part of a client that wrappers pass on.
type discoveringMapper struct {
	meta.ResettableRESTMapper
	discovery.ServerResourcesInterface
}

// NewClient returns a client through which Contents can list every kind. It asks once which kinds
// the server has, where the default client asks again for each one that is missing.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(server)
	return client.NewWithWatch(config, client.Options{Scheme: kube.Scheme(), Mapper: discoveringMapper{restmapper.NewDeferredDiscoveryRESTMapper(cached), cached}})
}
