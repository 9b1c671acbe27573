package helmrelease

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/workload"
)

// Withdraw begins a rollback: it takes from the target's record what Receive put there.
func Withdraw(s *stage.State) stage.Work { return each(s, withdraw) }

func withdraw(s *stage.State, w *stage.Work, release journal.Release) {
	j := s.Journal
	if len(release.Listed) == 0 {
		return
	}
	there := newHistory(s, release)
	there.requireAtRest(w)
	if len(there) == 0 || there.isUsed() || hasEnded(there[0]) {
		widenRights(s, w, release)
		requireSharedAsBefore(s, w, release)
	}
	isVacated := release.Whole && !release.Joined
	for _, shared := range release.Listed {
		if key := shared.Key(); (key.Namespace == j.To || key.Name == j.To && key.Kind == namespaceKind) && isOwned(s.View.Get(key), release.Name, j.To) {
			w.Edit(giveTo(key, j.From))
		}
	}
	for _, secret := range slices.Backward(there) {
		r := read(secret)
		left := slices.DeleteFunc(slices.Clone(r.entries), func(e entry) bool {
			return slices.Contains(release.Listed, journal.SharedAt(e.keyIn(s.View, j.To))) || isVacated && e.GetKind() == workload.KindClaim
		})
		edit := rewrite(secret, func(r record) record {
			if isVacated {
				return r.vacated(j.From, left)
			} else if len(left) < len(r.entries) {
				r.Manifest = manifestOf(left)
			}
			return r
		})
		if len(left) == 0 && len(there) == 1 && s.Owns(secret) && !r.isVacant() {
			edit = stage.Delete(edit.Key)
		}
		w.Edit(inTurn(edit).Saying("take what has moved out of release %s in %s", release.Name, j.To))
	}
}

// requireSharedAsBefore finds what Helm has done to the shared objects that a rollback cannot put back, such as an
// admission webhook that now trusts only the new pods' certificate.
func requireSharedAsBefore(s *stage.State, w *stage.Work, release journal.Release) {
	j := s.Journal
	for _, shared := range release.Listed {
		key := shared.Key()
		if !isOutside(j, key) || key.Namespace == j.To || key.Kind.Group == rbacv1.GroupName {
			continue
		}
		stored, what := s.View.Get(key), "has been deleted since the move"
		if stored != nil {
			what = ""
			tree.Each("", stored.Object, func(field string, node tree.Node) {
				if field == "service" && node["namespace"] == j.To {
					what = "calls namespace " + j.To + " now"
				}
			})
		}
		if what != "" {
			w.Differs(s, "%s %s. Put it back, or upgrade release %s in %s after the rollback.", key, what, release.Name, j.From)
		}
	}
}
