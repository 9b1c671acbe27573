package check

import (
	"context"
	"regexp"
	"strings"

	"example.com/handover/policy"
)

// ruleAPIServer stands for whatever else in a cluster has something to say: validation, or another webhook.
const ruleAPIServer policy.Rule = "api-server"

// statement is a finding as it comes back from a cluster.
type statement struct {
	rule    policy.Rule
	message string
}

func (s statement) isOurs() bool { return s.rule != ruleAPIServer }

// Gatekeeper puts its constraint's name first.
var ruleLine = regexp.MustCompile(`^(?:\[[^\]]+\] )?([a-z]+(?:-[a-z]+)+): (.*)`)

// statements splits a message at each line that starts with the name of a rule.
func statements(message string) []statement {
	var all []statement
	rules := policy.DefaultSettings().Rules
	for line := range strings.SplitSeq(message, "\n") {
		switch parts := ruleLine.FindStringSubmatch(line); {
		case parts != nil && rules[policy.Rule(parts[1])] != "":
			all = append(all, statement{policy.Rule(parts[1]), parts[2]})
		case len(all) == 0:
			all = append(all, statement{ruleAPIServer, line})
		default:
			all[len(all)-1].message += "\n" + line
		}
	}
	return all
}

// WarningHandler hands each of the API server's warnings to the dry run that caused it.
type WarningHandler struct{}

type warningsKey struct{}

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (WarningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, message string) {
	if warnings, ok := ctx.Value(warningsKey{}).(*[]statement); ok {
		*warnings = append(*warnings, statements(message)...)
	}
}
