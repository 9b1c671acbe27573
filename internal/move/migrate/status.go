package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/forward"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/volumes"
)

// Status is where a move stands, and how the cluster has drifted from that.
type Status struct {
	Service  string         `json:"service"`
	From     string         `json:"from"`
	To       string         `json:"to"`
	Forward  string         `json:"forward"`
	Set      *Members       `json:"set,omitempty"`
	Phase    journal.Phase  `json:"phase"`
	Step     string         `json:"step,omitempty"`
	Steps    []journal.Step `json:"steps"`
	Exported bool           `json:"exported,omitempty"`
	Halt     string         `json:"halt,omitempty"`
	Cause    string         `json:"cause,omitempty"`
	Accepted []string       `json:"accepted,omitempty"`
	// Unverified is set for a record that tenants could write. It then names nobody, and has accepted only what it was told again.
	Unverified bool             `json:"unverified,omitempty"`
	Volumes    []volumes.Status `json:"volumes,omitempty"`
	// Retired are the Services that a later release has dropped from the new side.
	Retired    []string  `json:"retired,omitempty"`
	StartedBy  string    `json:"startedBy,omitempty"`
	UpdatedAt  time.Time `json:"updatedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	// CleanedAt is when the idle side was deleted, and AliasRemovedAt the Service that forwarded.
	CleanedAt      time.Time `json:"cleanedAt,omitzero"`
	AliasRemovedAt time.Time `json:"aliasRemovedAt,omitzero"`
	// Drift lists what a finished step made true and no longer is. It also says when a move is stuck.
	Drift []string `json:"drift"`
	// Next are the commands that would work now, and Refused says why others would not.
	Next    []string `json:"next"`
	Refused []string `json:"refused,omitempty"`
	// Release says whether the old Helm release may be uninstalled.
	Release string `json:"release,omitempty"`

	// Title says what moves, and Args how a command names it.
	Title string   `json:"-"`
	Args  []string `json:"-"`
}

// Status compares a journal with the cluster.
func (m *Mover) Status(ctx context.Context, stored *journal.Journal) Status {
	r := m.reader(stored.Clone())
	r.Accept = nil
	s := r.Look(ctx)
	corrected, j := correct(s), s.Journal
	status := Status{
		Service: j.Selection.Service(), From: j.From, To: j.To, Forward: j.Forward, Phase: j.Phase, Step: stage.At(j),
		Steps: append([]journal.Step{}, j.Steps...), Exported: j.Exported, Halt: j.Halt, Cause: j.Cause, Accepted: j.Accepted(), Unverified: j.Unverified,
		StartedBy: j.StartedBy(), UpdatedAt: j.UpdatedAt, FinishedAt: j.FinishedAt, CleanedAt: j.CleanedAt, AliasRemovedAt: j.AliasRemovedAt,
		Volumes: volumes.Statuses(s), Drift: drift(s), Next: []string{}, Set: membersOf(j), Release: helmrelease.Advice(s.Aside()), Title: j.Title(), Args: j.Selection.Args(),
	}
	status.Retired = slices.DeleteFunc(slices.Clone(j.Services()), func(name string) bool { return !s.IsRetired(name) })
	if corrected {
		status.Drift = append(status.Drift, "The journal says that the move is over, and the cluster shows that it is not")
	}
	if !j.Exported {
		if m.offerVerbs(ctx, s, &status); j.Unfinished() && len(status.Next) == 0 {
			status.Drift = append(status.Drift, "The move is stuck: it can neither go on nor be rolled back as things are")
		}
	}
	// This comes after the offers, because running the move again does nothing for a stale mirror.
	mirrors, err := bridgeDrift(ctx, m.Client, s.Aside())
	if status.Drift = append(status.Drift, mirrors...); err != nil {
		status.Drift = append(status.Drift, "The bridge cannot be checked: "+err.Error())
	}
	return status
}

func drift(s *stage.State) []string {
	j, found := s.Journal, []string{}
	if j.Phase == journal.RolledBack {
		s := s.Aside()
		for _, holder := range router.Rivals(s) {
			found = append(found, holder.String()+" still holds the routes, and may be taking their traffic")
		}
		for _, rival := range copies.Rivals(s) {
			found = append(found, view.Name(rival)+" runs beside the one in namespace "+j.From+", and must not run twice")
		}
		if pending := volumes.HaveArrived(stage.Backward)(s); pending != "" {
			found = append(found, "A volume is not where the rollback left it: expected "+pending+". For the way on, see: handover audit")
		}
		if err := s.View.Err(); err != nil {
			found = append(found, "The rollback cannot be checked: "+err.Error())
		}
	}
	if j.Phase == journal.RollingBack || j.Phase == journal.RolledBack || !j.AliasRemovedAt.IsZero() || !j.PurgedAt.IsZero() {
		return found
	}
	for _, st := range Sequence() {
		if st.Drift == "" || !j.Done(st.Step) && j.Phase != journal.Moved {
			continue
		}
		s := s.Aside()
		if pending, err := st.Lapsed(s), s.View.Err(); err != nil {
			found = append(found, "The step "+st.Step+" cannot be checked: "+err.Error())
		} else if pending != "" {
			found = append(found, st.Drift+": expected "+pending)
		}
	}
	return found
}

// offerVerbs previews each verb that the phase allows.
func (m *Mover) offerVerbs(ctx context.Context, s *stage.State, status *Status) {
	j := s.Journal
	if j.Phase == journal.Moving || j.Phase == journal.Moved && len(status.Drift) > 0 {
		m.offerMove(s.Aside(), status)
	}
	if !j.Unfinished() {
		m.offerCleanup(ctx, s, status)
	}
	if j.Phase == journal.RolledBack && len(copies.Rivals(s.Aside())) == 0 || !j.CleanedAt.IsZero() && j.Phase == journal.Moved {
		return
	}
	if !status.offer(j.Command("rollback"), planRollback(s.Aside())) && j.Phase == journal.RollingBack {
		onward := s.Aside()
		turnOnward(onward.Journal)
		m.offerMove(onward, status)
	}
}

// offerMove counts as obstacles what plan would report as findings.
func (m *Mover) offerMove(s *stage.State, status *Status) {
	plan, command := &Plan{}, s.Journal.Command("move")
	p := m.previewRest(s, plan)
	p.obstacles = append(p.obstacles, slices.DeleteFunc(preflight.Blocking(plan.Findings), isUnseen)...)
	if soak := s.Journal.LastMove().Gates.Soak; soak > DefaultSettings().Soak && s.Journal.Phase == journal.Moving {
		command += " --soak " + soak.String()
	}
	status.offer(command, p)
}

func (m *Mover) offerCleanup(ctx context.Context, s *stage.State, status *Status) {
	j, d := s.Journal, idleSide(s.Journal)
	plain := m.planCleanup(ctx, s.Aside(), CleanupOptions{isOffer: true})
	keeps := len(forward.Kept(s.Aside(), d)) > 0
	switch {
	case plain.writes || j.CleanedAt.IsZero() && (keeps || d == stage.Onward):
		status.offer(j.Command("cleanup"), plain)
	case keeps || j.AliasRemovedAt.IsZero() && d == stage.Onward && len(j.Members) > 0:
		status.offer(j.Command("cleanup")+" --remove-alias", m.planCleanup(ctx, s.Aside(), CleanupOptions{RemoveAlias: true}))
	}
}

// offer adds a command with what it must accept, or the reason why it would be refused. A reader who may not see
// all that the verb would is given the benefit of the doubt. Breaking known callers is never offered.
func (status *Status) offer(command string, p *preview) bool {
	verb := strings.Fields(command)[1]
	var accepts, differences []string
	for _, obstacle := range p.blockers() {
		if p.state.View.Err() != nil {
			break
		}
		if accepts = append(accepts, obstacle.Key()); obstacle.Key() == stage.AcceptDifferences {
			differences = append(differences, obstacle.Found)
		} else {
			status.Refused = append(status.Refused, verb+": "+strings.ReplaceAll(obstacle.String(), "\n", " "))
		}
	}
	if differences = distinct(differences); len(differences) > 1 { // An upgrade changes many objects.
		differences[0] = fmt.Sprintf("the two sides have %d differences, which the command lists. The first: %s", len(differences), differences[0])
	}
	for _, first := range differences[:min(len(differences), 1)] {
		status.Refused = append(status.Refused, verb+": "+stage.Finding{ID: stage.AcceptDifferences, Found: first}.String())
	}
	status.Refused, accepts = distinct(status.Refused), distinct(accepts)
	if slices.ContainsFunc(accepts, func(key string) bool { return key != stage.AcceptDifferences && key != copies.AcceptUnseen }) {
		return false
	}
	if len(accepts) > 0 {
		command += " --accept " + strings.Join(accepts, ",")
	}
	status.Next = append(status.Next, command)
	return true
}
