package forward

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
)

// StageMirror is the first half of a bridge. Until the selector goes, old and new pods share the traffic.
const StageMirror = "mirror"

// Mirror has the other side's endpoints mirrored into each Service, which keeps its addresses. Endpoints are added
// before any go, in both directions.
func Mirror(d stage.Direction) stage.Planner { return byWay(d, mirror, nil) }

// EndMirror undoes that.
func EndMirror(d stage.Direction) stage.Planner { return byWay(d, endMirror, nil) }

func mirror(s *stage.State, d stage.Direction) (w stage.Work) {
	for _, found := range sending(s, d) {
		prepare(s, &w, d, found)
		w.Edit(stage.Change(found.Namespace, found.Name, func(service *corev1.Service) { workload.Annotate(service, bridge.Annotation, "true") }).
			Saying("have the pods in namespace %s mirrored into %s", found.to, view.Name(found.Service)).Undoing("end the mirror"))
		w.Done.Await(mirrored(found.Namespace, found.Name))
		if d == stage.Onward && !workload.Forwards(found.Service) {
			w.Switches, w.Ready.Gates = true, &stage.Gates{Plain: true}
		}
	}
	if s.Journal.Exported && d == stage.Onward { // The next commit may be days away. Old and new pods both answer.
		w.Notef("From the commit %s until its rollback, the new pods take a share of the old Service's connections.", StageMirror)
		w.Done.Gates = &stage.Gates{Plain: true, MetricsOf: StageMirror, Soak: time.Duration(s.Soak)}
	}
	return w
}

// dropSelector leaves it to the controller to remove the slices of the Service's own pods.
func dropSelector(s *stage.State, d stage.Direction) (w stage.Work) {
	for _, found := range sending(s, d) {
		w.Edit(stage.Change(found.Namespace, found.Name, func(service *corev1.Service) {
			service.Spec.Selector = nil
			workload.Unannotate(service, bridge.AnnotationBothWays)
		}).
			Saying("drop the selector of %s; it keeps its addresses", view.Name(found.Service)).Undoing("put the selector back"))
		if d == stage.Onward && !workload.Forwards(found.Service) {
			w.Edit(stage.Edit{}.Saying("from then on, kubectl port-forward and the API server's service proxy fail on %s: use the new one", view.Name(found.Service)))
		}
		w.Done.Await(bridgeLeads(d, found.Name))
		w.Done.Drain = d == stage.Backward && !s.Journal.Member(found.Name).Swapped || w.Done.Drain // Its pods are stopped next.
		w.Done.Expire = w.Done.Drain && stage.IsHeadless(found.Service) || w.Done.Expire
	}
	return w
}

func mirrored(namespace, name string) stage.Fact {
	const mirrorOf = "the bridge controller, in the webhook's Deployment, to mirror "
	return func(s *stage.State) string {
		if pending := stage.Answers(namespace, name, bridge.IsMirror)(s); pending != "" {
			return mirrorOf + pending
		}
		// Kubernetes gives a Service without pods an empty slice, whose mirror shows that the bridge works.
		if service := s.Service(namespace, name); len(s.Slices(service, bridge.IsMirror)) == 0 {
			return mirrorOf + "into " + view.Name(service)
		}
		return ""
	}
}

func bridgeLeads(d stage.Direction, name string) stage.Fact {
	return func(s *stage.State) string {
		from, _ := s.Ends(d)
		service := s.Service(from, name)
		switch {
		case service == nil:
			return stage.ServiceKey(from, name).String() + " to exist"
		case workload.IsAlias(service) || len(service.Spec.Selector) > 0:
			return view.Name(service) + " to have no selector"
		}
		return stage.All(mirrored(from, name), noSlices(service, bridge.IsNative, "the stale "))(s)
	}
}

func noSlices(service *corev1.Service, origin func(*discoveryv1.EndpointSlice) bool, which string) stage.Fact {
	return func(s *stage.State) string {
		if left := s.Slices(service, origin); len(left) > 0 {
			return "the bridge controller to delete " + which + view.Name(left[0])
		}
		return ""
	}
}

func restoreSelector(s *stage.State, d stage.Direction) (w stage.Work) {
	for _, found := range returning(s, d) {
		if workload.Forwards(found.Service) {
			w.Ready.Await(hasReadyPod(found))
			w.Edit(stage.Change(found.Namespace, found.Name, func(service *corev1.Service) { service.Spec.Selector = found.own.Selector }).
				Saying("put back the selector of %s", view.Name(found.Service)))
		} else if mirrored(found.Namespace, found.Name)(s) != "" {
			continue // Ending a mirror that serves nobody loses nothing, even if the Service has no pods of its own.
		}
		w.Done.Await(stage.ServesItself(found.Namespace, found.Name))
	}
	return w
}

func endMirror(s *stage.State, d stage.Direction) (w stage.Work) {
	for _, found := range returning(s, d) {
		endMirrorInto(s, &w, found.Service)
	}
	return w
}

func endMirrorInto(s *stage.State, w *stage.Work, service *corev1.Service) {
	w.Edit(stage.ChangeAt(view.KeyOf(service), func(stored *view.Object) { workload.Unannotate(stored, bridge.Annotation, bridge.AnnotationBothWays) }).
		Saying("end the mirror into %s", view.Name(service)))
	// The controller would do this too, but a rollback must not depend on it.
	w.Edit(deleteMirrors(service))
	w.Edit(helmrelease.ReturnService(s, service)...)
	w.Done.Await(noSlices(service, bridge.IsMirror, ""))
}

// deleteMirrors leaves them to the controller if the user may not delete them.
func deleteMirrors(service *corev1.Service) stage.Edit {
	return stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
		if err := deleteSlices(ctx, r, service, bridge.IsMirror); !apierrors.IsForbidden(err) {
			return err
		}
		return nil
	}}
}

func deleteSlices(ctx context.Context, r *stage.Runner, service *corev1.Service, origin func(*discoveryv1.EndpointSlice) bool) error {
	s := r.Look(ctx)
	for _, slice := range s.Slices(service, origin) {
		if err := r.Retry(ctx, func() error { return client.IgnoreNotFound(r.Client.Delete(ctx, slice)) }); err != nil {
			return err
		}
	}
	return s.View.Err()
}
