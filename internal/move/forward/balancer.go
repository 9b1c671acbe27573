package forward

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/text"
)

// AwaitBalancers waits for the copy of each load balancer. The old one keeps working through the bridge, so its
// callers can be sent over at any time before cleanup.
func AwaitBalancers(s *stage.State) (w stage.Work) {
	var balanced, onNodes []string
	for _, old := range s.Selecting(stage.Onward) {
		copied := s.Service(s.Journal.To, old.Name)
		if copied == nil || !s.Owns(copied) || !isWayIn(old) || s.Journal.Forward == Alias {
			continue
		}
		if balanced = append(balanced, old.Name); old.Spec.Type != corev1.ServiceTypeLoadBalancer {
			onNodes = append(onNodes, old.Name)
		} else if len(balancerAddresses(old)) > 0 && copied.Spec.Type == old.Spec.Type {
			w.Done.Await(hasBalancer(copied.Namespace, copied.Name))
		}
	}
	if len(balanced) > 0 {
		w.Notef("%s keeps its outside address, and its copy gets another. Send the callers there before cleanup --remove-alias.", eachOf(s, balanced))
	}
	if len(onNodes) > 0 {
		w.Notef("The node ports of %s stay taken until then, so manifests that fix them cannot be applied in namespace %s.", text.Some(onNodes), s.Journal.To)
	}
	return w
}

func eachOf(s *stage.State, services []string) string {
	if len(services) == 1 {
		return stage.ServiceKey(s.Journal.From, services[0]).String()
	}
	return "Each of the Services " + text.Some(services)
}

func hasBalancer(namespace, name string) stage.Fact {
	return func(s *stage.State) string {
		if service := s.Service(namespace, name); service == nil || len(balancerAddresses(service)) == 0 {
			return stage.ServiceKey(namespace, name).String() + " to get its load balancer's address"
		}
		return ""
	}
}

func balancerAddresses(service *corev1.Service) (addresses []string) {
	for _, point := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, cmp.Or(point.Hostname, point.IP))
	}
	return addresses
}

// publishedHosts returns the names under which external-dns publishes a Service.
func publishedHosts(service *corev1.Service) []string {
	hosts := cmp.Or(service.Annotations["external-dns.kubernetes.io/hostname"], service.Annotations["external-dns.alpha.kubernetes.io/hostname"])
	return strings.FieldsFunc(hosts, func(r rune) bool { return r == ',' || r == ' ' })
}

// releaseWayIn comes before a Service loses its outside address. Only DNS can show that callers have left it.
func releaseWayIn(s *stage.State, w *stage.Work, giving, taking *corev1.Service, loss string) {
	if !isWayIn(giving) {
		return
	}
	advice, hosts := "Give the other side such an address, and send its callers there.", publishedHosts(giving)
	if taking != nil && isWayIn(taking) {
		advice = fmt.Sprintf("Send its callers to that of %s.", view.Name(taking))
		if len(hosts) > 0 && len(balancerAddresses(taking)) > 0 && !slices.Contains(s.Accept, AcceptExternalAddress) {
			w.Edit(stage.Edit{}.Saying("first wait until DNS gives %s for %s, and for the TTL", balancerAddresses(taking)[0], strings.Join(hosts, ", ")))
			w.Ready.Holds = append(w.Ready.Holds, func(ctx context.Context, r *stage.Runner) error {
				return r.HoldForDNS(ctx, 0, "", stage.Repointing{Hosts: hosts, Giving: balancerAddresses(giving), Taking: balancerAddresses(taking)})
			})
			return
		}
	}
	w.ObstructUnless(s, AcceptExternalAddress, "%s holds an address for callers outside the cluster, %s. %s", view.Name(giving), loss, advice)
}
