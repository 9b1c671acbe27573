package survey

import (
	"cmp"
	"errors"
	"slices"
	"strings"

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

// IsDerived holds for a kind whose objects a controller makes from others.
func IsDerived(kind schema.GroupKind) bool {
	return slices.Contains(derivedGroups, kind.Group) || slices.Contains(derivedKinds, kind.String())
}

// Served is a kind that the server can list.
type Served struct {
	schema.GroupVersionKind
	Resource   schema.GroupResource
	Namespaced bool
	// names are those that kubectl takes, in lower case.
	names []string
}

// IsCalled takes any name that kubectl does, with or without the group.
func (k Served) IsCalled(word string) bool {
	name, group, _ := strings.Cut(strings.ToLower(word), ".")
	return name != "" && slices.Contains(k.names, name) && (group == "" || group == k.Group || group == k.Version+"."+k.Group)
}

// Kinds returns each kind but Events, metrics and reports, sorted by resource.
func Kinds(v *view.View) []Served {
	_, c := v.Client()
	if c == nil {
		return nil
	}
	catalog := view.Once(v, "kinds", func() catalog { return discover(c) })
	v.Miss(catalog.gaps...)
	return slices.Clone(catalog.kinds)
}

// catalog is the kinds that the server can list, and the groups of which it could not say.
type catalog struct {
	kinds []Served
	gaps  []view.Gap
}

func discover(c client.Client) catalog {
	const action = "discover the kinds"
	server, ok := c.RESTMapper().(discovery.ServerResourcesInterface)
	if !ok {
		return catalog{gaps: []view.Gap{{Action: action, Reason: "the client has no discovery"}}}
	}
	var found catalog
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
				names := append([]string{resource.Name, resource.SingularName, strings.ToLower(resource.Kind)}, resource.ShortNames...)
				found.kinds = append(found.kinds, Served{kind, version.WithResource(resource.Name).GroupResource(), resource.Namespaced, names})
			}
		}
	}
	slices.SortFunc(found.kinds, func(a, b Served) int { return cmp.Compare(a.Resource.String(), b.Resource.String()) })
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
