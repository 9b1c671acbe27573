package preflight

import (
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
)

// Finding is what a check reports. The stages report the same.
type Finding = stage.Finding

// The severities of a check's findings.
const (
	Blocker = stage.Blocker
	Warning = stage.Warning
	Unseen  = stage.Unseen
)

func rank(f Finding) int {
	return slices.Index([]stage.Severity{Blocker, Unseen, Warning}, f.Severity)
}

func (c check) unseen(gaps []view.Gap) Finding {
	var actions []string
	fix := "Run as a user who may do that, or look by hand."
	for _, gap := range gaps {
		actions = append(actions, gap.String())
		if gap.Reason != view.Forbidden {
			fix = "Remove the cause and run again, or look by hand."
		}
	}
	return Finding{
		ID: string(Unseen), Subject: c.id, Severity: Unseen, Blocks: c.canBlock,
		Found:  fmt.Sprintf("Could not %s.", strings.Join(actions, ", ")),
		Breaks: fmt.Sprintf("Too little is known about %s.", c.about),
		Fix:    fix,
	}
}
