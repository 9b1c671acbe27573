package preflight

import (
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/survey"
)

// Severity is how a finding bears on the move.
type Severity string

// The severities.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
	// Unseen is a check that could not look. It has not passed.
	Unseen Severity = "unseen"
)

// Finding is one thing that a move would break.
type Finding struct {
	// ID is the check's, or "unseen".
	ID string `json:"id"`
	// Subject tells findings of one ID apart: an object as Kind/namespace/name, or the check that could not look.
	Subject  string   `json:"subject,omitempty"`
	Severity Severity `json:"severity"`
	// Blocks is set on a blocker, and on a check that could have found one but could not look.
	Blocks   bool `json:"blocks"`
	Accepted bool `json:"accepted,omitempty"`
	// Final is set on a blocker that --accept does not pass.
	Final bool `json:"final,omitempty"`

	Found  string `json:"found"`
	Breaks string `json:"breaks"`
	Fix    string `json:"fix"`
	// Commands carry out the fix, and can be pasted into a shell.
	Commands []string `json:"commands,omitempty"`

	// explains are the objects that it accounts for beside its Subject, written as subjects.
	explains []string
}

// Key is what --accept takes to pass this finding and no other.
func (f Finding) Key() string {
	if f.Subject == "" {
		return f.ID
	}
	return f.ID + ":" + f.Subject
}

func (f Finding) rank() int {
	return slices.Index([]Severity{Blocker, Unseen, Warning}, f.Severity)
}

func (c check) unseen(gaps []survey.Gap) Finding {
	var actions []string
	fix := "Run as a user who may do that, or look by hand."
	for _, gap := range gaps {
		actions = append(actions, gap.String())
		if gap.Reason != survey.Forbidden {
			fix = "Remove the cause and run again, or look by hand."
		}
	}
	return Finding{
		ID: string(Unseen), Subject: c.id, Severity: Unseen, Blocks: c.canBlock && !c.gapsPass,
		Found:  fmt.Sprintf("Could not %s.", strings.Join(actions, ", ")),
		Breaks: fmt.Sprintf("Too little is known about %s.", c.about),
		Fix:    fix,
	}
}
