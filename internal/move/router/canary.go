package router

import (
	"net/http"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
)

const (
	annotationCanary   = controller.AnnotationCanary
	annotationByHeader = annotationCanary + "-by-header"
	annotationWeight   = annotationCanary + "-weight"
	canaryHeader       = "X-Handover-Canary"
)

var canaryAnnotations = []string{annotationCanary, annotationByHeader, annotationWeight}

// ingress-nginx's webhook refuses two Ingresses on one route if both are canaries, or if neither has the annotation at
// all, and a canary serves nothing once its plain Ingress has gone. So the new Ingress is "true" at first, "false"
// while the old one goes, and only then has no annotation.

// hasPlainIngress reports whether some of the move's traffic comes by an Ingress that has no canary.
func hasPlainIngress(s *stage.State) bool {
	return slices.ContainsFunc(pairsOf(s, stage.Onward), func(p pair) bool { return p.taking == nil || !controller.IsCanary(p.taking) })
}

// onlyCanaries reports whether every request that a probe could make has a canary to go to.
func onlyCanaries(s *stage.State) bool {
	return len(pairsOf(s, stage.Onward)) > 0 && !hasPlainIngress(s) && len(s.Journal.Routes) == 0
}

func startAsCanary(wanted *networkingv1.Ingress) {
	workload.Annotate(wanted, annotationCanary, "true")
	workload.Annotate(wanted, annotationByHeader, canaryHeader)
}

// ProbeCanaries sends the probes to the new pods by the canaries' header.
func ProbeCanaries(s *stage.State) (w stage.Work) {
	if onlyCanaries(s) {
		w.Done.Gates = &stage.Gates{Steered: []func(*stage.State) []gate.Gate{func(s *stage.State) []gate.Gate {
			return s.NewSideProbes(stage.Overlap, gate.Via{Header: http.Header{canaryHeader: {"always"}}}, nil)
		}}}
	}
	return w
}

// editCanaries changes each new Ingress that the move created for ingress-nginx, if wanted says so.
func editCanaries(s *stage.State, says string, wanted func(*networkingv1.Ingress) bool, change func(*networkingv1.Ingress)) (w stage.Work) {
	for _, entry := range s.Journal.Ingresses {
		if !entry.Canary {
			continue
		}
		if ingress := ingressIn(s, s.Journal.To, entry.NewName); routesHere(s, ingress) && s.Owns(ingress) && wanted(ingress) {
			w.Edit(stage.Change(ingress.Namespace, ingress.Name, change).Saying(says, view.Name(ingress)).Disowned())
		}
	}
	return w
}

func hasCanaryAnnotation(ingress *networkingv1.Ingress) bool {
	return ingress.Annotations[annotationCanary] != ""
}

// weighCanaries has no edit for a canary that is past the percentage.
func weighCanaries(s *stage.State, percent int) stage.Work {
	return editCanaries(s, "give the canary %s "+strconv.Itoa(percent)+"%% of the traffic", func(ingress *networkingv1.Ingress) bool {
		reached, _ := strconv.Atoi(ingress.Annotations[annotationWeight])
		return controller.IsCanary(ingress) && reached <= percent
	}, func(canary *networkingv1.Ingress) { workload.Annotate(canary, annotationWeight, strconv.Itoa(percent)) })
}

func takeCanariesTraffic(s *stage.State) stage.Work {
	return editCanaries(s, "take the traffic from the canary %s", controller.IsCanary, func(canary *networkingv1.Ingress) { workload.Unannotate(canary, annotationWeight) })
}

// disableCanary makes an Ingress a plain one that the controller's webhook admits beside another.
func disableCanary(ingress *networkingv1.Ingress) {
	workload.Annotate(ingress, annotationCanary, "false")
	workload.Unannotate(ingress, annotationByHeader, annotationWeight)
}

// DisableCanaries makes each canary a plain Ingress.
func DisableCanaries(s *stage.State) stage.Work {
	w := editCanaries(s, "make %s a plain Ingress", hasCanaryAnnotation, disableCanary)
	w.Done.Settle = len(w.Edits) > 0 && len(pairsOf(s, stage.Onward)) > 0
	return w
}

// RemoveCanaryAnnotations follows the end of the old Ingresses.
func RemoveCanaryAnnotations(s *stage.State) stage.Work {
	return editCanaries(s, "remove the canary annotation from %s", hasCanaryAnnotation, func(ingress *networkingv1.Ingress) { workload.Unannotate(ingress, annotationCanary) })
}

// RestoreCanaryAnnotations comes before their return.
func RestoreCanaryAnnotations(s *stage.State) stage.Work {
	return editCanaries(s, "let ingress-nginx admit the old Ingress beside %s", func(ingress *networkingv1.Ingress) bool { return !hasCanaryAnnotation(ingress) }, disableCanary)
}
