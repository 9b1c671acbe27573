package copies

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Withdraw ends a rollback. It deletes what the move created, apart from what someone has changed or come to use.
func (routes Routes) Withdraw(s *stage.State) stage.Work {
	j, w := s.Journal, releaseAutoscalers(s)
	changed := ChangedCopies(s)
	stays := func(object *view.Object) bool {
		if s.Owns(object) && changed(object) {
			w.Notef("%s stays: it has been changed since it was copied.", view.Name(object))
		}
		return !s.Owns(object) || changed(object)
	}
	uncalled := withdrawServices(s, &w, stays)
	called := len(uncalled) < len(j.Members)

	var leaving, running []*view.Object
	for _, object := range existing(s, j.To, copied(j, workload.Workload)) {
		user := selectedByOther(s, object, uncalled)
		switch hold, _ := workload.HoldOn(object); {
		case !s.Owns(object):
			running = append(running, object)
			if hold.By == s.Journal.ID() && len(routes(s, j.To, j.Services()...)) == 0 {
				park(&w, object)
				w.Edit(stage.ChangeAt(view.KeyOf(object), workload.Release).Saying("scale %s back", view.Name(object)).Disowned())
			}
		case user != nil:
			running = append(running, object)
			w.Notef("%s keeps running: %s selects its pods.", view.Name(object), view.Name(user))
		case called || changed(object):
			park(&w, object)
			w.Edit(stop(object).Disowned())
		default:
			leaving = append(leaving, object)
		}
	}
	if called {
		noteOpenConnections(s, &w, sideBySide(s, running))
	} else {
		others := slices.DeleteFunc(existing(s, j.To, copied(j, workload.Configuration, workload.Companion)), stays)
		// Every plan previews this, and so does a rollback before it turns the traffic. Neither waits for a search of the cluster.
		deleteUnused(s, &w, !s.IsPreview, slices.Concat(leaving, others))
	}
	w.Edit(returnFields(s)...)
	return w
}

// withdrawServices returns the members whose new Service has no callers.
func withdrawServices(s *stage.State, w *stage.Work, stays func(*view.Object) bool) sets.Set[string] {
	j, uncalled := s.Journal, sets.New[string]()
	for _, member := range j.Members {
		service := s.Service(j.To, member.Name)
		if service != nil && (workload.Forwards(service) || stage.ServesItself(j.To, member.Name)(s) == "") {
			w.Ready.Await(stage.ServesItself(j.From, member.Name))
		}
		if member.NewAddressInUse {
			continue
		}
		if uncalled.Insert(member.Name); service != nil && !stays(s.View.Get(view.KeyOf(service))) {
			w.Edit(Deletion(view.KeyOf(service)))
		}
	}
	return uncalled
}

// ChangedCopies tells the copies that hold someone's change, which would be lost with them.
func ChangedCopies(s *stage.State) func(*view.Object) bool {
	v := s.View.IgnoringRefusals()
	old := sync.OnceValue(func() *workload.Set { return oldSideIn(s, v) })
	return func(stored *view.Object) bool {
		p, _ := pairOf(s, v, old(), workload.RefOf(stored))
		return p.Compare(s.Journal).CopyIsOwn()
	}
}

// deleteUnused deletes the workloads among the objects, and those of the others that nothing else uses.
func deleteUnused(s *stage.State, w *stage.Work, everywhere bool, objects []*view.Object) {
	var leaving []workload.Ref
	var others []*view.Object
	for _, object := range objects {
		if ref := workload.RefOf(object); ref.Plays(workload.Workload) {
			leaving = append(leaving, ref)
			w.Edit(Deletion(view.KeyOf(object)))
		} else {
			others = append(others, object)
		}
	}
	others, gaps := unused(s, w, others, leaving, everywhere)
	if len(gaps) > 0 && !slices.Contains(s.Accept, AcceptUnseen) && slices.ContainsFunc(others, isConfiguration) {
		others = slices.DeleteFunc(others, isConfiguration)
		w.Notef("The copied configuration stays, since it may be in use: %s. To delete it anyway: %s --accept %s", CouldNot(gaps), s.Journal.Command("cleanup"), AcceptUnseen)
	}
	for _, object := range slices.Backward(others) {
		w.Edit(Deletion(view.KeyOf(object)))
	}
}

// returnFields hands what a rollback has restored back to its pipeline.
func returnFields(s *stage.State) (edits []stage.Edit) {
	refs := replaced(s.Journal, workload.Workload)
	for _, name := range s.Journal.Services() {
		refs = append(refs, workload.Ref{Kind: workload.KindService, Name: name})
	}
	for _, ref := range refs {
		edits = append(edits, stage.ChangeAt(ref.In(s.Journal.From), func(*view.Object) {}).Disowned())
	}
	return edits
}

// noteOpenConnections names the way off pods that a rollback leaves running. No Service can move a connection.
func noteOpenConnections(s *stage.State, w *stage.Work, running []*view.Object) {
	if len(running) == 0 {
		return
	}
	const stay = "Connections that are open to the new pods stay there until those end"
	if slices.ContainsFunc(running, func(object *view.Object) bool { return storage.GoesWithPods(s.View.Aside(), object) }) {
		w.Notef(stay + ". Data would end with them.")
		return
	}
	restart := []string{"kubectl", "rollout", "restart", "--namespace", running[0].GetNamespace()}
	for _, object := range running {
		restart = append(restart, strings.ToLower(object.GetKind())+"/"+object.GetName())
	}
	w.Notef(stay+": %s", text.Command(restart...))
}
