package stage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
)

// Progress is told what a run is doing.
type Progress interface {
	Begin(step string)
	// Waiting may be called many times with the same text.
	Waiting(what string)
	Note(text string)
	End(err error)
}

// Runner carries out work in a cluster. Until it is given a lock it only reads.
type Runner struct {
	Client client.Client
	// Watcher is the same cluster, for waits.
	Watcher client.WithWatch
	// Approval is what this run's user has agreed to. What they accept on the way is added in their name.
	Approval journal.Approval
	Journal  *journal.Journal
	*Options
	Progress Progress
	Now      func() time.Time
	// GateRetry is the pause after a gate did not pass.
	GateRetry        time.Duration
	LongestException time.Duration

	lock  *journal.Locked
	saved []byte
	noted []string
	// mu guards the journal and Progress while edits are made side by side.
	mu sync.Mutex
}

// Hold makes the runner the writer of a locked journal.
func (r *Runner) Hold(lock *journal.Locked) (err error) {
	r.Client, r.Journal, r.lock = client.WithFieldOwner(r.Client, fieldManager), lock.Journal, lock
	r.saved, err = json.Marshal(r.Journal)
	return err
}

// Look returns the state as it is now. Its journal is the runner's own.
func (r *Runner) Look(ctx context.Context) *State {
	return r.In(view.New(ctx, r.Client, r.Journal.From, r.Journal.To))
}

// In is Look through a view that has already read some of the cluster.
func (r *Runner) In(v *view.View) *State {
	return &State{View: v, Journal: r.Journal, Options: r.Options, Now: r.Stamp(), LongestException: r.LongestException}
}

// Stamp is the time as the journal keeps it.
func (r *Runner) Stamp() time.Time { return r.Now().UTC().Truncate(time.Second) }

// Notef tells the user something, once.
func (r *Runner) Notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.noted, note) {
		r.noted = append(r.noted, note)
		r.Progress.Note(note)
	}
}

// HasTold keeps notes that the user has read from being told again.
func (r *Runner) HasTold(notes ...string) { r.noted = append(r.noted, notes...) }

// Save writes the journal if it has changed.
func (r *Runner) Save(ctx context.Context) error {
	if current, err := json.Marshal(r.Journal); err != nil || bytes.Equal(current, r.saved) {
		return err
	}
	r.Journal.UpdatedAt = r.Stamp()
	err := r.Retry(ctx, func() error { return r.lock.Save(ctx, r.Journal) })
	if err == nil {
		r.saved, err = json.Marshal(r.Journal)
	}
	return err
}

// Before is what comes between the planning of a move's work and its edits.
type Before struct {
	// CatchUp is called for work that switches, and reports whether it had anything to do.
	CatchUp func(context.Context) (bool, error)
	// Vet gets the very state that the edits were planned from. It returns obstacles, or what must first come true.
	Vet func(*State, Work) ([]Finding, []Fact)
}

// mostSetbacks bounds how often a stage goes on though no less of it is left.
const mostSetbacks = 3

// Perform plans work and does it. before may be nil.
func (r *Runner) Perform(ctx context.Context, plan Planner, before *Before) error {
	for least, setbacks := math.MaxInt, 0; setbacks < mostSetbacks; {
		left, err := r.performPart(ctx, plan, before)
		if err != nil || left == 0 {
			return err
		} else if left >= least {
			setbacks++
		}
		least = min(least, left)
	}
	return errors.New("something keeps undoing the work: stop what scales the workloads")
}

func (r *Runner) performPart(ctx context.Context, plan Planner, before *Before) (left int, _ error) {
	deadline := time.Now().Add(time.Duration(r.Timeout))
	for ready, caughtUp := false, false; ; {
		s, work, err := r.planAlike(ctx, plan, before, &caughtUp)
		if err != nil {
			return 0, err
		}
		if err := Refusal(work.Obstacles); err != nil {
			return 0, err
		}
		if !ready && !work.Ready.empty() {
			if err := r.Check(ctx, work.Ready); err != nil {
				return 0, err
			}
			// A hold may have lasted for hours, so the sides are compared again.
			ready, caughtUp = true, caughtUp && len(work.Ready.Holds) == 0
			deadline = time.Now().Add(time.Duration(r.Timeout))
			continue
		}
		if err = r.vet(ctx, s, work, before); err == nil {
			err = r.edit(ctx, s.View, work)
		}
		if err == nil {
			return work.Left, r.Check(ctx, work.Done)
		}
		if !errors.Is(err, errChanged) || time.Now().After(deadline) {
			return 0, err
		}
		caughtUp = false
	}
}

// vet has the work planned again after a wait.
func (r *Runner) vet(ctx context.Context, s *State, work Work, before *Before) error {
	if before == nil {
		return nil
	}
	obstacles, pending := before.Vet(s, work)
	if len(obstacles) > 0 || len(pending) == 0 {
		return cmp.Or(context.Cause(ctx), Refusal(obstacles))
	}
	return cmp.Or(r.Await(ctx, pending...), fmt.Errorf("copying the old side: %w", errChanged))
}

// planAlike plans the work again if the sides first had to be made alike.
func (r *Runner) planAlike(ctx context.Context, plan Planner, before *Before, caughtUp *bool) (*State, Work, error) {
	s := r.Look(ctx)
	work := plan(s)
	if err := s.View.Err(); err != nil || !work.Switches || *caughtUp || before == nil {
		return s, work, err
	}
	*caughtUp = true
	if changed, err := before.CatchUp(ctx); err != nil || !changed {
		return s, work, err
	}
	return r.planAlike(ctx, plan, before, caughtUp)
}

func (r *Runner) edit(ctx context.Context, v *view.View, work Work) error {
	for _, note := range work.Notes {
		r.Notef("%s", note)
	}
	for _, record := range work.Records {
		record(r.Journal)
	}
	r.accept(work.Accepted)
	if len(work.Edits) == 0 {
		return nil
	}
	if err := r.Save(ctx); err != nil {
		return err
	}
	if err := r.applyAll(ctx, v, work.Edits); err != nil {
		return err
	}
	return r.Save(ctx)
}

func (r *Runner) accept(keys []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if approval := r.Approval; len(keys) > 0 && r.lock != nil {
		approval.Accepted, approval.Covers = slices.Compact(slices.Sorted(slices.Values(keys))), nil
		r.Journal.Approve(approval)
	}
}
