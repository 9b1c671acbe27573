package helmrelease

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/text"
)

// Helm sees only the records that it owns.
const labelOwner, ownerHelm, ownerHandover = "owner", "helm", "handover"

// history is a release's Secrets, the latest first.
type history []*view.Object

func historyOf(v *view.View, storage, name string, owners ...string) (h history) {
	h = slices.DeleteFunc(v.List(view.KindOf[*corev1.Secret](), storage, labels.Set{"name": name}), func(secret *view.Object) bool {
		return !IsRecord(secret) || !slices.Contains(owners, secret.GetLabels()[labelOwner])
	})
	slices.SortFunc(h, func(a, b *view.Object) int { return revisionOf(b) - revisionOf(a) })
	return h
}

// oldHistory returns the old side's records, apart from those of a namesake that Flux has released elsewhere.
func oldHistory(s *stage.State, release journal.Release, owners ...string) history {
	return slices.DeleteFunc(historyOf(copies.Readable(s), release.Storage, release.Name, owners...), func(secret *view.Object) bool {
		return release.Storage != s.Journal.From && read(secret).Namespace != s.Journal.From
	})
}

func newHistory(s *stage.State, release journal.Release) history {
	return historyOf(copies.Readable(s), s.Journal.To, release.Name, ownerHelm)
}

func revisionOf(secret *view.Object) int {
	revision, _ := strconv.Atoi(secret.GetLabels()["version"]) // Helm writes a number.
	return revision
}

func statusOf(secret *view.Object) string { return secret.GetLabels()["status"] }

// inForce returns the last revision that was deployed, after those that have been tried since. It passes over a
// vacant one, and is empty if there is none.
func (h history) inForce() (found history) {
	for _, secret := range h {
		if read(secret).isVacant() {
			continue
		}
		if found = append(found, secret); statusOf(secret) == "deployed" {
			return found
		} else if hasEnded(secret) {
			return nil
		}
	}
	if len(found) > 0 && statusOf(found[0]) != "superseded" { // Its install has failed, or was cut off.
		return found[:1]
	}
	return nil
}

// deployed is the last of inForce, or nil.
func (h history) deployed() *view.Object {
	if found := h.inForce(); len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}

// isUsed reports whether Helm has written the latest revision, and that is not vacant.
func (h history) isUsed() bool {
	return len(h) > 0 && !hasEnded(h[0]) && h[0].GetAnnotations()[journal.AnnotationCreatedBy] == "" && !read(h[0]).isVacant()
}

// listed is an entry with the name of its object.
type listed struct {
	entry
	key view.Key
	// isTried is set if only an upgrade that failed has it.
	isTried bool
}

// listing returns what the release may have installed. A failed upgrade leaves objects too.
func (h history) listing(v *view.View, namespace string) (all []listed) {
	seen := sets.New(view.Key{})
	inForce := h.inForce()
	for i, secret := range slices.Backward(inForce) {
		for _, e := range read(secret).entries {
			if key := e.keyIn(v, namespace); !seen.Has(key) {
				all, seen = append(all, listed{e, key, i < len(inForce)-1}), seen.Insert(key)
			}
		}
	}
	return all
}

// requireAtRest keeps a move from racing Helm, or from acting on a record that it cannot read.
func (h history) requireAtRest(w *stage.Work) {
	if len(h) == 0 {
		return
	}
	if err := read(h[0]).err; err != nil {
		w.Obstruct("%v.", err)
	} else if strings.HasPrefix(statusOf(h[0]), "pending-") {
		name, fix := h[0].GetLabels()["name"], []string{"kubectl", "delete", "secret", h[0].GetName()}
		if len(h) == 1 { // It is the only record of the values.
			fix = []string{"helm", "rollback", name, strconv.Itoa(revisionOf(h[0]))}
		}
		w.Obstruct("Helm is at work on release %s, which is %s. Let it end. If it was cut off, run: %s", name, statusOf(h[0]),
			text.Command(append(fix, "--namespace", h[0].GetNamespace())...))
	}
}

// hasEnded holds too for an uninstall that has failed, as it does on a Service that a bridge leads to.
func hasEnded(secret *view.Object) bool { return strings.HasPrefix(statusOf(secret), "uninstall") }

// rewrite changes a record in place.
func rewrite(secret *view.Object, change func(record) record) stage.Edit {
	before := read(secret)
	after := before
	if before.err == nil {
		after = change(before)
	}
	return stage.ChangeAt(view.KeyOf(secret), func(stored *view.Object) {
		if after.Manifest != before.Manifest {
			after.storeIn(stored)
		}
	})
}

// each plans for every release of the move.
func each(s *stage.State, plan func(*stage.State, *stage.Work, journal.Release)) (w stage.Work) {
	for _, release := range s.Journal.Releases {
		plan(s, &w, release)
	}
	return w
}

// note changes a release's part of the journal.
func note(w *stage.Work, release journal.Release, change func(*journal.Release)) {
	w.Record(func(j *journal.Journal) { change(j.ReleaseNamed(release.Name)) })
}
