package router

import (
	"context"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/internal/shared/refusal"
)

// profileOf takes the first of: --controller, what the journal recorded, policy.controllers, and what the cluster shows.
func profileOf(s *stage.State, entry journal.Ingress, ingress *networkingv1.Ingress) *controller.Profile {
	for _, name := range []string{s.Controller, entry.Controller, s.Policy.Controllers[workload.ClassOf(ingress)]} {
		if profile, err := controller.Named(name); err == nil {
			return profile
		}
	}
	return shownProfile(s, ingress)
}

func shownProfile(s *stage.State, ingress *networkingv1.Ingress) *controller.Profile {
	name := workload.ClassOf(ingress)
	classes, readable := ingressClasses(s)
	at := slices.IndexFunc(classes, func(class *networkingv1.IngressClass) bool {
		return class.Name == name || name == "" && controller.IsTrue(class.Annotations[networkingv1.AnnotationIsDefaultIngressClass])
	})
	profile := controller.OfClassName(name)
	switch hint := controller.OfAnnotations(ingress.Annotations); {
	case at >= 0:
		profile = controller.OfIngressClass(classes[at].Spec.Controller)
	case !readable && name == "nginx":
		profile = controller.IngressNginx
	case profile == controller.Generic && !usesCanaryAnnotation(hint): // Charts put those on Ingresses of any class.
		profile = hint
	}
	if profile == controller.IngressNginx {
		return nginxOrTraefik(s, ingress)
	}
	return profile
}

func ingressClasses(s *stage.State) (classes []*networkingv1.IngressClass, readable bool) {
	v := s.View.IgnoringRefusals()
	_, readable = v.Listed(view.KeyFor[*networkingv1.IngressClass]("", ""))
	return view.List[*networkingv1.IngressClass](v, "", nil), readable
}

// nginxOrTraefik uses no canary where Traefik may be serving ingress-nginx's class. Probes of a canary
// would reach the old pods there, and pass.
func nginxOrTraefik(s *stage.State, ingress *networkingv1.Ingress) *controller.Profile {
	classes, _ := ingressClasses(s)
	installed := slices.ContainsFunc(classes, func(class *networkingv1.IngressClass) bool {
		return controller.OfIngressClass(class.Spec.Controller) == controller.Traefik
	})
	published := slices.ContainsFunc(ingress.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "status" && strings.HasPrefix(entry.Manager, "traefik")
	})
	if installed || published {
		return controller.TraefikIngressNginx
	}
	return controller.IngressNginx
}

func usesCanaryAnnotation(profile *controller.Profile) bool {
	return profile == controller.IngressNginx || profile == controller.TraefikIngressNginx
}

// hadCanary reports whether the move's copy of an Ingress began as a canary.
func hadCanary(s *stage.State, entry journal.Ingress) bool {
	copied := ingressIn(s, s.Journal.To, entry.NewName)
	if !entry.Canary || entry.Adopted || copied == nil {
		return false
	}
	canBe := profileOf(s, entry, copied).Overlap.Canary
	return canBe != nil && canBe(copied)
}

// recordedName is empty if a later run will find the profile for itself.
func recordedName(s *stage.State, profile *controller.Profile, ingress *networkingv1.Ingress) string {
	// The signs of Traefik may go with the old Ingress.
	if profile == controller.TraefikIngressNginx || profile != shownProfile(s, ingress) {
		return profile.Name
	}
	return ""
}

// Recognise asks by dry run whether ingress-nginx serves the Ingresses of which nothing else tells, and records
// the answer in the journal of a move that is about to begin.
func Recognise(ctx context.Context, c client.Client, s *stage.State) error {
	for _, p := range place(s, &stage.Work{}) {
		if p.profile != controller.Generic || p.entry.Controller != "" {
			continue
		}
		if refused, err := refusal.ByIngressNginx(ctx, c, p.old); err != nil {
			return err
		} else if refused {
			p.entry.Controller, p.entry.Canary = nginxOrTraefik(s, p.old).Name, true
			changeEntry(s.Journal, p.old.Name, func(entry *journal.Ingress) { *entry = p.entry })
		}
	}
	return nil
}

// Controllers returns what serves each old Ingress, by its name.
func Controllers(s *stage.State) map[string]workload.Controller {
	all := map[string]workload.Controller{}
	for _, p := range place(s, &stage.Work{}) {
		all[p.old.Name] = workload.Controller{Profile: p.profile, Dedicated: isDedicated(s, p.old)}
	}
	return all
}

func isDedicated(s *stage.State, ingress *networkingv1.Ingress) bool {
	return slices.Contains(s.Policy.DedicatedLoadBalancerClasses, workload.ClassOf(ingress))
}

// noteProfiles says how far each controller's order can be trusted.
func noteProfiles(w *stage.Work, placements []placement) {
	served := map[string][]placement{}
	for _, p := range placements {
		served[p.profile.Name] = append(served[p.profile.Name], p)
	}
	for _, name := range slices.Sorted(maps.Keys(served)) {
		first, others := served[name][0], ""
		if len(served[name]) > 1 {
			others = " and others"
		}
		trust := "It has not carried traffic in Handover's tests."
		if first.profile.Tested {
			trust = "It has carried traffic in Handover's tests."
		} else if first.profile == controller.Generic {
			trust = "It assumes that the controller serves one of two equal Ingresses, whichever it likes."
		}
		if title := first.profile.Title; !strings.EqualFold(title, name) {
			name += ", for " + title
		}
		w.Notef("The profile of %s%s is %s. %s To choose another, use --controller.", view.Name(first.old), others, name, trust)
	}
}
