// Package grant gets a move the exception under which two namespaces may hold its routes, and ends it again.
package grant

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/internal/shared/refusal"
	"example.com/handover/policy"
)

// leastLeft is how much of a grant is enough to create a route under it.
const leastLeft = 2 * time.Second

// need is the narrowest exception under which a namespace may take some routes.
type need struct {
	namespace string
	terms     exception.Terms
	span      time.Duration
	exact     bool
}

func needOf(s *stage.State, d stage.Direction, routes []policy.Route) need {
	from, to := s.Ends(d)
	span := max(time.Hour, 2*time.Duration(s.Timeout+s.Soak)).Round(time.Minute)
	n := need{namespace: to, span: min(span, s.LongestException-s.LongestException/20)} // The webhook's clock may be behind.
	n.terms = exception.Terms{Expires: s.Now.Add(n.span), Peers: []string{from}, Reason: exception.MoveReason + s.Journal.ID() + " to " + s.Journal.To}
	if d == stage.Backward {
		n.terms.Reason += ", rollback"
	}
	if s.Reason != "" {
		n.terms.Reason += ": " + s.HideSecrets(s.Reason)
	}
	for _, route := range routes {
		n.terms.Hosts = append(n.terms.Hosts, route.Host)
	}
	// The list of hosts cannot name the rules that have none.
	if n.terms.Hosts = slices.Compact(slices.Sorted(slices.Values(n.terms.Hosts))); slices.Contains(n.terms.Hosts, "") {
		n.terms.Hosts = nil
	}
	n.terms.Paths, n.exact = exception.PathsOf(routes)
	return n
}

// command changes the reason, so that no move takes an approver's exception for its own and ends it.
func (n need) command() string {
	n.terms.Reason = strings.TrimPrefix(n.terms.Reason, "handover ")
	return n.terms.GrantCommand(n.namespace, n.span)
}

// Command is how an approver grants what Hold would.
func Command(s *stage.State, d stage.Direction, routes []policy.Route) string {
	return needOf(s, d, routes).command()
}

// Hold uses the exception of the namespace that takes the routes, or adds a grant for those routes alone.
func Hold(s *stage.State, d stage.Direction, routes []policy.Route) stage.Edit {
	from, to := s.Ends(d)
	edit := stage.Edit{
		ByHand: Command(s, d, routes),
		Live:   func(ctx context.Context, r *stage.Runner) error { return hold(ctx, r, d, routes, false) },
		Try:    func(ctx context.Context, r *stage.Runner) error { return hold(ctx, r, d, routes, true) },
	}
	if s.Journal.Exported {
		return edit.Saying("have an approver grant namespace %s an exception for these routes and namespace %s", to, from).Undoing("it ends by itself")
	}
	return edit.Saying("use the exception on namespace %s, or grant one for these routes and namespace %s", to, from).Undoing("end it, if granted here")
}

// CameFromOld reports whether a new Service names the old one as its origin. A rollback grants nothing on the
// journal's word alone.
func CameFromOld(s *stage.State, name string) bool {
	service := s.Service(s.Journal.To, name)
	if service == nil {
		return false
	}
	origin, _ := mark.MovedFrom(service)
	return origin == policy.Ref{Namespace: s.Journal.From, Name: name}
}

// Renew is Hold for work that adds no route, and so can go on without an exception.
func Renew(routes []policy.Route) stage.Edit {
	return stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
		if err := hold(ctx, r, stage.Onward, routes, false); err != nil {
			r.Notef("Going on without an exception, since this step only ends the overlap: %v", err)
		}
		return nil
	}}
}

func hold(ctx context.Context, r *stage.Runner, d stage.Direction, routes []policy.Route, dryRun bool) error {
	s, c := r.Look(ctx), r.Client
	n := needOf(s, d, routes)
	if dryRun {
		c = client.NewDryRunClient(c)
	}
	var covered, added bool
	err := r.Retry(ctx, func() error {
		return editGrants(ctx, c, n.namespace, r.Now(), func(namespace *corev1.Namespace, grants []exception.Terms) []exception.Terms {
			enough := n.terms
			enough.Expires = r.Now().Add(leastLeft)
			covered = exception.Covered(grants, enough)
			grants = leaveMerged(namespace, grants, s.Journal.ID(), r.Now())
			// Another move's grant will not do, since that move ends it.
			added = !slices.ContainsFunc(grants, func(grant exception.Terms) bool {
				return grant.Covers(enough) && !grant.Merged() && (grant.Move() == "" || grant.Move() == s.Journal.ID())
			})
			if added {
				return exception.With(grants, n.terms, r.Now())
			}
			return grants
		})
	})
	switch {
	case err == nil && added && !dryRun:
		r.Notef("Granted an exception on namespace %s until %s, for overlaps with %s.", n.namespace, n.terms.Expires.Format(time.RFC3339), n.terms.Peers[0])
		if !n.exact {
			r.Notef("The routes are too many to list, so the exception covers whole hosts.")
		}
		return nil
	case err == nil, covered && apierrors.IsForbidden(err):
		return nil
	case apierrors.IsForbidden(err):
		return refused(ctx, r, n, err)
	}
	return fmt.Errorf("granting an exception on namespace %s: %w", n.namespace, err)
}

func editGrants(ctx context.Context, c client.Client, name string, now time.Time, change func(*corev1.Namespace, []exception.Terms) []exception.Terms) error {
	_, err := exception.Edit(ctx, c, name, func(namespace *corev1.Namespace) {
		exception.EditGrants(namespace, now, func(grants []exception.Terms) []exception.Terms { return change(namespace, grants) })
	})
	return err
}

// refused is no error where nothing would ask for the exception.
func refused(ctx context.Context, r *stage.Runner, n need, cause error) error {
	if exception.LacksTicket(cause) {
		return fmt.Errorf("namespace %s needs an exception, and its reason was refused: %w\nRun this command again with: --reason TICKET", n.namespace, cause)
	}
	if webhook, err := kube.FindWebhook(ctx, r.Client); err != nil || webhook == kube.WebhookAbsent && refusal.Denials(cause) == nil {
		return err
	}
	return fmt.Errorf("namespace %s needs an exception, and granting it was refused: %w\nAsk an approver to run: %s", n.namespace, cause, n.command())
}

// Release ends the move's own grants on a namespace. Those of people and of other moves stay.
func Release(namespace string) stage.Edit {
	return stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
		id := r.Journal.ID()
		err := r.Retry(ctx, func() error {
			return editGrants(ctx, r.Client, namespace, r.Now(), func(stored *corev1.Namespace, grants []exception.Terms) []exception.Terms {
				return slices.DeleteFunc(leaveMerged(stored, grants, id, r.Now()), func(grant exception.Terms) bool { return grant.Move() == id })
			})
		})
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			return nil // It ends by itself.
		}
		return err
	}}
}
