package stage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/journal"
)

// Work is what a stage does in one direction, in the order of its fields.
type Work struct {
	// Obstacles stop the work before any of it is done.
	Obstacles []Finding
	// Accepted are the obstacles that the user has passed knowingly.
	Accepted []string
	// Switches is set when the edits may turn traffic or stop pods. The earlier steps are checked for lapses first.
	Switches bool
	Ready    Checks
	Notes    []string
	// Records note in the journal what the undo will need. It is saved before the first edit.
	Records []func(*journal.Journal)
	Edits   []Edit
	Done    Checks
	// Left counts the parts of the stage that are left for its next planning. A preview gets them all at once.
	Left int
}

// Checks are what is waited for and watched, in the order of the fields.
type Checks struct {
	Facts []Fact
	// Fails end the wait for them early, by saying what has gone wrong for good.
	Fails []Fact
	// LateFails makes a fact that never comes true a failed gate, which rolls the move back.
	LateFails bool
	// Settle and Drain leave time to the ingress controller and to kube-proxy. Neither says when it has caught up.
	Settle, Drain bool
	// Expire leaves time for DNS records to do so.
	Expire bool
	Gates  *Gates
	// Holds wait for something outside the cluster, such as DNS.
	Holds []Procedure
}

// Gates chooses among the user's gates. The readiness of the new side is always watched.
type Gates struct {
	// Plain probes expect no particular answer. They can stop a move, and prove nothing.
	Plain bool
	// ProbesOf names the step by the end of which the new pods should answer the probes.
	ProbesOf string
	// MetricsOf names the step whose queries and commands are run.
	MetricsOf string
	// Steered are probes that reach the new side while the old one has the traffic.
	Steered []func(*State) []gate.Gate
	Soak    time.Duration
	// Weight is the percentage of outside traffic that the new pods have, while routes are being weighted.
	Weight int
}

// A Procedure is what only a live run can do.
type Procedure func(context.Context, *Runner) error

// Edit appends edits.
func (w *Work) Edit(edits ...Edit) { w.Edits = append(w.Edits, edits...) }

// Record appends a change to the journal.
func (w *Work) Record(record func(*journal.Journal)) { w.Records = append(w.Records, record) }

// Notef tells the user something.
func (w *Work) Notef(format string, args ...any) {
	w.Notes = append(w.Notes, fmt.Sprintf(format, args...))
}

// Obstruct adds an obstacle that cannot be accepted.
func (w *Work) Obstruct(format string, args ...any) {
	w.Obstacles = append(w.Obstacles, Finding{Severity: Obstacle, Blocks: true, Final: true, Found: fmt.Sprintf(format, args...)})
}

// Accept reports whether the user has passed --accept with a key, and has that recorded.
func (w *Work) Accept(s *State, key string) (accepted bool) {
	if accepted = slices.Contains(s.Accept, key); accepted {
		w.Accepted = append(w.Accepted, key)
	}
	return accepted
}

// ObstructUnless adds an obstacle, unless the user has passed --accept with its key. It reports whether they have.
func (w *Work) ObstructUnless(s *State, key, format string, args ...any) (accepted bool) {
	if accepted = w.Accept(s, key); !accepted {
		w.Obstacles = append(w.Obstacles, Finding{ID: key, Severity: Obstacle, Blocks: true, Found: fmt.Sprintf(format, args...)})
	}
	return accepted
}

// Differs reports that the side about to take the traffic is not like the one that has it, and returns whether that
// is accepted. It does not hold up the rollback after a failed gate.
func (w *Work) Differs(s *State, format string, args ...any) (accepted bool) {
	if s.Journal.Cause != "" && s.Journal.LastMove().Verb != "" { // An imported journal may claim any cause.
		w.Notef(format, args...)
		return false
	}
	return w.ObstructUnless(s, AcceptDifferences, format, args...)
}

// Await appends facts.
func (c *Checks) Await(facts ...Fact) { c.Facts = append(c.Facts, facts...) }

// Add makes other part of the same work. What both would wait for or watch is done once.
func (w *Work) Add(other Work) {
	w.Obstacles, w.Accepted = append(w.Obstacles, other.Obstacles...), append(w.Accepted, other.Accepted...)
	w.Switches, w.Left = w.Switches || other.Switches, w.Left+other.Left
	w.Notes, w.Records, w.Edits = append(w.Notes, other.Notes...), append(w.Records, other.Records...), append(w.Edits, other.Edits...)
	w.Ready.add(other.Ready)
	w.Done.add(other.Done)
}

func (c *Checks) add(other Checks) {
	c.Facts, c.Fails, c.Holds = append(c.Facts, other.Facts...), append(c.Fails, other.Fails...), append(c.Holds, other.Holds...)
	c.LateFails, c.Settle, c.Drain = c.LateFails || other.LateFails, c.Settle || other.Settle, c.Drain || other.Drain
	c.Expire = c.Expire || other.Expire
	if a, b := c.Gates, other.Gates; a != nil && b != nil {
		c.Gates = &Gates{
			Plain: a.Plain || b.Plain, ProbesOf: cmp.Or(a.ProbesOf, b.ProbesOf), MetricsOf: cmp.Or(a.MetricsOf, b.MetricsOf),
			Steered: slices.Concat(a.Steered, b.Steered), Soak: max(a.Soak, b.Soak), Weight: max(a.Weight, b.Weight),
		}
	} else {
		c.Gates = cmp.Or(a, b)
	}
}

// What --accept takes besides the ids of preflight's checks.
const (
	// AcceptDifferences lets a side take the traffic though it is not like the one that has it.
	AcceptDifferences = "differences"
	// AcceptCapacity lets a rollback go on before the old side has as many pods as the new.
	AcceptCapacity = "capacity"
	// AcceptFewerGates lets a move go on with only the gates that this run is given.
	AcceptFewerGates = "fewer-gates"
)
