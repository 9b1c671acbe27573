package carry

import (
	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

const (
	// annotationCarried marks what the move has carried. Releases up to 0.1.0 kept a digest of the object in it.
	annotationCarried = policy.Group + "/move-carried"
	// annotationBridging is on what only joins the two sides.
	annotationBridging = policy.Group + "/move-bridging"
	// joinsTargets, in annotationCarried, marks the translation of what another move made to let its own new pods in.
	joinsTargets = "joins-targets"
)

func isCarried(s *stage.State, object *view.Object) bool {
	return object != nil && s.Owns(object) && object.GetAnnotations()[annotationCarried] != ""
}

// pairOf compares an object with its source's translation, which is nil if there is none.
func pairOf(s *stage.State, key view.Key, t *translation) copies.Pair {
	p := copies.Pair{ID: key.Path(), From: view.Key{Kind: key.Kind, Namespace: s.Journal.From, Name: key.Name}, To: key, Stored: compared(s.View.Get(key))}
	if t != nil {
		p.From, p.Wanted = view.KeyOf(t.source), compared(t.object)
	}
	return p
}

// compared leaves out what the server adds to an alias.
func compared(object *view.Object) *view.Object {
	if object != nil && object.GetKind() == workload.KindService {
		object = object.DeepCopy()
		tree.Set(object.Object, nil, "spec", "sessionAffinity")
	}
	return object
}

// place creates a translation, or keeps it like its source.
func place(s *stage.State, w *stage.Work, t translation, newHasWork bool) {
	key := view.KeyOf(t.object)
	p := pairOf(s, key, &t)
	if t.carrier == with {
		p = p.Of(t.source)
	}
	w.Record(func(j *journal.Journal) { j.Carry(t.carrier, key) })
	p.Wanted = p.Wanted.DeepCopy()
	s.Claim(p.Wanted)
	if workload.Annotate(p.Wanted, annotationCarried, "true"); t.bridging {
		workload.Annotate(p.Wanted, annotationBridging, "true")
	} else if isBridging(t.source) {
		workload.Annotate(p.Wanted, annotationCarried, joinsTargets)
	}
	switch _, known := s.Journal.Bases[p.ID]; {
	case p.Stored == nil:
		p.Write(w, stage.Create(p.Wanted).Saying("create %s, which %s", key, t.does).Undoing("delete it"), compared)
		if t.bridging && s.Journal.Exported && t.carrier != Neighbours {
			w.Notef("%s only joins the two sides. Remove it from Git with the old workload, unless what stays in %s still needs it.", key, s.Journal.From)
		}
	case !known && !isCarried(s, p.Stored):
		p.Adopt(s, w)
	case !p.Follows(s, w, newHasWork):
	case isCarried(s, p.Stored):
		p.Update(s, w)
	default: // It may guard others' pods too.
		p.Refuse(s, w, "%s has changed, and the move did not create %s. Make the two agree.", p.From, key)
	}
}

// isChanged holds for a carried object that someone has changed since the move wrote it.
func isChanged(s *stage.State, object *view.Object) bool {
	if c := pairOf(s, view.KeyOf(object), nil).Compare(s.Journal); c.HasBase {
		return c.CopyIsOwn()
	}
	body := workload.Body(object) // A release up to 0.1.0 carried it.
	digest := copies.Digest(body, "")
	if object.GetKind() == workload.KindService {
		digest = copies.Digest(tree.Text(body, "spec", "externalName"), "")
	}
	return digest != object.GetAnnotations()[annotationCarried]
}

// Compare finds the guards and rights that differ between the sides, which a rollback would silently change back.
func Compare(s *stage.State) (w stage.Work) {
	if len(s.Journal.Carried) == 0 || s.Journal.Exported || !copies.NewHasWork(s) {
		return w
	}
	s = s.Aside()
	s.View, s.Carry = s.View.IgnoringRefusals(), nil
	for _, entry := range s.Journal.Carried {
		s.Carry = append(s.Carry, entry.By)
	}
	translations, down := map[view.Key]*translation{}, copies.NewIsDown(s)
	if t := translate(s, false); t != nil {
		for i, translated := range t.translations {
			translations[view.KeyOf(translated.object)] = &t.translations[i]
		}
	}
	for _, entry := range s.Journal.Carried {
		p := pairOf(s, entry.Key(), translations[entry.Key()])
		bridging := p.Stored != nil && onlyJoins(p.Stored) || p.Wanted != nil && translations[p.To].bridging
		if entry.By == with || bridging || down && p.Stored == nil { // An emptied namespace is what a rollback is for.
			continue
		}
		if c := p.Compare(s.Journal); c.CopyChanged || c.OriginalChanged && (p.Wanted != nil || isGuard(entry.Kind)) {
			p.RefuseReturn(s, &w, c)
		}
	}
	return w
}
