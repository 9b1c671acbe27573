package webhook

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/shared/overlap"
	"example.com/handover/policy"
)

// announce raises an admitted write's Events. Those about routes wait until the write is stored,
// since anyone may invent a review, and another webhook may still refuse a real one.
func (r *replica) announce(ctx context.Context, request admission.Request, decided decision) {
	if len(decided.Findings) == 0 {
		return
	}
	raise := func() { r.raiseEvents(request, decided) }
	if !holdsRoutes(request.Kind.Kind) {
		raise()
		return
	}
	// Each namespace may have only so many writes waited for, and there is no end to invented names.
	if name := decided.object.GetNamespace(); r.cache.Index.Namespace(name) == (policy.Namespace{Name: name}) {
		return
	}
	if err := r.records.WhenStored(ctx, request.AdmissionRequest, raise); err != nil {
		r.Log.Info("a write's Events are left out", "kind", request.Kind.Kind, "namespace", request.Namespace, "name", request.Name, "reason", err.Error())
	}
}

// raiseEvents repeats the warnings as Events, because Argo CD and most controllers hide warnings.
func (r *replica) raiseEvents(request admission.Request, decided decision) {
	subject := &corev1.ObjectReference{
		APIVersion: metav1.GroupVersion{Group: request.Kind.Group, Version: request.Kind.Version}.String(), Kind: request.Kind.Kind,
		Namespace: decided.object.GetNamespace(), Name: decided.object.GetName(), UID: decided.object.GetUID(),
	}
	if subject.Kind == kindNamespace {
		subject.Namespace = subject.Name // where its tenants can read it
	}
	for _, finding := range decided.Findings[:min(len(decided.Findings), warningsShown)] {
		reason := "PolicyWarning"
		if finding.Effect == policy.EffectExcepted {
			reason = "AdmittedByException"
		}
		r.events.Event(subject, corev1.EventTypeWarning, reason, oneLine(finding))
	}
	r.tellHolders(subject, decided.Findings)
}

// tellHolders raises an Event on each Ingress or route that the admitted write overlaps without its consent.
func (r *replica) tellHolders(written *corev1.ObjectReference, findings []policy.Finding) {
	told := map[overlap.ID]bool{}
	for _, finding := range findings {
		for _, other := range finding.Others {
			holder := overlap.ID{Kind: cmp.Or(finding.OtherKind, written.Kind), Ref: other}
			if holder.Kind == kindService || finding.Rule == policy.RuleMoveOrder || told[holder] || len(told) == denialsShown {
				continue
			}
			told[holder] = true
			reason, how := "RouteShared", "because the rule only warns"
			switch {
			case finding.Surrounds:
				reason, how = "RouteSurrounded", "around this route, which it must consent to before this one can be created again"
			case finding.Effect == policy.EffectExcepted:
				how = "by its namespace's exception"
			}
			subject := &corev1.ObjectReference{
				APIVersion: holder.APIVersion(), Kind: holder.Kind, Namespace: other.Namespace, Name: other.Name, UID: r.feedOf(holder.Kind).Cached(other).UID,
			}
			r.events.Eventf(subject, corev1.EventTypeWarning, reason, "%s %s/%s was admitted %s: %s",
				written.Kind, written.Namespace, written.Name, how, finding.Problem)
		}
	}
}
