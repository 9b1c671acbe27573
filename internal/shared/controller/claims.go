package controller

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
)

// Claims say how a controller's reading of an Ingress differs from the API's. Package policy
// interprets them. The copies that Gatekeeper and the chart need are generated from here.
type Claims struct {
	Widening

	// Actions, followed by a backend's name, is the annotation that replaces that backend with an [Action].
	Actions string `json:"actions,omitempty"`
	// Role is the annotation that makes an Ingress a host's master, or one of its minions.
	Role string `json:"role,omitempty"`
	// Router starts the annotations that change how the controller matches and ranks routes.
	Router string `json:"router,omitempty"`
	// NamedByTLS is set where each Ingress is a machine of its own, named after its first TLS host.
	NamedByTLS bool `json:"namedByTLS,omitempty"`
	// ByCharacter lists the path types for which /api also matches /apiv2.
	ByCharacter []networkingv1.PathType `json:"byCharacter,omitempty"`
}

// Widening are the annotations that add claims. They count on every class, since a class's
// controller may be unknown. All else in [Claims] counts only on the controller's own classes.
type Widening struct {
	// HostAliases list further hosts, each with all of the Ingress's paths.
	HostAliases []string `json:"hostAliases,omitempty"`
	// WWWRedirect, when true, adds each host with its "www." put on or taken off.
	WWWRedirect string `json:"wwwRedirect,omitempty"`
	// Conditions, followed by a backend's name, adds hosts and paths to that backend's rules.
	Conditions string `json:"conditions,omitempty"`
	// Group names a load balancer that several Ingresses share.
	Group string `json:"group,omitempty"`
}

// Anywhere is the sum of every profile's [Widening].
var Anywhere = sumOfWidening()

func sumOfWidening() (sum Widening) {
	for _, profile := range All {
		own := profile.Claims.Widening
		sum.HostAliases = append(sum.HostAliases, own.HostAliases...)
		sum.WWWRedirect = cmp.Or(sum.WWWRedirect, own.WWWRedirect)
		sum.Conditions = cmp.Or(sum.Conditions, own.Conditions)
		sum.Group = cmp.Or(sum.Group, own.Group)
	}
	sum.HostAliases = distinct(sum.HostAliases)
	return sum
}

// ClaimKeys returns the annotations whose change can change what an Ingress claims, and the prefixes of more.
func ClaimKeys() (keys, prefixes []string) {
	keys = []string{networkingv1beta1.AnnotationIngressClass}
	for _, profile := range All {
		claims := profile.Claims
		keys = append(append(keys, claims.HostAliases...), claims.WWWRedirect, claims.Group, claims.Role)
		prefixes = append(prefixes, claims.Conditions, claims.Actions, claims.Router)
	}
	return distinct(keys), distinct(prefixes)
}

// distinct sorts, and drops repeats and empty strings.
func distinct(values []string) []string {
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
}

var (
	looseOnly      = []networkingv1.PathType{networkingv1.PathTypeImplementationSpecific}
	prefixAndLoose = []networkingv1.PathType{networkingv1.PathTypePrefix, networkingv1.PathTypeImplementationSpecific}
)
