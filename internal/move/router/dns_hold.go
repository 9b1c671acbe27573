package router

import (
	"context"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/lookup"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// external-dns passes over an object that names another controller. Its prefix changed in 0.22.
var externalDNSAnnotations = []string{"external-dns.alpha.kubernetes.io/controller", "external-dns.kubernetes.io/controller"}

const externalDNSOff = "handover"

// resumeExternalDNS takes back the annotation that the hold asks the user for.
func resumeExternalDNS(object metav1.Object) {
	for _, key := range externalDNSAnnotations {
		if object.GetAnnotations()[key] == externalDNSOff {
			delete(object.GetAnnotations(), key)
		}
	}
}

// movingAddresses returns the pairs in which each Ingress has a load balancer of its own, which goes when it does.
func movingAddresses(s *stage.State, d stage.Direction) []pair {
	return slices.DeleteFunc(pairsOf(s, d), func(p pair) bool {
		giving, taking := addressesOf(p.giving), addressesOf(p.taking)
		return len(giving) == 0 || len(taking) == 0 || shareAny(giving, taking)
	})
}

func shareAny(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

// probesByAddress sends the probes of a host to the new Ingress's own address.
func probesByAddress(s *stage.State) (gates []gate.Gate) {
	for _, p := range movingAddresses(s, stage.Onward) {
		gates = append(gates, s.NewSideProbes(stage.Overlap, gate.Via{Address: addressesOf(p.taking)[0]}, func(probe gate.Probe) bool {
			parsed, err := gate.ParseURL(probe.URL)
			if err != nil {
				return false
			}
			host := strings.ToLower(parsed.Hostname())
			return shareAny(p.entry.Hosts, []string{host, workload.WildcardOver(host), ""})
		})...)
	}
	return gates
}

// resolve remembers the longest TTL seen.
func resolve(ctx context.Context, r *stage.Runner, p pair, host string) (lookup.Answer, error) {
	answer, err := lookup.Host(ctx, r.DNSServer, host)
	changeEntry(r.Journal, p.entry.Name, func(entry *journal.Ingress) { entry.TTL = max(entry.TTL, answer.TTL) })
	return answer, err
}

// noteTTLs learns how long the records are cached before anyone changes them.
func noteTTLs(ctx context.Context, r *stage.Runner) error {
	s := r.Look(ctx)
	for _, p := range movingAddresses(s, stage.Onward) {
		for _, host := range p.entry.Hosts {
			if host != "" && !r.SkipDNSHold {
				_, _ = resolve(ctx, r, p, host) // The hold asks again, and reports what fails.
			}
		}
	}
	return s.View.Err()
}

// wasRepointed reports whether someone has changed a pair's records, or may have, though no step asked for it.
func wasRepointed(ctx context.Context, r *stage.Runner, p pair) bool {
	giving, givingErr := lookup.Expand(ctx, r.DNSServer, addressesOf(p.giving))
	return slices.ContainsFunc(p.entry.Hosts, func(host string) bool {
		if host == "" {
			return false
		}
		answer, err := resolve(ctx, r, p, host)
		return givingErr != nil || err != nil || shareAny(answer.Targets, giving)
	})
}

// awaitRepointing keeps each Ingress that gives up routes until no resolver can still be giving its address.
func awaitRepointing(d stage.Direction, onlyIfRepointed bool) stage.Procedure {
	return func(ctx context.Context, r *stage.Runner) error {
		s := r.Look(ctx)
		pairs := slices.DeleteFunc(movingAddresses(s, d), func(p pair) bool { return r.SkipDNSHold || onlyIfRepointed && !wasRepointed(ctx, r, p) })
		if err := s.View.Err(); err != nil {
			return err
		}
		var longest uint32
		var all []stage.Repointing
		for _, p := range pairs {
			if err := askToRepoint(s, r, p); err != nil {
				return err
			}
			longest, all = max(longest, p.entry.TTL), append(all, stage.Repointing{Hosts: p.entry.Hosts, Giving: addressesOf(p.giving), Taking: addressesOf(p.taking)})
		}
		return r.HoldForDNS(ctx, longest, " (behind a CDN, use --skip-dns-hold)", all...)
	}
}

func askToRepoint(s *stage.State, r *stage.Runner, p pair) error {
	address := strings.Join(addressesOf(p.taking), ", ")
	if slices.Contains(p.entry.Hosts, "") {
		return fmt.Errorf("%s has its own address, %s, and a rule without a host, so DNS cannot show that callers have left the other. Once they have, add --skip-dns-hold", p.takingKey, address)
	}
	r.Notef("%s has its own address. Point %s at %s. %s", p.takingKey, strings.Join(p.entry.Hosts, ", "), address, externalDNSAdvice(s, p.giving))
	return nil
}

func externalDNSAdvice(s *stage.State, giving *networkingv1.Ingress) string {
	if _, rest := split(s, giving); workload.HasRoutes(&rest) {
		return fmt.Sprintf("If external-dns keeps the record, exclude these hosts from it and set them by hand. Do not hide %s from it: its other hosts would lose their records.", view.Name(giving))
	}
	words := []string{"kubectl", "annotate", "ingress", giving.Name, "--namespace", giving.Namespace}
	for _, key := range externalDNSAnnotations {
		words = append(words, key+"="+externalDNSOff)
	}
	return fmt.Sprintf("If external-dns keeps the record, make %s let go of it: %s", view.Name(giving), text.Command(words...))
}
