// Package journal keeps the record of a move in a Move resource, so that anyone who may move in both namespaces can
// resume or roll it back. It holds no credential, no pod template, and nothing from which a Secret could be guessed.
package journal

import (
	"maps"
	"slices"
	"time"

	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

// Phase is where a move stands.
type Phase string

// The phases.
const (
	Moving      Phase = "moving"
	Moved       Phase = "moved"
	RollingBack Phase = "rolling-back"
	RolledBack  Phase = "rolled-back"
)

// Journal is the spec of a Move.
type Journal struct {
	// Name tells the move from others out of the same namespace, and Attempt from the earlier ones of that name.
	Name          string    `json:"name"`
	Attempt       int       `json:"attempt"`
	Selection     Selection `json:"selection"`
	From          string    `json:"from"`
	To            string    `json:"to"`
	Forward       string    `json:"forward"`
	ClusterDomain string    `json:"clusterDomain"`
	// Exported is set when commits take the steps, and the CLI only watches.
	Exported bool `json:"exported,omitempty"`
	// Unverified is set for a record that began where tenants could write it. Claims are what it said was approved.
	Unverified bool       `json:"unverified,omitempty"`
	Claims     Claims     `json:"claims,omitzero"`
	Approvals  []Approval `json:"approvals,omitempty"`
	// Volumes are outside the state, which may be packed, since the webhook and auditors read them.
	Volumes []Volume `json:"volumes,omitempty"`

	Progress
	State `json:"state,omitzero"`
}

// Progress is how far a move has got.
type Progress struct {
	Phase Phase `json:"phase"`
	// Halt says why the last run stopped short, and Cause why a gate rolled the move back.
	Halt  string `json:"halt,omitempty"`
	Cause string `json:"cause,omitempty"`
	// Steps are those begun, in order.
	Steps          []Step    `json:"steps,omitempty"`
	StartedAt      time.Time `json:"startedAt,omitzero"`
	UpdatedAt      time.Time `json:"updatedAt,omitzero"`
	FinishedAt     time.Time `json:"finishedAt,omitzero"`
	CleanedAt      time.Time `json:"cleanedAt,omitzero"`
	AliasRemovedAt time.Time `json:"aliasRemovedAt,omitzero"`
	PurgedAt       time.Time `json:"purgedAt,omitzero"`
}

// Step is written before the step acts.
type Step struct {
	Name      string    `json:"name"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	DoneAt    time.Time `json:"doneAt,omitzero"`
	UndoneAt  time.Time `json:"undoneAt,omitzero"`
}

// Unfinished reports whether the move has neither ended nor been rolled back.
func (j *Journal) Unfinished() bool { return j.Phase == Moving || j.Phase == RollingBack }

// Step returns the record of a step, or nil if it has not begun.
func (j *Journal) Step(name string) *Step {
	if i := slices.IndexFunc(j.Steps, func(s Step) bool { return s.Name == name }); i >= 0 {
		return &j.Steps[i]
	}
	return nil
}

// Done reports whether a step has finished and has not been undone.
func (j *Journal) Done(name string) bool {
	step := j.Step(name)
	return step != nil && !step.DoneAt.IsZero() && step.UndoneAt.IsZero()
}

// Current names the last step that has begun and has not been undone.
func (j *Journal) Current() string {
	for _, step := range slices.Backward(j.Steps) {
		if step.UndoneAt.IsZero() {
			return step.Name
		}
	}
	return ""
}

// Begun reports whether a step has begun, whatever has become of it since.
func (j *Journal) Begun(name string) bool { return j.Step(name) != nil }

// Open reports whether the move still holds its members: it can go on, or be rolled back.
func (j *Journal) Open() bool { return j.Phase != RolledBack && j.CleanedAt.IsZero() }

// Closed reports whether nothing is left for a verb to do: the idle side is gone, and no Service forwards.
func (j *Journal) Closed() bool {
	forwards := slices.ContainsFunc(j.Members, func(member Member) bool { return j.Phase == Moved || member.NewAddressInUse })
	return !j.Open() && (!forwards || !j.AliasRemovedAt.IsZero())
}

// Clone returns a journal that shares nothing that a move changes in place.
func (j *Journal) Clone() *Journal {
	clone := *j
	clone.Approvals, clone.Steps, clone.LostAddresses = slices.Clone(j.Approvals), slices.Clone(j.Steps), slices.Clone(j.LostAddresses)
	clone.Members, clone.Named, clone.Bases = slices.Clone(j.Members), slices.Clone(j.Named), maps.Clone(j.Bases)
	clone.Replaced, clone.Copies, clone.Carried = slices.Clone(j.Replaced), slices.Clone(j.Copies), slices.Clone(j.Carried)
	clone.Ingresses, clone.Routes = slices.Clone(j.Ingresses), slices.Clone(j.Routes)
	clone.Swapped, clone.Volumes, clone.Releases = slices.Clone(j.Swapped), slices.Clone(j.Volumes), slices.Clone(j.Releases)
	return &clone
}

// ID names the move on what it creates.
func (j *Journal) ID() string { return j.From + "/" + j.Name }

// Title says what moves, as in "Service default/web".
func (j *Journal) Title() string {
	switch {
	case j.Selection.Release != "":
		return "Release " + j.From + "/" + j.Selection.Release
	case j.Selection.Service() != "" && len(j.Members) <= 1:
		return "Service " + j.From + "/" + j.Selection.Service()
	}
	services, workers := text.Count(len(j.Members), "Service"), text.Count(len(j.Workers()), "worker")
	switch {
	case len(j.Workers()) == 0:
		return services + " of " + j.From
	case len(j.Members) == 0:
		return workers + " of " + j.From
	}
	return services + " and " + workers + " of " + j.From
}

// Command returns the start of a command line for the move.
func (j *Journal) Command(verb string) string {
	words := slices.Concat([]string{"handover", verb}, j.Selection.Args(), []string{"--from", j.From})
	if verb == "move" {
		words = append(words, "--to", j.To)
	}
	return text.Command(words...)
}

const (
	// AnnotationCreatedBy names the move on all that it creates. Nothing without it is deleted in the new
	// namespace, whatever the journal says.
	AnnotationCreatedBy = policy.Group + "/move-created-by"
	// AnnotationStartedBy names the move that started someone else's singleton, and so may stop it.
	AnnotationStartedBy = policy.Group + "/move-started-by"
)
