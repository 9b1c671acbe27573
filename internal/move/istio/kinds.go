package istio

import (
	"encoding/json"
	"slices"

	"example.com/handover/internal/move/survey"
)

// The kinds.
var (
	VirtualServices        = survey.Custom[Spec]("networking.istio.io", "VirtualService")
	DestinationRules       = survey.Custom[Spec]("networking.istio.io", "DestinationRule")
	ServiceEntries         = survey.Custom[Spec]("networking.istio.io", "ServiceEntry")
	Sidecars               = survey.Custom[Spec]("networking.istio.io", "Sidecar")
	AuthorizationPolicies  = survey.Custom[Spec]("security.istio.io", "AuthorizationPolicy")
	PeerAuthentications    = survey.Custom[Spec]("security.istio.io", "PeerAuthentication")
	RequestAuthentications = survey.Custom[Spec]("security.istio.io", "RequestAuthentication")
)

// Object is of any of the kinds.
type Object = survey.Resource[Spec]

// Spec holds the fields that are read of each kind.
type Spec struct {
	Scope
	Host            string                           // DestinationRule
	Hosts, ExportTo []string                         // VirtualService, ServiceEntry
	Egress          []struct{ Hosts []string }       // Sidecar
	Action          string                           // AuthorizationPolicy
	Rules           []Rule                           // AuthorizationPolicy
	MTLS            struct{ Mode string }            // PeerAuthentication
	PortLevelMTLS   map[string]struct{ Mode string } // PeerAuthentication
	JWTRules        []json.RawMessage                // RequestAuthentication
	Provider        struct{ Name string }            // AuthorizationPolicy
	TrafficPolicy   json.RawMessage                  // DestinationRule
}

// Scope is how an object says which workloads it is for. With no field set, it is for its whole namespace.
type Scope struct {
	Selector         struct{ MatchLabels map[string]string }
	WorkloadSelector struct{ Labels map[string]string }
	TargetRef        Target
	TargetRefs       []Target
}

// Target is a Service or a waypoint.
type Target struct{ Kind, Name string }

// PodLabels returns the labels that it asks of pods.
func (s Scope) PodLabels() map[string]string {
	if len(s.Selector.MatchLabels) > 0 {
		return s.Selector.MatchLabels
	}
	return s.WorkloadSelector.Labels
}

// Targets returns what it names in place of pods.
func (s Scope) Targets() []Target {
	if s.TargetRef.Kind != "" {
		return []Target{s.TargetRef}
	}
	return s.TargetRefs
}

// IsExported reports whether an object in one namespace, with that exportTo, is seen from another.
func IsExported(exportTo []string, from, to string) bool {
	return len(exportTo) == 0 || slices.ContainsFunc(exportTo, func(namespace string) bool {
		return namespace == "*" || namespace == to || namespace == "." && from == to
	})
}

// AnnotationDryRun keeps Istio from enforcing a policy.
const AnnotationDryRun = "istio.io/dry-run"
