package preflight

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/references"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// judgedKinds have a check of their own, which knows when they matter.
var judgedKinds = []string{
	"NetworkPolicy.networking.k8s.io", "RoleBinding.rbac.authorization.k8s.io",
	"ServiceMonitor.monitoring.coreos.com", "PodMonitor.monitoring.coreos.com", "ScaledObject.keda.sh",
	"Certificate.cert-manager.io", "ExternalSecret.external-secrets.io", "SealedSecret.bitnami.com",
	"Application.argoproj.io", "ApplicationSet.argoproj.io", "Kustomization.kustomize.toolkit.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io",
	"ServiceExport.multicluster.x-k8s.io", "ServiceImport.multicluster.x-k8s.io",
	"VirtualService.networking.istio.io", "DestinationRule.networking.istio.io", "ServiceEntry.networking.istio.io", "Sidecar.networking.istio.io",
	"AuthorizationPolicy.security.istio.io", "PeerAuthentication.security.istio.io", "RequestAuthentication.security.istio.io",
}

// checkReferences is the net beneath the other checks: it reports whatever stays behind and is tied
// to a moving object, whatever its kind.
func checkReferences(m *move) {
	moving := m.moving()
	ties := m.ties(moving, m.unexplained(m.rest(moving), m.earlier))
	// A finding for an owner covers what it controls.
	owners := sets.New[types.UID]()
	for object := range ties {
		if metav1.GetControllerOfNoCopy(object) == nil {
			owners.Insert(object.GetUID())
		}
	}
	for _, object := range m.lackingInTarget(slices.Collect(maps.Keys(ties))) {
		if owner := metav1.GetControllerOfNoCopy(object); owner == nil || !owners.Has(owner.UID) {
			m.report(referenceFinding(m, object, ties[object]))
		}
	}
}

// unexplained drops the objects that findings account for, and those that they control.
func (m *move) unexplained(objects []*view.Object, by []Finding) []*view.Object {
	explained := map[string]bool{}
	for _, f := range by {
		for _, key := range append([]string{f.Subject}, f.Explains...) {
			explained[key] = true
		}
	}
	return slices.DeleteFunc(objects, func(object *view.Object) bool {
		owner := metav1.GetControllerOfNoCopy(object)
		return explained[subject(object)] || owner != nil && explained[owner.Kind+"/"+m.From+"/"+owner.Name]
	})
}

// ties returns the links of each object that stays.
func (m *move) ties(moving, staying []*view.Object) map[*view.Object][]references.Link {
	ties := map[*view.Object][]references.Link{}
	for _, link := range references.Outward(moving, staying) {
		if link.Certain || !isJudged(link.To) {
			ties[link.To] = append(ties[link.To], link)
		}
	}
	releases := m.releases() // The check left-behind has their objects.
	unjudged := slices.DeleteFunc(slices.Clone(staying), func(object *view.Object) bool {
		return releases.Has(object.GetAnnotations()[workload.AnnotationHelmRelease]) || isJudged(object) || survey.IsRouteKind(object.GroupVersionKind().GroupKind())
	})
	for _, link := range references.Inward(moving, unjudged) {
		ties[link.From] = append(ties[link.From], link)
	}
	matchers := m.query().Matchers(m.view)
	for _, object := range staying {
		if consumers.IsOtherKind(object.GroupVersionKind().GroupKind()) {
			matchers.HostsIn(object, func(service, path string, _ consumers.Match) {
				others := slices.DeleteFunc(ties[object], func(link references.Link) bool { return link.From == object && link.Field == path })
				ties[object] = append(others, references.Link{From: object, To: m.Get(workload.Ref{Kind: workload.KindService, Name: service}), How: references.Names, Field: path})
			})
		}
	}
	return ties
}

func isJudged(object *view.Object) bool {
	return slices.Contains(judgedKinds, object.GroupVersionKind().GroupKind().String())
}

func referenceFinding(m *move, object *view.Object, links []references.Link) Finding {
	kind := object.GetKind()
	f := Finding{
		Severity: Warning, Subject: subject(object),
		Breaks: "If that is more than a match of names, what it does for the old objects is not done for the copies.",
		Fix:    fmt.Sprintf("If it matters, create the %s in %s. One that names the Service counts as a consumer for as long as it does.", kind, m.To),
	}
	var namedBy, naming []string
	for i, link := range links {
		switch {
		case slices.ContainsFunc(links[:i], func(other references.Link) bool {
			return other.From == link.From && other.To == link.To && other.How == link.How
		}):
			// One field shows where to look.
		case link.To == object:
			namedBy = append(namedBy, fmt.Sprintf("%s/%s (%s)", link.From.GetKind(), link.From.GetName(), link.Field))
		default:
			naming = append(naming, fmt.Sprintf("%s %s/%s (%s)", link.How, link.To.GetKind(), link.To.GetName(), link.Field))
		}
	}
	var clauses []string
	if len(namedBy) > 0 {
		clauses = append(clauses, "is named by "+text.Some(distinct(namedBy)))
		f.Breaks = fmt.Sprintf("If that is more than a match of names, the copies look for it in %s, which has none.", m.To)
		f.Fix = fmt.Sprintf("If they need it, create the %s in %s.", kind, m.To)
	}
	f.Found = fmt.Sprintf("%s stays behind, and %s.", named(object), text.Some(append(clauses, distinct(naming)...)))
	return f
}
