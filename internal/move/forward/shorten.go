package forward

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// Shorten comes before Retire. Where an earlier move's Service leads through one that is about to go, as A does
// after moves from A to B to C, it leads A straight to C. Until Retire, C consents to both.
func Shorten(s *stage.State, d stage.Direction) (w stage.Work) {
	_, to := s.Ends(d)
	w = RepointAliases(s, d)
	for _, middle := range Kept(s, d) {
		from, marked := mark.MovedFrom(middle)
		last := s.Service(to, middle.Name)
		if !marked || from.Namespace == to || last == nil {
			continue
		}
		first := s.Service(from.Namespace, from.Name)
		if first == nil || !workload.Forwards(first) || !namesAsNext(first, middle) && !namesAsNext(first, last) {
			continue
		}
		w.Edit(
			stage.Change(last.Namespace, last.Name, func(service *corev1.Service) { workload.Annotate(service, bridge.AnnotationAlsoFrom, from.String()) }),
			stage.Change(first.Namespace, first.Name, func(service *corev1.Service) {
				workload.Annotate(service, policy.AnnotationMovingTo, client.ObjectKeyFromObject(last).String())
			}).Saying("lead %s straight to %s", view.Name(first), view.Name(last)),
		)
		if workload.IsAlias(first) {
			w.Edit(stage.Change(first.Namespace, first.Name, aliasOf(s.FullName(last.Namespace, last.Name))))
			continue
		}
		requireDirectBridge(&w, first, last)
		w.Done.Await(mirrorsDirectly(first, last))
	}
	return w
}

// AcceptConsumers lets a cleanup delete a Service that something names.
const AcceptConsumers = "consumers"

// RepointAliases leads past the Services that are about to go each alias that other moves made for a neighbour.
// The search for consumers reports the namespaces that cannot be seen.
func RepointAliases(s *stage.State, d stage.Direction) (w stage.Work) {
	_, to := s.Ends(d)
	going := map[policy.Ref]bool{}
	for _, service := range Kept(s, d) {
		going[policy.Ref{Namespace: service.Namespace, Name: service.Name}] = s.Service(to, service.Name) != nil
	}
	if len(going) == 0 {
		return w
	}
	for _, alias := range survey.All[*corev1.Service](s.View.Aside()) {
		next, _ := workload.NextHop(alias, s.Journal.ClusterDomain)
		if !workload.IsNeighbourAlias(alias) || !going[next] || s.View.Aside().Get(view.KeyOf(alias)) == nil {
			continue
		}
		target := s.FullName(to, next.Name)
		plain := stage.Change(alias.Namespace, alias.Name, aliasOf(target)).Saying("lead the alias %s straight to %s", view.Name(alias), target)
		edit := plain
		edit.Live = func(ctx context.Context, r *stage.Runner) error {
			err := r.Apply(ctx, plain)
			if !apierrors.IsForbidden(err) {
				return err
			} else if !slices.Contains(r.Accept, AcceptConsumers) {
				return fmt.Errorf("%w\nHave its owner point it at %s, or let it break with --accept %s", err, target, AcceptConsumers)
			}
			r.Notef("%s will lead nowhere: you may not point it at %s.", view.Name(alias), target)
			return nil
		}
		w.Edit(edit)
	}
	return w
}

func namesAsNext(service, next *corev1.Service) bool {
	named, _ := mark.MovingTo(service)
	return client.ObjectKey(named) == client.ObjectKeyFromObject(next)
}

func requireDirectBridge(w *stage.Work, first, last *corev1.Service) {
	direct := bridge.Chain{Services: []*corev1.Service{first, last}}
	for _, port := range first.Spec.Ports {
		if _, ok := direct.TargetPort(port); !ok {
			w.Obstruct("%s leads through this Service, and %s lacks its port %d. Add that port to it.", view.Name(first), view.Name(last), port.Port)
		}
	}
}

// mirrorsDirectly rests on the controller's order: it writes the condition after the mirror.
func mirrorsDirectly(first, last *corev1.Service) stage.Fact {
	return func(s *stage.State) string {
		if now := s.Service(first.Namespace, first.Name); now != nil {
			if target, _ := bridge.Noted(now, bridge.ConditionTo); target != client.ObjectKeyFromObject(last) {
				return fmt.Sprintf("the bridge controller to mirror %s into %s", view.Name(last), view.Name(first))
			}
		}
		return ""
	}
}

// markAsMovedFromFirst makes the Service that Shorten led here the one that this Service was moved from.
func markAsMovedFromFirst(namespace, name, retired string) stage.Edit {
	return stage.Change(namespace, name, func(service *corev1.Service) {
		if first, ok := bridge.AlsoFrom(service); ok && service.Annotations[policy.AnnotationMovedFrom] == retired+"/"+name {
			metav1.SetMetaDataAnnotation(&service.ObjectMeta, policy.AnnotationMovedFrom, first.String())
			workload.Unannotate(service, bridge.AnnotationAlsoFrom)
		}
	})
}

// LedPast returns the namespace that all of a move's old Services lead to, if Shorten has led them past the move's own target.
func LedPast(s *stage.State) (namespace string, ok bool) {
	j := s.Journal
	for _, name := range j.Services() {
		old := s.Service(j.From, name)
		if old == nil || j.IsExternal(name) {
			continue
		}
		next, marked := mark.MovingTo(old)
		if !marked || next.Namespace == j.To || next.Name != name || ok && next.Namespace != namespace {
			return "", false
		}
		if target := s.Service(next.Namespace, name); target == nil || !bridge.Consents(target, old) {
			return "", false
		}
		namespace, ok = next.Namespace, true
	}
	return namespace, ok
}
