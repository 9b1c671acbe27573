package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// The keys of --accept that concern data. They are those of preflight's findings, so what a plan accepts holds here too.
const (
	acceptPodData      = "empty-dir"
	acceptUnseenClaims = "unseen:claim-deletion"
)

// DataRisk is what some writes would do to data.
type DataRisk struct {
	// Claims would be deleted. Nothing accepts that.
	Claims []storage.Loss
	// Unread are the reads without which more claims may be.
	Unread []view.Failure
	// Stopped are workloads that would lose pods.
	Stopped []*view.Object
}

// And returns the risk of both.
func (r DataRisk) And(other DataRisk) DataRisk {
	return DataRisk{slices.Concat(r.Claims, other.Claims), slices.Concat(r.Unread, other.Unread), slices.Concat(r.Stopped, other.Stopped)}
}

// RiskOf judges writes, whether or not they have been simulated.
func (s *State) RiskOf(effects ...Effect) (risk DataRisk) {
	v := s.View.Aside()
	for _, effect := range effects {
		risk.Claims = append(risk.Claims, storage.OfWrite(v, effect.Before, effect.After, s.Journal.From, s.Journal.To)...)
		if storage.EndsPods(effect.Before, effect.After) {
			risk.Stopped = append(risk.Stopped, effect.Before)
		}
	}
	risk.Unread = v.Failures()
	return risk
}

// Guard returns the obstacles to taking a risk, and the keys by which the user has passed others.
func (s *State) Guard(risk DataRisk) (w Work) {
	unlessAccepted := func(key, format string, args ...any) {
		id, _, _ := strings.Cut(key, ":")
		if slices.Contains(s.Accept, id) || slices.Contains(s.Journal.Accepted, key) {
			w.Accepted = append(w.Accepted, key)
		} else {
			w.ObstructUnless(s, key, format, args...)
		}
	}
	for _, loss := range risk.Claims {
		w.Obstruct("%s", loss)
	}
	for _, failure := range risk.Unread {
		unlessAccepted(acceptUnseenClaims, "Claims and their data may be deleted unnoticed, since %s cannot be read: %v.", failure.Key, failure.Err)
	}
	for _, object := range risk.Stopped {
		for _, folder := range storage.PodData(object) {
			if !folder.Doubtful {
				unlessAccepted(fmt.Sprintf("%s:%s/%s/%s", acceptPodData, object.GetKind(), s.Journal.From, object.GetName()),
					"%s keeps %s. Stopping its pods drops that data for good.", view.Name(object), folder)
			}
		}
	}
	return w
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
	if guard := s.Guard(s.RiskOf(effects...)); len(guard.Obstacles) > 0 {
		return "Stop and delete nothing yet, and run this again once the data is safe. " + guard.Obstacles[0].Text
	}
	return advice
}

// guardWrite reads the claims afresh, since an owner may have been added after the write was planned. The object's
// own fields cannot have changed: the write holds only for the version that was seen.
func (r *Runner) guardWrite(ctx context.Context, effect Effect) error {
	s := r.Look(ctx)
	risk := s.RiskOf(effect)
	for _, failure := range risk.Unread {
		if !apierrors.IsForbidden(failure.Err) {
			return fmt.Errorf("reading %s: %w", failure.Key, failure.Err)
		}
	}
	guard := s.Guard(risk)
	r.recordAccepted(guard.Accepted)
	return guard.Blocked()
}
