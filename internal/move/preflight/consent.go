package preflight

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/overlap"
	"example.com/handover/policy"
)

// checkConsent compares what could be created again today with what could after the move. The move itself
// is admitted either way: its copy takes nothing that the original did not have.
func checkConsent(m *move) {
	if len(m.Ingresses)+len(m.routes) == 0 {
		return
	}
	ctx, _ := m.view.Client()
	finder := m.readRoutes()
	// A route that leaves its Gateway's namespace is no longer the platform's fallback, which concerns everyone.
	ownsGateway := slices.ContainsFunc(finder.Index.GatewayObjects("Gateway"), func(g *policy.GatewayObject) bool { return g.Namespace == m.From })
	concerned := func(id overlap.ID) bool { return ownsGateway || id.Namespace == m.From || id.Namespace == m.To }
	before, errBefore := finder.Unshared(ctx, finder.Holders(concerned), nil, m.Now)
	originals := m.moveRoutes(finder)
	after, errAfter := finder.Unshared(ctx, finder.Holders(concerned), nil, m.Now)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		m.view.Miss(view.NewGap("compare the routes", err))
		return
	}

	var lost []overlap.Overlap
	for _, o := range after {
		guest, holder := cmp.Or(originals[o.Holder.ID], o.Holder.ID), cmp.Or(originals[o.Other], o.Other)
		lackedIt := slices.ContainsFunc(before, func(earlier overlap.Overlap) bool {
			return earlier.Holder.ID == guest && earlier.Other == holder && earlier.Finding.Route.Place() == o.Finding.Route.Place()
		})
		// A copy gets its original's annotations, so that is where consent is given.
		if o.Other = holder; !lackedIt {
			lost = append(lost, o)
		}
	}
	for _, suggestion := range finder.Suggest(lost) {
		first := suggestion.Covers[0]
		m.report(Finding{
			Severity: Warning, Subject: suggestion.Holder.String(),
			Found:    fmt.Sprintf("After the move, %s %s lacks a consent that it has or does not need today: %s", first.Holder.Kind, first.Holder.Ref, first.Finding.Problem),
			Breaks:   "The route keeps serving, but once deleted it cannot be created again, as a reinstall or a restore would.",
			Fix:      fmt.Sprintf("Ask the owner of %s %s to share it, here and in its manifest.", suggestion.Holder.Kind, suggestion.Holder.Ref),
			Commands: []string{suggestion.Command},
		})
	}
}

// readRoutes takes the default settings where the installed ones cannot be read, as the rest of a plan does.
func (m *move) readRoutes() overlap.Finder {
	settings, err := kube.InstalledSettings(m.view.Client())
	if err != nil {
		settings = policy.DefaultSettings()
	}
	index, quiet := policy.NewIndex(), m.aside()
	for _, namespace := range survey.All[*corev1.Namespace](quiet.view) {
		index.SetNamespace(policy.NewNamespace(namespace))
	}
	for _, name := range []string{m.From, m.To} {
		index.SetNamespace(policy.NewNamespace(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: survey.NamespaceLabels(quiet.view, name)}}))
	}
	for _, ingress := range survey.All[*networkingv1.Ingress](m.view) {
		index.SetIngress(index.ReadIngress(settings, ingress))
	}
	for _, route := range survey.GatewayAPI(quiet.view, gatewayapi.Kinds()[1:]) {
		index.SetGatewayObject(gateway.AsRulesRead(route))
	}
	return overlap.Finder{Index: index, Settings: settings}
}

// moveRoutes leaves the index as the move would leave the cluster, and returns the original of each copy.
func (m *move) moveRoutes(finder overlap.Finder) map[overlap.ID]overlap.ID {
	index, originals := finder.Index, map[overlap.ID]overlap.ID{}
	for _, ingress := range m.Ingresses {
		rest := ingress.DeepCopy()
		copied := index.ReadIngress(finder.Settings, workload.CopyRoutes(rest, m.names, m.To))
		_, rest.Spec = workload.SplitIngress(rest, m.names...)
		left := index.ReadIngress(finder.Settings, rest)
		index.SetIngress(copied)
		index.SetIngress(left)
		originals[overlap.OfIngress(copied).ID] = overlap.OfIngress(left).ID
	}
	for _, route := range m.routes {
		copied, left := gateway.AfterMove(route, m.To, m.names...)
		index.SetGatewayObject(copied)
		index.SetGatewayObject(left)
		originals[overlap.ID{Kind: copied.Kind, Ref: copied.Ref}] = overlap.ID{Kind: left.Kind, Ref: left.Ref}
	}
	return originals
}
