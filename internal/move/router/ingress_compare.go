package router

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/policy"
)

// holdsAll reports whether holder sends every route of wanted to the same Service.
func holdsAll(holder, wanted *networkingv1.Ingress) bool {
	held := map[policy.Place][]policy.Route{}
	for _, route := range policy.NewIngress(holder).Routes {
		held[route.Place()] = append(held[route.Place()], route)
	}
	return !slices.ContainsFunc(policy.NewIngress(wanted).Routes, func(route policy.Route) bool {
		return !slices.ContainsFunc(held[route.Place()], func(other policy.Route) bool {
			return other.Backend == route.Backend && (route.Class == "" || other.Class == route.Class)
		})
	})
}

// settingsOf leaves out the annotations that the move itself sets or asks for, and the names that no two Ingresses share.
func settingsOf(ingress *networkingv1.Ingress) map[string]string {
	plain := &networkingv1.Ingress{}
	plain.Annotations = maps.Clone(ingress.Annotations)
	endStandby(plain)
	plain.Annotations = workload.Settings(plain)
	controller.Unpin(plain.Annotations)
	resumeExternalDNS(plain)
	workload.Unannotate(plain, canaryAnnotations...)
	return plain.Annotations
}

// compared returns the move's part of an Ingress, or nil if it has none.
func compared(s *stage.State, ingress *networkingv1.Ingress) *view.Object {
	if !routesHere(s, ingress) {
		return nil
	}
	part := &networkingv1.Ingress{ObjectMeta: workload.CleanMeta(ingress, ingress.Namespace)}
	part.Spec, _ = split(s, ingress)
	part.Annotations = settingsOf(ingress)
	return view.Unstructured(part)
}

// withGivenUp returns an old Ingress with the routes that the move has taken from it, or nil.
func withGivenUp(s *stage.State, entry journal.Ingress) *networkingv1.Ingress {
	old := ingressIn(s, s.Journal.From, entry.Name)
	if !routesHere(s, old) || entry.Original == nil {
		return cmp.Or(entry.Original, old)
	}
	earlier, _ := split(s, entry.Original)
	old = old.DeepCopy()
	workload.JoinRoutes(&old.Spec, &earlier)
	return old
}

func comparedID(entry journal.Ingress) string { return workload.KindIngress + "/" + entry.Name }

func comparedPair(s *stage.State, entry journal.Ingress) copies.Pair {
	j := s.Journal
	p := copies.Pair{
		ID: comparedID(entry), From: view.KeyFor[*networkingv1.Ingress](j.From, entry.Name),
		To: view.KeyFor[*networkingv1.Ingress](j.To, entry.NewName), Stored: compared(s, ingressIn(s, j.To, entry.NewName)),
	}
	if old := withGivenUp(s, entry); old != nil {
		p.Wanted = compared(s, workload.CopyRoutes(old, j.Services(), j.To))
	}
	return p
}

// write adds an edit of the copy to the work.
func write(s *stage.State, w *stage.Work, p copies.Pair, edit stage.Edit) {
	p.Write(w, edit, func(stored *view.Object) *view.Object { return compared(s, view.As[*networkingv1.Ingress](stored)) })
}

// unfit says why stored would not treat wanted's requests as wanted does, or returns "".
func unfit(s *stage.State, stored, wanted *networkingv1.Ingress) string {
	if class := workload.ClassOf(wanted); class != "" && workload.ClassOf(stored) != class {
		return "has another class than " + class
	}
	if problem := routeDifference(s, stored, wanted); problem != "" {
		return problem
	}
	for _, tls := range wanted.Spec.TLS {
		for _, host := range securedHosts(tls, &wanted.Spec) {
			if !slices.ContainsFunc(stored.Spec.TLS, func(other networkingv1.IngressTLS) bool { return secures(other, host) }) {
				return "has no TLS for " + host
			}
		}
	}
	have, need := settingsOf(stored), settingsOf(wanted)
	keys := slices.DeleteFunc(sets.List(sets.KeySet(have).Union(sets.KeySet(need))), func(key string) bool {
		return have[key] == need[key] || key == networkingv1beta1.AnnotationIngressClass
	})
	if len(keys) > 0 {
		return "differs in the annotations " + strings.Join(keys, ", ")
	}
	return ""
}

func routeDifference(s *stage.State, stored, wanted *networkingv1.Ingress) string {
	if fallback := wanted.Spec.DefaultBackend; fallback != nil && !sameBackend(s, stored.Spec.DefaultBackend, fallback) {
		return "has another default backend"
	}
	for _, rule := range wanted.Spec.Rules {
		for _, path := range controller.PathsOf(rule) {
			if held := workload.PathIn(&stored.Spec, rule.Host, path); held == nil {
				return fmt.Sprintf("lacks %s%s (%s)", rule.Host, path.Path, ptr.Deref(path.PathType, ""))
			} else if !sameBackend(s, &held.Backend, &path.Backend) {
				return fmt.Sprintf("sends %s%s to another Service or port", rule.Host, path.Path)
			}
		}
	}
	return ""
}

// sameBackend allows one to name a port and the other to give its number.
func sameBackend(s *stage.State, a, b *networkingv1.IngressBackend) bool {
	if a == nil || a.Service == nil || b.Service == nil || a.Service.Name != b.Service.Name {
		return equality.Semantic.DeepEqual(a, b)
	}
	return a.Service.Port == b.Service.Port || portNumber(s, a.Service) == portNumber(s, b.Service) && portNumber(s, a.Service) != 0
}

func portNumber(s *stage.State, backend *networkingv1.IngressServiceBackend) int32 {
	for _, namespace := range []string{s.Journal.From, s.Journal.To} {
		service := s.Service(namespace, backend.Name)
		if service == nil || backend.Port.Name == "" {
			continue
		}
		if at := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Name == backend.Port.Name }); at >= 0 {
			return service.Spec.Ports[at].Port
		}
	}
	return backend.Port.Number
}

// securedHosts returns the hosts of spec's rules that a TLS entry is for.
func securedHosts(tls networkingv1.IngressTLS, spec *networkingv1.IngressSpec) (hosts []string) {
	for _, rule := range spec.Rules {
		if rule.Host != "" && secures(tls, rule.Host) {
			hosts = append(hosts, rule.Host)
		}
	}
	if len(hosts) == 0 && len(tls.Hosts) == 0 {
		return []string{"any host"}
	}
	if len(hosts) == 0 {
		return tls.Hosts
	}
	return hosts
}

func secures(tls networkingv1.IngressTLS, host string) bool {
	return len(tls.Hosts) == 0 || slices.Contains(tls.Hosts, host) || slices.Contains(tls.Hosts, workload.WildcardOver(host))
}
