package forward

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/policy"
)

// pinOf names the Service, in the other namespace, that holds the address which an alias frees.
func pinOf(found side) *corev1.Service {
	name := workload.Shorten(found.Name+"-from-"+found.Namespace, validation.DNS1035LabelMaxLength)
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: found.to, Name: name}}
}

// pinSpec answers own's addresses and ports with target's pods.
func pinSpec(own, target *corev1.ServiceSpec) corev1.ServiceSpec {
	own = own.DeepCopy()
	spec := corev1.ServiceSpec{
		Type: corev1.ServiceTypeClusterIP, Selector: target.Selector,
		ClusterIP: own.ClusterIP, ClusterIPs: own.ClusterIPs, IPFamilies: own.IPFamilies, IPFamilyPolicy: own.IPFamilyPolicy,
		SessionAffinity: own.SessionAffinity, SessionAffinityConfig: own.SessionAffinityConfig,
		InternalTrafficPolicy: own.InternalTrafficPolicy, TrafficDistribution: own.TrafficDistribution,
		PublishNotReadyAddresses: own.PublishNotReadyAddresses,
	}
	for _, port := range own.Ports {
		if counterpart, ok := bridge.SamePort(target.Ports, port); ok {
			port.NodePort, port.TargetPort = 0, counterpart.TargetPort
			spec.Ports = append(spec.Ports, port)
		}
	}
	return spec
}

// RequirePinNames finds Services that have the name of the move's pin, or of its rollback's.
func RequirePinNames(s *stage.State) (w stage.Work) {
	if s.Journal.Forward == Bridge {
		return w
	}
	for _, member := range s.Journal.Members {
		for _, d := range []stage.Direction{stage.Onward, stage.Backward} {
			from, to := s.Ends(d)
			pin := pinOf(sideNamed(from, to, member))
			if stored := s.Service(to, pin.Name); stored != nil && !s.Owns(stored) {
				w.Obstruct("%s. Rename it, or use --forward bridge.", nameTaken(pin))
			}
		}
	}
	return w
}

func nameTaken(pin *corev1.Service) string {
	return view.Name(pin) + " already exists, and an alias needs that name for the Service that takes over its address"
}

// deletePin works on the pin as it is by then, since a procedure may just have changed it.
func deletePin(s *stage.State, found side) []stage.Edit {
	pin := s.Service(found.to, pinOf(found).Name)
	// After a purge, one Service of a set may be cleaned up alone.
	if pin == nil || !s.Owns(pin) && (pin.Annotations[journal.AnnotationCreatedBy] == "" || pin.Annotations[policy.AnnotationMovedFrom] != found.Namespace+"/"+found.Name) {
		return nil
	}
	plain := stage.Delete(view.KeyOf(pin)).Saying("delete %s", view.Name(pin))
	edit := plain
	edit.Live = func(ctx context.Context, r *stage.Runner) error { return r.Apply(ctx, plain) }
	return []stage.Edit{edit}
}
