package helmrelease

import (
	"slices"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
)

// Restore ends a rollback: it gives the old side its releases again.
func Restore(s *stage.State) stage.Work { return each(s, restore) }

func restore(s *stage.State, w *stage.Work, release journal.Release) {
	j := s.Journal
	if manageRoutes(s, w, release); !release.Whole {
		return
	}
	narrowRights(s, w, release)
	var inside, outside []view.Key
	for _, object := range marked(s, release, j.To) {
		if key := view.KeyOf(object); !isOutside(j, key) {
			inside = append(inside, key)
		} else if object.GetAnnotations()[annotationHandedBy] == j.ID() {
			outside = append(outside, key)
		}
	}
	if release.Vacated {
		unhide(s, w, release)
	} else { // Releases up to 0.1.0 had Helm keep them instead.
		w.Edit(editEntries(s, release, outside, giveBack)...)
	}
	for _, key := range inside {
		w.Edit(giveTo(key, j.From))
	}
	for _, key := range outside {
		w.Edit(giveTo(key, j.From).Saying("give %s back to release %s in namespace %s", key, release.Name, j.From))
	}
}

// manageRoutes is for those that the rollback has made again. It is often urgent, and does without what it cannot read.
func manageRoutes(s *stage.State, w *stage.Work, release journal.Release) {
	s = s.Aside()
	from, h := s.Journal.From, oldHistory(s, release, ownerHelm, ownerHandover)
	for _, l := range h.listing(s.View, from) {
		if l.key.Namespace != from || !isRoute(l.key) {
			continue
		}
		if route, m := s.View.Get(l.key), managerOf(s, release, read(h.deployed())); route != nil && !slices.Contains(managersOf(route), m) {
			w.Edit(manageFields(s, l, m)...)
		}
	}
}

func unhide(s *stage.State, w *stage.Work, release journal.Release) {
	from, h := s.Journal.From, oldHistory(s, release, ownerHelm, ownerHandover)
	for _, secret := range slices.Backward(h) {
		edit := handTo(secret, ownerHelm)
		if read(secret).isVacant() {
			edit = inTurn(stage.Delete(view.KeyOf(secret)))
		}
		w.Edit(edit.Saying("restore release %s in %s", release.Name, from))
	}
}
