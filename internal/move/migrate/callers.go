package migrate

import (
	"context"
	"maps"
	"slices"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/forward"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// lookForCallers finds, in a rollback, those who have taken up a new Service's name before the move forwarded to
// it, such as a workload that has moved since. That Service is then kept, and leads to the old pods.
func lookForCallers(s *stage.State) (w stage.Work) {
	j := s.Journal
	query := consumers.Query{NewNamespace: j.From, ClusterDomain: j.ClusterDomain, Secrets: true, Ignore: carriedInto(j, j.To)}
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
		w.Edit(stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
			for _, found := range consumers.Find(r.Look(ctx).View, query) {
				if member := r.Journal.Member(found.Service); !member.NewAddressInUse {
					r.Notef("%s is kept: %s in namespace %s names it.", stage.ServiceKey(j.To, found.Service), found.Object, found.Place())
					member.NewAddressInUse = true
				}
			}
			return nil
		}})
	}
	return w
}

// What --accept takes in a cleanup.
const (
	acceptConsumers = "consumers"
	acceptUnseen    = "unseen"
)

// requireNoCallers keeps a Service that forwards while anything names it, or might.
func (m *Mover) requireNoCallers(s *stage.State) (w stage.Work) {
	j, d, v := s.Journal, idleSide(s.Journal), s.View.Aside()
	from, to := s.Ends(d)
	query := consumers.Query{
		Services: forward.Kept(s, d), NewNamespace: to, ClusterDomain: j.ClusterDomain, Addresses: map[string][]string{},
		Ignore: carriedInto(j, from), Secrets: true, Peers: m.Connect.Peers(m.PeerContexts),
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
		w.ObstructUnless(s, acceptConsumers, "%s still has %s, such as %s in namespace %s. List them with: %s\n",
			stage.ServiceKey(from, name), text.Count(len(found[name]), "consumer"), found[name][0].Object, found[name][0].Place(), command(name))
	}
	if first, gaps := query.Services[0], v.Gaps(); len(gaps) > 0 {
		w.ObstructUnless(s, acceptUnseen, "%s may still have consumers: could not %s. See: %s\n", view.Name(first), gaps[0], command(first.Name))
	}
	return w
}

// carriedInto names, as Kind/name, what the move has carried into a namespace. None of that is a caller.
func carriedInto(j *journal.Journal, namespace string) (names []string) {
	for _, entry := range j.Carried {
		if entry.Namespace == namespace {
			names = append(names, entry.Kind+"/"+entry.Name)
		}
	}
	return names
}
