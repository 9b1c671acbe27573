package copies

import (
	"maps"
	"slices"
	"strings"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// follow keeps one of the move's own copies like its source. It never overwrites what someone has done to the copy.
func follow(s *stage.State, w *stage.Work, source, stored, wanted *view.Object) {
	kind, key := workload.KindOf(stored), view.KeyOf(stored)
	was, now := FingerprintOn(stored), fingerprintOf(wanted, source)
	update := !kind.SameContent(stored, wanted)
	if update && !mayOverwrite(s, w, source, stored, wanted) {
		update, now.Content = false, was.Content
	}
	if !update && s.Journal.Exported && was.Settings == now.Settings {
		return // Git has given both sides the same release, and need not renew a fingerprint.
	}
	if !update && (was == now || was == Fingerprint{}) {
		if !s.Journal.Done(stage.Deploy) { // An earlier run may have ended just after it created the copy.
			w.Edit(stage.ChangeAt(key, func(*view.Object) {}).Disowned())
		}
		return
	}
	w.Edit(stage.ChangeAt(key, func(copied *view.Object) {
		if update {
			kind.Update(copied, wanted)
		}
		if was.Settings != now.Settings {
			followSettings(copied, wanted, was)
		}
		now.WriteTo(copied)
	}).Saying("update %s, since the one in namespace %s has changed", key, s.Journal.From).Disowned())
}

// followSettings removes an annotation that the source has lost only if nobody has annotated the copy since.
func followSettings(copied, wanted *view.Object, was Fingerprint) {
	if present := workload.Settings(copied); SettingsDigest(present) == was.Settings {
		workload.Unannotate(copied, slices.Collect(maps.Keys(present))...)
	}
	for key, value := range workload.Settings(wanted) {
		workload.Annotate(copied, key, value)
	}
}

// mayOverwrite is asked when a copy and its source differ. If the answer is no, it adds the obstacle, if there is one.
func mayOverwrite(s *stage.State, w *stage.Work, source, stored, wanted *view.Object) bool {
	j := s.Journal
	// Until deploy is done, the copy may be one that an earlier move left.
	deploying := !j.Done(stage.Deploy) && (!j.Exported || !j.Begun(stage.Deploy))
	if deploying || isIntact(stored, source) {
		user := strangerUsing(s, stored)
		if user != nil {
			w.Differs(s, "%s has changed, and its copy cannot follow: %s has come to use it. Make the two agree.", view.Name(source), view.Name(user))
		}
		return user == nil
	}
	difference := workload.KindOf(stored).Difference(stored, wanted)
	// Once the new side has all the traffic, a release to it changes nothing that the move has yet to switch.
	released := newHasWork(s) && FingerprintOn(stored).Content == fingerprintOf(wanted, source).Content
	if difference != "" && !released {
		w.Differs(s, "%s has been changed since it was copied from namespace %s, and %s. %s", view.Name(stored), j.From, difference,
			s.Advise("Make the two agree, or delete the copy to have it made again.", stored))
	}
	return false
}

// strangerUsing returns a workload that uses a copy and did not come from the same namespace, or nil.
func strangerUsing(s *stage.State, stored *view.Object) *view.Object {
	ref := workload.RefOf(stored)
	if !ref.Plays(workload.Configuration) {
		return nil
	}
	for _, user := range usageIn(s, s.Journal.To, nil)[ref] {
		isMadeByAnother := len(user.GetOwnerReferences()) > 0 // Its maker is among the users too.
		if !isMadeByAnother && !strings.HasPrefix(user.GetAnnotations()[stage.AnnotationCreatedBy], s.Journal.From+"/") {
			return user
		}
	}
	return nil
}
