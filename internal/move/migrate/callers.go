package migrate

import (
	"context"
	"maps"
	"slices"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/forward"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// lookForCallers finds, in a rollback, those who have taken up a new Service's name before the move forwarded to
// it, such as a workload that has moved since. That Service is then kept, and leads to the old pods.
func lookForCallers(s *stage.State) (w stage.Work) {
	j := s.Journal
	query := consumers.Query{NewNamespace: j.From, ClusterDomain: j.ClusterDomain, Move: j, Secrets: true, SecretsIfAllowed: true}
	for _, member := range j.Members {
		if service := s.Service(j.To, member.Name); service != nil && s.Owns(service) && !member.NewAddressInUse {
			query.Services = append(query.Services, service)
		}
	}
	for _, copied := range j.Copies {
		if !copied.Adopted {
			query.Ignore = append(query.Ignore, copied.String())
		}
	}
	if len(query.Services) > 0 {
		w.Edit(stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error { return keepCalled(ctx, r, query) }})
	}
	return w
}

// keepCalled records which of the Services have consumers, or might.
func keepCalled(ctx context.Context, r *stage.Runner, query consumers.Query) error {
	v := r.Look(ctx).View
	found, gaps := consumers.ByService(consumers.Find(v, query)), v.Gaps()
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, service := range query.Services {
		switch callers := found[service.Name]; {
		case len(callers) > 0:
			r.Notef("%s is kept: %s names it.", view.Name(service), callers[0].Where())
		case len(gaps) > 0 && !slices.Contains(r.Accept, copies.AcceptUnseen):
			r.Notef("The new Services are kept, since they may have consumers: %s. To delete them anyway: %s --remove-alias --accept %s",
				copies.CouldNot(gaps), r.Journal.Command("cleanup"), copies.AcceptUnseen)
		default:
			continue
		}
		r.Journal.Member(service.Name).NewAddressInUse = true
	}
	return nil
}

// requireNoCallers keeps a Service that forwards while anything names it, or might.
func (m *Mover) requireNoCallers(s *stage.State) (w stage.Work) {
	j, d := s.Journal, idleSide(s.Journal)
	repointed := s.Aside()
	repointed.Simulate(forward.RepointAliases(repointed, d))
	v := repointed.View.Aside()
	from, to := s.Ends(d)
	query := consumers.Query{
		Services: forward.Kept(s, d), NewNamespace: to, ClusterDomain: j.ClusterDomain, Addresses: map[string][]string{},
		Move: j, Secrets: true, Peers: m.Connect.Peers(m.PeerContexts),
	}
	if len(query.Services) == 0 {
		return w
	}
	for _, object := range copies.Idle(s, d) {
		query.Ignore = append(query.Ignore, workload.RefOf(object).String())
	}
	for _, member := range j.Members {
		if own := *d.Own(&member); own != nil {
			query.Addresses[member.Name] = own.ClusterIPs
		}
	}
	command := func(service string) string {
		words := []string{"handover", "consumers", service, "--from", from}
		for _, name := range m.PeerContexts {
			words = append(words, "--peer-context", name)
		}
		return text.Command(words...)
	}
	found := consumers.ByService(consumers.Find(v, query))
	for _, name := range slices.Sorted(maps.Keys(found)) {
		w.ObstructUnless(s, forward.AcceptConsumers, "%s still has %s, such as %s. List them with: %s\n",
			stage.ServiceKey(from, name), text.Count(len(found[name]), "consumer"), found[name][0].Where(), command(name))
	}
	if first, gaps := query.Services[0], v.Gaps(); len(gaps) > 0 {
		w.ObstructUnless(s, copies.AcceptUnseen, "%s may still have consumers: %s. See: %s\n", view.Name(first), copies.CouldNot(gaps), command(first.Name))
	}
	return w
}
