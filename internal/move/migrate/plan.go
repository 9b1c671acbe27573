package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/export"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/selection"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/volumes"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Plan is what a move would do.
type Plan struct {
	Service string `json:"service"`
	From    string `json:"from"`
	To      string `json:"to"`
	Forward string `json:"forward"`
	// Set is what moves, if that is not one Service alone.
	Set       *Members   `json:"set,omitempty"`
	Workloads []Workload `json:"workloads,omitempty"`
	// Volumes follow their claims.
	Volumes []volumes.Status `json:"volumes,omitempty"`
	// Why explains the way of forwarding.
	Why string `json:"why"`
	// Resumes is the step at which an earlier run stopped.
	Resumes   string              `json:"resumes,omitempty"`
	Changes   []Change            `json:"changes"`
	Notes     []string            `json:"notes"`
	Addresses []preflight.Address `json:"addresses"`
	Findings  []preflight.Finding `json:"findings"`
	// Carried is what --carry creates.
	Carried []carry.Translated `json:"carried,omitempty"`
	// Obstacles block the move. Unlike a finding, one can be accepted only if it says so.
	Obstacles []string `json:"obstacles"`
	Blocked   bool     `json:"blocked"`

	journal *journal.Journal
	// replaces is the stored journal, if the plan does not go on from it as it is. With fresh, it is an earlier attempt's.
	replaces *journal.Journal
	fresh    bool
	// approval is what the user agrees to by confirming the plan.
	approval journal.Approval
	commits  []export.Commit
}

// Members are a set's, in a plan or a status.
type Members struct {
	Selection journal.Selection `json:"selection"`
	Services  []string          `json:"services"`
	Workers   []workload.Ref    `json:"workers"`
}

func membersOf(j *journal.Journal) *Members {
	if j.Selection.Service() != "" && len(j.Members) <= 1 {
		return nil
	}
	return &Members{j.Selection, append([]string{}, j.Services()...), append([]workload.Ref{}, j.Workers()...)}
}

// Title says what moves.
func (p *Plan) Title() string { return p.journal.Title() }

// Journal is the one with which the move would begin, or go on.
func (p *Plan) Journal() *journal.Journal { return p.journal }

func (p *Plan) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// lastOfRollout is how long a plan waits for a rollout, as when a pipeline deploys and then moves.
const lastOfRollout = model.Duration(10 * time.Second)

// Plan works out the move, or the rest of one that has begun. It writes nothing.
func (m *Mover) Plan(ctx context.Context) (*Plan, error) {
	plan, err := m.plan(ctx, false)
	if err != nil || m.VerdictOnly || !slices.ContainsFunc(preflight.Blocking(plan.Findings), func(f preflight.Finding) bool { return f.ID == "rollout" }) {
		return plan, err
	}
	r := m.reader(plan.journal)
	r.Timeout = min(r.Timeout, lastOfRollout)
	for _, line := range plan.Workloads {
		if r.Await(ctx, rolledOut(line.Ref)) != nil {
			return plan, context.Cause(ctx)
		}
	}
	afresh := *m
	afresh.shared = nil
	return afresh.plan(ctx, false)
}

// Set returns a state whose journal has the members of the move: those that it began with, or would take now.
func (m *Mover) Set(ctx context.Context) (*stage.State, error) {
	if stored, _ := journal.Find(m.look(ctx), m.From, m.Selected(), false); goesOn(stored) {
		return m.reader(stored).In(m.look(ctx)), nil
	}
	return m.Resolve(ctx)
}

// Resolve is Set for a move that would begin now.
func (m *Mover) Resolve(ctx context.Context) (*stage.State, error) {
	v, r := m.look(ctx), m.reader(m.nextJournal(nil))
	settings, _ := readPolicy(ctx, r) // Without them, the cluster's domain is the default one.
	r.Journal.To, r.Journal.ClusterDomain = m.To, cmp.Or(m.ClusterDomain, clusterDomain(settings))
	_, err := selection.Resolve(r.In(v))
	return r.In(v), err
}

// goesOn holds for a journal that a plan takes up, and does not replace.
func goesOn(j *journal.Journal) bool {
	return j != nil && j.Phase != journal.RolledBack && j.AliasRemovedAt.IsZero() && j.PurgedAt.IsZero()
}

// Export plans a move by commits. Unless the plan is blocked, it returns a folder for each commit.
func (m *Mover) Export(ctx context.Context) (*Plan, export.Files, error) {
	plan, err := m.plan(ctx, true)
	if err != nil || plan.Blocked {
		return plan, nil, err
	}
	waitFlags := fmt.Sprintf("--soak %s --settle %s --drain %s", m.Soak, m.Settle, m.Drain)
	if len(m.Weights) > 0 && !slices.Equal(m.Weights, stage.DefaultWeights()) {
		waitFlags += " --weights " + m.Weights.String()
	}
	files, err := export.Write(plan.commits, waitFlags)
	return plan, files, err
}

func (m *Mover) plan(ctx context.Context, exported bool) (*Plan, error) {
	v := m.look(ctx)
	stored, err := journal.Find(v.IgnoringRefusals(), m.From, m.Selected(), false) // The check permissions reports a refusal.
	if err != nil && !errors.Is(err, journal.ErrNone) {
		return nil, err
	}
	plan := &Plan{
		Service: m.Selected().Service(), From: m.From, To: m.To,
		Notes: []string{}, Addresses: []preflight.Address{}, Findings: []preflight.Finding{}, Obstacles: []string{},
	}
	r := m.reader(nil)
	if _, err := readPolicy(ctx, r); err != nil {
		return nil, err
	}
	if stored != nil && stored.IsBorneOut(v) {
		if r.Journal = stored.Clone(); correct(r.In(v)) {
			plan.replaces = stored
		}
	}
	if j := r.Journal; goesOn(j) {
		err = m.planRest(r.In(v), plan, stored, exported)
	} else {
		plan.replaces, plan.fresh, r.Journal = j, true, m.nextJournal(stored)
		err = m.planAfresh(ctx, r.In(v), plan, exported)
	}
	if err != nil {
		return nil, err
	}
	if err := carry.CheckWith(r.In(v)); err != nil {
		return nil, err
	}
	j, accepted, covered := r.Journal, plan.approval.Accepted, plan.approval.Covers
	plan.approval = r.Options.Approval()
	if plan.approval.Verb, plan.approval.Accepted, plan.approval.Covers = "move", accepted, covered; slices.Contains(m.Accept, stage.AcceptDifferences) {
		plan.approval.Accepted = append(slices.Clip(accepted), stage.AcceptDifferences) // An accepted difference may leave no work that could record it.
	}
	for _, commit := range plan.commits {
		commit.Journal.Approve(journal.Approval{Verb: "move", Accepted: accepted, Carry: m.Carry, With: m.With, Neighbours: m.Neighbours, Reason: m.Secrets.Hide(m.Reason), Covers: covered})
	}
	if plan.Carried, _ = carry.Preview(r.In(v)); !exported {
		plan.Changes, plan.Obstacles = m.withDefinition(plan.Changes), append(plan.Obstacles, carry.Refusals(ctx, m.Client, plan.Carried)...)
	}
	if !exported && m.lacksDefinition() {
		plan.notef("The cluster lacks the resource Move, which holds the record. The move creates its CustomResourceDefinition first.")
	}
	plan.journal, plan.Forward, plan.Set, plan.Volumes = j, j.Forward, membersOf(j), volumes.Statuses(r.In(v))
	plan.Blocked = len(plan.Obstacles)+len(preflight.Blocking(plan.Findings)) > 0
	if j.Phase == journal.Moving && !exported && r.GateCount() == 0 && !plan.Blocked {
		plan.notef("This move has no gate but readiness, so a new side that is ready and answers wrongly is not rolled back. See --probe.")
	}
	return plan, context.Cause(ctx)
}

func (m *Mover) planRest(s *stage.State, plan *Plan, stored *journal.Journal, exported bool) error {
	j := s.Journal
	switch {
	case j.Exported:
		return stoppedf("%s is being moved by commits; see %s", j.Title(), j.Command("status"))
	case j.Phase == journal.RollingBack && !cannotRollBack(s.Aside()):
		return stoppedf("a rollback is unfinished; finish it first: %s", j.Command("rollback"))
	case exported || j.To != m.To || cmp.Or(m.Forward, j.Forward) != j.Forward:
		return stoppedf("%s has a move to %s with --forward %s; go on with that, or undo it first: %s", j.Title(), j.To, j.Forward, j.Command("rollback"))
	case j.Phase == journal.RollingBack:
		plan.notef("The rollback cannot be finished, so the move goes on instead.")
		plan.replaces = stored
		turnOnward(j)
	}
	if plan.Why = "the move began that way"; j.Phase == journal.Moving {
		plan.Resumes = cmp.Or(j.Current(), stage.Preflight)
	}
	if j.Unverified && len(j.Claims.Accepted)+len(j.Carried) > 0 && len(j.Approvals) == 0 {
		plan.notef("The record of this move is unverified, so what it says was accepted or carried holds only if you give it again.")
	}
	noteNewcomers(s, plan)
	p := m.previewRest(s, plan)
	plan.Workloads = summarise(s.Aside(), p.state)
	return plan.show(p, nil)
}

// previewRest is for a move that has begun. It gives the state's options what an earlier run approved.
func (m *Mover) previewRest(s *stage.State, plan *Plan) *preview {
	j, earlier := s.Journal, s.Journal.LastMove()
	s.Resume(earlier)
	p := previewMove(s)
	if isHalfForwarded(s) && (j.Current() != stage.Swap && s.OldForwards() || j.Current() == stage.Swap && copies.IsSwapDown(s)) {
		p.obstacles, p.data = nil, nil // The next switch reports them.
	}
	if j.Phase != journal.Moving {
		return p
	}
	if s.GateCount() < earlier.Gates.Count {
		var w stage.Work
		w.ObstructUnless(s, stage.AcceptFewerGates, "The move began with %s and this run has %d. Its record keeps no command, and no gate that may hold a credential: "+
			"give those again. Accepting this keeps only the gates that the run is given.",
			text.Count(earlier.Gates.Count, "gate"), s.GateCount())
		p.obstacles, plan.approval.Accepted = append(p.obstacles, w.Obstacles...), w.Accepted
	}
	if len(j.Covered()) == 0 {
		plan.approval.Covers = covers(s, p.state)
	} else if !slices.Equal(s.Carry, slices.Compact(slices.Sorted(slices.Values(earlier.Carry)))) { // This run's CARRY lines are confirmed with its plan.
		carried, _ := carry.Preview(s)
		plan.approval.Covers = preflight.CoversCarried(slices.DeleteFunc(carried, func(t carry.Translated) bool { return carry.Asks(earlier.Carry, t.By) }))
	}
	approved := s.Fork()
	approved.Journal.Approve(journal.Approval{Covers: plan.approval.Covers})
	m.recheck(approved, plan)
	return p
}

// turnOnward makes a move of a rollback that has begun. The copies are still the move's, and may hold releases.
func turnOnward(j *journal.Journal) {
	j.Phase = journal.Moving
	j.Steps = slices.DeleteFunc(j.Steps, func(step journal.Step) bool { return step.Name != stage.Preflight && step.Name != stage.Deploy })
}

// show puts a preview into the plan. A refused read is an obstacle, unless explained says that a finding has it.
func (p *Plan) show(previewed *preview, explained func(view.Key) bool) error {
	p.Changes, p.Notes, p.commits = distinct(previewed.changes), distinct(append(p.Notes, previewed.notes...)), previewed.commits
	for _, obstacle := range previewed.blockers() {
		p.Obstacles = append(p.Obstacles, obstacle.String())
	}
	p.Obstacles = distinct(p.Obstacles)
	for _, refused := range previewed.state.View.Refused() {
		switch {
		case explained != nil && explained(refused.Key):
		case refused.Key.Namespace == p.To:
			p.Obstacles = append(p.Obstacles, fmt.Sprintf("The new namespace cannot be checked for objects in the way: %v", refused.Err))
		default:
			p.Obstacles = append(p.Obstacles, fmt.Sprintf("What is to be moved cannot all be read: %v", refused.Err))
		}
	}
	if _, err := previewed.state.Journal.Object(); errors.Is(err, journal.ErrTooLarge) {
		p.Obstacles = append(p.Obstacles, "The move is too large: "+err.Error()+". Move fewer routes at once.")
	}
	return previewed.state.View.Err()
}
