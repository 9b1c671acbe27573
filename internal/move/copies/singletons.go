package copies

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/ownstate"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/workload"
)

// chooseSingletons finds what must not run twice though its own spec does not say so. That is decided once: a Lease
// changes hands, and empties as the pods stop. with are the custom resources that the move copies.
func chooseSingletons(s *stage.State, with []schema.GroupResource) {
	j, v := s.Journal, s.View.Aside()
	for _, c := range ownstate.Controllers(v, workload.Behind(v, j.From, s.Selecting(stage.Onward), j.Named...)) {
		why := c.Leads(v)
		if at := slices.IndexFunc(with, c.Writes); why == "" && at >= 0 {
			why = "it acts on the " + with[at].Resource + " that --with copies"
		} else if why == "" && c.GetKind() == workload.KindStatefulSet && isWorker(s, c.Object) {
			why = "each of its pods has a name of its own"
		}
		if why != "" {
			j.Singletons = append(j.Singletons, journal.Singleton{Ref: workload.RefOf(c.Object), Why: why})
		}
	}
	slices.SortFunc(j.Singletons, func(a, b journal.Singleton) int { return a.Compare(b.Ref) })
}

// Writers reports which sides may write a controller's state: a singleton's pods, or without one any of the move's.
func Writers(s *stage.State) (oldWrites, newWrites bool) {
	j := s.Journal
	if len(j.Singletons) == 0 {
		return !NewHasWork(s), slices.ContainsFunc(existing(s, j.To, copied(j, workload.Workload)), isRunning)
	}
	for _, singleton := range j.Singletons {
		started := isRunning(s.View.Get(singleton.In(j.To)))
		oldWrites, newWrites = oldWrites || !started && s.View.Get(singleton.In(j.From)) != nil, newWrites || started
	}
	return oldWrites || !NewHasWork(s), newWrites
}
