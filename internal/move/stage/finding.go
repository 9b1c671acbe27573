package stage

import (
	"errors"
	"slices"
	"strings"
)

// Severity is how a finding bears on the move.
type Severity string

// The severities.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
	// Unseen is a check that could not look. It has not passed.
	Unseen Severity = "unseen"
	// Obstacle is a step that cannot be carried out. It has only an ID, if it can be accepted, and Found.
	Obstacle Severity = "obstacle"
)

// Finding is one thing that a move would break, or that stands in its way.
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
	// Carry is the value of --carry that mends it, if one does.
	Carry string `json:"carry,omitempty"`

	// With are the values of --with that mend it.
	With []string `json:"with,omitempty"`
	// Explains are the objects that it accounts for beside its Subject, written as subjects.
	Explains []string `json:"-"`
}

// Key is what --accept takes to pass this finding and no other.
func (f Finding) Key() string {
	if f.Subject == "" {
		return f.ID
	}
	return f.ID + ":" + f.Subject
}

// IsNamedIn reports whether the keys of --accept pass the finding.
func (f Finding) IsNamedIn(accepted []string) bool {
	return !f.Final && (slices.Contains(accepted, f.ID) || slices.Contains(accepted, f.Key()))
}

// String is for a verb that stops.
func (f Finding) String() string {
	text := f.Found
	for _, part := range []string{f.Breaks, f.Fix, strings.Join(f.Commands, "; ")} {
		if part != "" {
			text += " " + part
		}
	}
	if f.Final {
		return text
	}
	if !strings.HasSuffix(text, "\n") { // A command ends its line.
		text += " "
	}
	return text + "To go on anyway, add --accept " + f.Key()
}

// Refusal returns findings as one error, or nil if there are none.
func Refusal(findings []Finding) error {
	var lines []error
	seen := map[string]bool{}
	for _, f := range findings {
		if line := f.String(); !seen[line] {
			lines, seen[line] = append(lines, errors.New(line)), true
		}
	}
	return errors.Join(lines...)
}
