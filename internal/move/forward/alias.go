package forward

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/grant"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// aliasOf keeps the selector. Without one, Kubernetes would mirror the stale Endpoints.
func aliasOf(name string) func(*corev1.Service) {
	return func(service *corev1.Service) {
		spec := &service.Spec
		spec.Type, spec.ExternalName = corev1.ServiceTypeExternalName, name
		spec.ClusterIP, spec.ClusterIPs, spec.IPFamilies, spec.IPFamilyPolicy = "", nil, nil, nil
	}
}

// makeAlias makes a Service an ExternalName. Its address passes to a pin: a Service beside the pods that take over.
func makeAlias(s *stage.State, d stage.Direction) (w stage.Work) {
	sides := sending(s, d)
	for _, found := range sides {
		prepare(s, &w, d, found)
		target := s.FullName(found.to, found.Name)
		alias := stage.Change(found.Namespace, found.Name, aliasOf(target)).
			Saying("make %s an alias of %s", view.Name(found.Service), target).Undoing("make it a Service again")
		if counterpart := s.Service(found.to, found.Name); counterpart != nil && found.own != nil && found.own.ClusterIP != corev1.ClusterIPNone {
			w.Edit(handOver(s, found, counterpart, alias)...)
		} else {
			w.Edit(alias)
		}
		w.Done.Await(aliasLeads(d, found.Name))
		w.Done.Drain = d == stage.Backward // Its pods are stopped next.
	}
	// A run that ended halfway goes on at once: the old address may have nobody behind it.
	if d == stage.Onward && !slices.ContainsFunc(sides, func(found side) bool { return workload.IsAlias(found.Service) }) {
		w.Switches, w.Ready.Gates = true, &stage.Gates{Plain: true}
	}
	if s.Journal.Exported && d == stage.Onward {
		w.Notef("Callers that hold the old address fail from when the alias is applied until the Service that takes the address has endpoints.")
	}
	return w
}

// handOver returns the two edits that pass the address on. A live move makes both in one procedure, to keep the gap short.
func handOver(s *stage.State, found side, counterpart *corev1.Service, alias stage.Edit) []stage.Edit {
	pin := pinOf(found)
	pin.Spec = pinSpec(found.own, &counterpart.Spec)
	s.Claim(pin)
	// By commits it is marked later, or the rollback could not delete it in the commit that ends the alias.
	if !s.Journal.Exported {
		workload.Annotate(pin, policy.AnnotationMovedFrom, found.Namespace+"/"+found.Name)
	}
	create := stage.Create(pin).Saying("give its address to %s, which selects the pods there", view.Name(pin)).Undoing("give the address back, and delete that Service")
	alias.Live = func(ctx context.Context, r *stage.Runner) error { return passAddress(ctx, r, found, pin) }
	create.Live, create.Needs = func(context.Context, *stage.Runner) error { return nil }, stage.RightsOn(create.Key, "get", "patch")
	if pin.Namespace == s.Journal.From && s.Service(pin.Namespace, pin.Name) == nil {
		return grant.IfClosed(s, pin.Name, alias, create)
	}
	return []stage.Edit{alias, create}
}

// MarkPins is for a move by commits, whose pins begin without their mark.
func MarkPins(s *stage.State) (w stage.Work) {
	if s.Journal.Forward == Bridge {
		return w
	}
	for _, found := range sending(s, stage.Onward) {
		w.Edit(stage.Change(found.to, pinOf(found).Name, func(pin *corev1.Service) {
			if s.Owns(pin) {
				workload.Annotate(pin, policy.AnnotationMovedFrom, found.Namespace+"/"+found.Name)
			}
		}))
	}
	return w
}

func aliasLeads(d stage.Direction, name string) stage.Fact {
	return func(s *stage.State) string {
		from, to := s.Ends(d)
		found := side{Service: s.Service(from, name), to: to, own: *d.Own(s.Journal.Member(name))}
		if found.Service == nil || !workload.IsAlias(found.Service) || strings.TrimSuffix(found.Spec.ExternalName, ".") != s.FullName(to, name) {
			return fmt.Sprintf("%s to be an alias of %s", stage.ServiceKey(from, name), s.FullName(to, name))
		}
		if found.own == nil || found.own.ClusterIP == corev1.ClusterIPNone || slices.Contains(s.Journal.LostAddresses, found.own.ClusterIP) {
			return ""
		}
		pin := pinOf(found)
		if stored := s.Service(to, pin.Name); stored == nil || stored.Spec.ClusterIP != found.own.ClusterIP {
			return fmt.Sprintf("%s to hold address %s", view.Name(pin), found.own.ClusterIP)
		}
		return stage.ServesFor(name, to, pin.Name)(s)
	}
}

func endAlias(s *stage.State, d stage.Direction) (w stage.Work) {
	for _, found := range returning(s, d) {
		if workload.IsAlias(found.Service) {
			w.Ready.Await(hasReadyPod(found))
			restore := stage.Change(found.Namespace, found.Name, func(service *corev1.Service) { service.Spec = *found.own }).
				Saying("make %s a Service again, with its address", view.Name(found.Service))
			restore.Live = func(ctx context.Context, r *stage.Runner) error { return returnAddress(ctx, r, found) }
			restore.ByHand = fmt.Sprintf("kubectl delete endpointslices --namespace %s --selector kubernetes.io/service-name=%s", found.Namespace, found.Name)
			w.Edit(restore)
		}
		w.Edit(deletePin(s, found)...)
		w.Edit(helmrelease.ReturnService(s, found.Service)...)
		w.Done.Await(stage.ServesItself(found.Namespace, found.Name))
	}
	return w
}
