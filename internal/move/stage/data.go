package stage

import (
	"context"
	"fmt"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// The ids of the findings about data.
const (
	ClaimDeletion = "claim-deletion"
	PodDataLoss   = "empty-dir"
)

// Guard returns the obstacles to some writes that could lose data, whether or not they have been simulated, and the
// keys by which the user has passed others.
func (s *State) Guard(effects ...Effect) (w Work) {
	for _, f := range s.DataFindings(s.View.Aside(), effects) {
		if s.Passes(f) {
			w.Accepted = append(w.Accepted, f.Key())
		} else {
			w.Obstacles = append(w.Obstacles, f)
		}
	}
	return w
}

// Passes reports whether this run or an earlier one has accepted a finding about data.
func (s *State) Passes(f Finding) bool {
	return f.IsNamedIn(s.Accept) || !f.Final && s.Journal.Accepts(f.Key())
}

// DataFindings is Guard for a plan, which shows what is accepted too. v gets the gaps.
func (s *State) DataFindings(v *view.View, effects []Effect) (findings []Finding) {
	for _, effect := range effects {
		for _, loss := range storage.OfWrite(v, effect.Before, effect.After, s.Journal.From, s.Journal.To) {
			findings = append(findings, LossFinding(loss))
		}
		if !storage.EndsPods(effect.Before, effect.After) {
			continue
		}
		if f, has := PodDataFinding(effect.Before, s.Journal.From); has && f.Blocks {
			findings = append(findings, f)
		}
	}
	for _, gap := range v.Gaps() {
		findings = append(findings, Finding{
			ID: string(Unseen), Subject: ClaimDeletion, Severity: Unseen, Blocks: true, Found: fmt.Sprintf("Could not %s.", gap),
			Breaks: "Claims and their data may be deleted unnoticed.", Fix: "Run as a user who may do that, or make sure that no claim would be deleted.",
		})
	}
	return findings
}

// LossFinding is for claims that would be deleted. Nothing accepts that.
func LossFinding(loss storage.Loss) Finding {
	return Finding{
		ID: ClaimDeletion, Subject: loss.Subject.Path(), Severity: Blocker, Blocks: true, Final: true, Found: loss.Found, Fix: loss.Fix, Commands: loss.Commands,
		Breaks: "The move, its rollback or its cleanup would do that, and the data may go with the claim.",
	}
}

// PodDataFinding is for a running workload whose pods hold data, or may. One key passes both sides of a move.
func PodDataFinding(object *view.Object, from string) (f Finding, has bool) {
	f = Finding{
		ID: PodDataLoss, Subject: workload.RefOf(object).In(from).Path(), Severity: Warning,
		Breaks: "Its copy starts empty, and the data ends with the old pods. A rollback brings none back, and drops what the new pods hold.",
		Fix:    "Back it up from the running pods first, since any change to the pod template ends them too. Then restore it onto a claim.",
	}
	var folders []string
	for _, folder := range storage.PodData(object) {
		folders, f.Blocks = append(folders, folder.String()), f.Blocks || !folder.Doubtful
	}
	if f.Found = fmt.Sprintf("%s keeps %s.", view.Name(object), text.Some(folders)); f.Blocks {
		f.Severity, f.Fix = Blocker, f.Fix+" Accepting this finding drops the data for good."
	}
	return f, len(folders) > 0 && workload.ScaleOf(object) > 0
}

// Advise returns advice that has the user stop or delete objects, unless that would lose data. Then it says what comes first.
func (s *State) Advise(advice string, objects ...*view.Object) string {
	var effects []Effect
	for _, object := range objects {
		if effects = append(effects, Effect{Before: object}); workload.RefOf(object).Plays(workload.Workload) {
			stopped := object.DeepCopy()
			workload.SetScale(stopped, 0)
			effects = append(effects, Effect{Before: object, After: stopped})
		}
	}
	if guard := s.Guard(effects...); len(guard.Obstacles) > 0 {
		return "Stop and delete nothing yet, and run this again once the data is safe. " + guard.Obstacles[0].String()
	}
	return advice
}

// guardWrite reads the claims afresh, since an owner may have been added after the write was planned. The object's
// own fields cannot have changed: the write holds only for the version that was seen.
func (r *Runner) guardWrite(ctx context.Context, effect Effect) error {
	s := r.Look(ctx)
	r.mu.Lock()
	s.Journal = &journal.Journal{From: r.Journal.From, To: r.Journal.To, Approvals: r.Journal.Approvals} // Other writes change the rest.
	r.mu.Unlock()
	s.DataFindings(s.View, []Effect{effect})
	if s.View.Refused(); s.View.Err() != nil { // Only a refusal can be accepted.
		return s.View.Err()
	}
	guard := s.Guard(effect)
	r.accept(guard.Accepted)
	return Refusal(guard.Obstacles)
}
