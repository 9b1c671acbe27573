package copies

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Pair is an original and its copy, of any kind, made or adopted. Every verb compares the two through it.
type Pair struct {
	// ID finds the pair's base in the journal.
	ID string
	// From and To name the original and the copy.
	From, To view.Key
	// Wanted is the original as it belongs in the new namespace, and Stored the copy. Each is nil if there is none.
	Wanted, Stored *view.Object

	// original is as the server has it. Its run state and a Secret's UID are not in Wanted.
	original *view.Object
	// stoppedByAnother is set for a workload that another move has stopped, as when two Services share its pods.
	stoppedByAnother bool
}

func (p Pair) ref() workload.Ref { return workload.Ref{Kind: p.To.Kind.Kind, Name: p.To.Name} }

// Of returns the pair of an original that is copied as it is.
func (p Pair) Of(original *view.Object) Pair {
	p.original, p.Wanted = original, workload.Written(original, p.To.Namespace)
	return p
}

// Comparison says how a pair stands to its base: what the two were when they last agreed.
type Comparison struct {
	// Difference says where the two differ now. It is "" if they are alike, and nothing has then changed.
	Difference string
	// OriginalChanged and CopyChanged are both set if there is no base, as in a journal that was imported.
	OriginalChanged, CopyChanged bool
	HasBase                      bool
	// originalEdited is set if more has happened to it since the base than being stopped, started or deleted.
	originalEdited bool
	base, now      journal.Base
}

// isApart holds while the two differ because someone has accepted that.
func (c Comparison) isApart() bool { return c.base.Apart && c.Difference != "" }

// CopyIsOwn holds if the copy has something that its original never had.
func (c Comparison) CopyIsOwn() bool { return c.CopyChanged || c.isApart() }

// Digest is a short hash of a value's JSON.
func Digest[T any](value T, salt string) string {
	encoded, _ := json.Marshal(value) // It is part of an API object.
	return fmt.Sprintf("%.6x", sha256.Sum256(append(encoded, salt...)))
}

// contentOf takes being stopped for a value like any other. A workload that the move has stopped counts as running.
func contentOf(object *view.Object, stopped bool) (content tree.Node) {
	if object != nil {
		content = workload.Content(object).Object
	}
	if stopped {
		content["stopped"] = true
	}
	return content
}

// digestOf salts that of configuration or a workload, which may hold a password, with its UID. Only who may read the
// object could check a guess. What an export creates has no UID yet, and is in Git beside the digest.
func (p Pair) digestOf(j *journal.Journal, content tree.Node, stored *view.Object) string {
	switch {
	case content == nil:
		return ""
	case stored == nil || !workload.RefOf(stored).Plays(workload.Configuration, workload.Workload),
		j.Exported && stored.GetAnnotations()[journal.AnnotationCreatedBy] == j.ID():
		return Digest(content, "")
	case stored.GetUID() == "" && p.original != nil: // The copy is yet to be created.
		stored = p.original
	}
	return Digest(content, string(stored.GetUID()))
}

func isStopped(object *view.Object) bool {
	return object != nil && workload.RefOf(object).Plays(workload.Workload) && workload.ScaleOf(object) == 0
}

// stops reports whether the owner of each side has stopped it.
func (p Pair) stops(j *journal.Journal) (original, copied bool) {
	ref := p.ref()
	old, _ := journal.Entry(j.Replaced, ref)
	entry, _ := journal.Entry(j.Copies, ref)
	return isStopped(p.original) && old.Replicas == nil && !p.stoppedByAnother, isStopped(p.Stored) && !entry.Parked
}

// Compare is the one comparison of a move.
func (p Pair) Compare(j *journal.Journal) (c Comparison) {
	originalStopped, copyStopped := p.stops(j)
	wanted, stored := contentOf(p.Wanted, originalStopped), contentOf(p.Stored, copyStopped)
	c.base, c.HasBase = j.Bases[p.ID]
	c.now = journal.Base{Original: p.digestOf(j, wanted, p.original), Copy: p.digestOf(j, stored, p.Stored)}
	if c.base.Writing != "" && c.base.Writing == p.digestOf(j, stored, p.original) {
		c.base = journal.Base{Original: c.base.Writing, Copy: c.now.Copy}
	}
	switch at := tree.Difference("", wanted, stored); {
	case wanted == nil && stored != nil:
		c.Difference = "there is no " + p.From.String()
	case wanted != nil && stored == nil:
		c.Difference = "there is no " + p.To.String()
	case originalStopped != copyStopped:
		c.Difference = "only one of them is stopped"
	case at != "":
		c.Difference = "they differ in " + at
	default:
		return c
	}
	c.OriginalChanged, c.CopyChanged = !c.HasBase || c.now.Original != c.base.Original, !c.HasBase || c.now.Copy != c.base.Copy
	c.originalEdited = c.HasBase && c.OriginalChanged && wanted != nil && p.digestOf(j, contentOf(p.Wanted, !originalStopped), p.original) != c.base.Original
	return c
}

// agree makes the two as they are the base. A stopped copy is then the move's to start, unless its original is stopped too.
func (p Pair) agree(j *journal.Journal, mayBeApart bool) {
	ref := p.ref()
	if _, listed := journal.Entry(j.Copies, ref); listed && isStopped(p.Stored) {
		originalStopped, _ := p.stops(j)
		j.CopyFor(ref).Parked = !originalStopped
	}
	c := p.Compare(j)
	c.now.Apart = mayBeApart && c.Difference != ""
	c.now.Unfollowed = c.now.Apart && (c.base.Unfollowed || c.originalEdited)
	if j.Bases == nil {
		j.Bases = map[string]journal.Base{}
	}
	j.Bases[p.ID] = c.now
}

// Adopt takes the two for agreed, however they differ, unless they have a base.
func (p Pair) Adopt(s *stage.State, w *stage.Work) {
	if _, known := s.Journal.Bases[p.ID]; !known {
		w.Record(func(j *journal.Journal) { p.agree(j, true) })
	}
}

// Write adds the edit that brings the copy up to date, and then notes the base. The server may add to what is written.
// part, if not nil, returns the part of a stored object that is the copy.
func (p Pair) Write(w *stage.Work, edit stage.Edit, part func(*view.Object) *view.Object) {
	w.Record(func(j *journal.Journal) {
		if intended := p; p.Stored == nil {
			intended.Stored = p.Wanted
			intended.agree(j, false)
		}
		c := p.Compare(j)
		if c.base.Writing = c.now.Original; c.HasBase {
			j.Bases[p.ID] = c.base
		}
	})
	edit.Stored = func(j *journal.Journal, stored *view.Object) {
		written := p
		if written.Stored = stored; part != nil && stored != nil {
			written.Stored = part(stored)
		}
		written.agree(j, false)
	}
	w.Edit(edit.Disowned())
}

// Follows decides, before a switch, whether the copy is to be brought up to date. It never lets what someone has
// done to the copy be overwritten: that pauses the move, unless the copy serves by now and the original is unchanged.
func (p Pair) Follows(s *stage.State, w *stage.Work, copyServes bool) bool {
	switch c := p.Compare(s.Journal); {
	case c.Difference == "":
		if s.Journal.Bases[p.ID] != c.now {
			w.Record(func(j *journal.Journal) { p.agree(j, false) })
		}
	case !c.OriginalChanged && (!c.CopyChanged || copyServes):
	case !c.CopyChanged && !c.base.Apart:
		return true
	case !c.CopyChanged:
		p.Refuse(s, w, "%s has changed, and %s cannot follow, since the two were not alike before: %s. Make the two agree.", p.From, p.To, c.Difference)
	case p.Stored != nil && s.Owns(p.Stored):
		p.Refuse(s, w, "%s has been changed since it was copied from namespace %s: %s. %s", p.To, s.Journal.From, c.Difference,
			s.Advise("Make the two agree, or delete the copy to have it made again.", p.Stored))
	default:
		p.Refuse(s, w, "%s has been changed since it was compared with %s: %s. Make the two agree.", p.To, p.From, c.Difference)
	}
	return false
}

// Refuse pauses the move. If the difference is accepted it becomes the base, and so is not asked about again.
func (p Pair) Refuse(s *stage.State, w *stage.Work, format string, args ...any) {
	if w.Differs(s, format, args...) {
		w.Record(func(j *journal.Journal) { p.agree(j, true) })
	}
}

// RefuseReturn stops a rollback that would serve something else than the new side does.
func (p Pair) RefuseReturn(s *stage.State, w *stage.Work, c Comparison) {
	w.Differs(s, "%s is not like the one in namespace %s: %s. A rollback would serve that instead. Make the two agree.", p.From, s.Journal.To, c.Difference)
}

// RequireReturnable is for a route, which a rollback takes back as the new side has it now. That cannot be done if
// either side has deleted it, or if the old one holds it again in another form.
func (p Pair) RequireReturnable(s *stage.State, w *stage.Work, givenUp, oldHasIt bool) {
	c := p.Compare(s.Journal)
	deleted := !oldHasIt && (p.Stored == nil && !NewIsDown(s) || !givenUp && c.HasBase)
	returned := oldHasIt && givenUp && p.Stored != nil && (c.OriginalChanged || c.CopyChanged) && s.Journal.Phase != journal.RollingBack
	if (deleted || returned) && !s.Journal.Exported {
		p.RefuseReturn(s, w, c)
	}
}

// RequireNothingNew stops the repair that would delete an original which is the only one, or holds what neither its
// base nor its copy does.
func (p Pair) RequireNothingNew(s *stage.State, w *stage.Work) {
	if p.Stored == nil {
		w.Obstruct("%s has come back, and there is no %s to take its traffic. Create that first.", p.From, p.To)
	} else if c := p.Compare(s.Journal); c.OriginalChanged {
		w.Differs(s, "%s has come back, and is not as it was: %s. Removing it loses that, so first give %s what it should have.", p.From, c.Difference, p.To)
	}
}

// Update adds the edits that give a whole object its original's content. One that cannot be changed so is made again.
func (p Pair) Update(s *stage.State, w *stage.Work) {
	wanted, says := p.Wanted.DeepCopy(), fmt.Sprintf("update %s, since %s has changed", p.To, p.From)
	switch stopped, _ := p.stops(s.Journal); {
	case workload.CanBecome(p.Stored, wanted):
		if wanted.GetKind() == workload.KindService && !reflect.DeepEqual(workload.WithoutBalancer(wanted), wanted) && !s.Journal.Done(stage.Deploy) {
			says = fmt.Sprintf("order a load balancer for %s, with an address of its own", p.To)
		}
		p.Write(w, stage.ChangeAt(p.To, func(copied *view.Object) {
			if workload.Update(copied, wanted); stopped {
				workload.SetScale(copied, 0)
			}
		}).Saying("%s", says), nil)
	case s.Owns(p.Stored) && !workload.RefOf(wanted).Plays(workload.Workload, workload.Address):
		s.Claim(wanted)
		w.Edit(Deletion(p.To))
		p.Write(w, stage.Create(wanted).Saying("%s", says), nil)
	default:
		p.Refuse(s, w, "%s has changed in a field that %s cannot take. %s", p.From, p.To, s.Advise("Delete the copy to have it made again.", p.Stored))
	}
}

// Return adds the edit that gives the original its copy's content, or creates it.
func (p Pair) Return(w *stage.Work) {
	wanted := workload.Written(p.Stored, p.From.Namespace)
	edit := stage.ChangeAt(p.From, func(original *view.Object) { workload.Update(original, wanted) }).Saying("update %s, since %s has changed", p.From, p.To)
	if p.Wanted == nil {
		edit = stage.Create(wanted).Saying("create %s, since the new pods have %s", p.From, p.To)
	}
	edit.Stored = func(j *journal.Journal, original *view.Object) { p.Of(original).agree(j, false) }
	w.Edit(edit.Disowned())
}

// Deletion is a deletion with its line in the plan.
func Deletion(key view.Key) stage.Edit { return stage.Delete(key).Saying("delete %s", key) }
