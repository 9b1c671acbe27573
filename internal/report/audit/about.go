package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

// About is what a reader who did not run the audit needs in order to weigh it.
type About struct {
	// Offline says that the audit read files, and asked no cluster.
	Offline bool `json:"offline"`
	// RunBy is whom the API server took the auditor for. It is empty if that is not known.
	RunBy string `json:"runBy,omitempty"`
	// Retention is the installed chart's records.retention. It is empty if that is not known.
	Retention string `json:"retention,omitempty"`
	// RulesFrom says where the modes come from, since they need not be the cluster's.
	RulesFrom string                      `json:"rulesFrom"`
	Rules     map[policy.Rule]policy.Mode `json:"rules"`
}

// Fact is one line about an audit.
type Fact struct{ Name, Value string }

// Facts puts it into words.
func (a About) Facts() []Fact {
	facts := []Fact{{"Run by", a.DescribeRunBy()}, {"Records are kept for", a.DescribeRetention()}, {"Rules' modes from", a.RulesFrom}}
	for _, mode := range []policy.Mode{policy.ModeEnforce, policy.ModeWarn, policy.ModeOff} {
		var rules []string
		for _, rule := range slices.Sorted(maps.Keys(a.Rules)) {
			if a.Rules[rule] == mode {
				rules = append(rules, string(rule))
			}
		}
		facts = append(facts, Fact{"Rules set to " + string(mode), cmp.Or(strings.Join(rules, ", "), "none")})
	}
	return facts
}

// DescribeRunBy returns the user, or why there is none.
func (a About) DescribeRunBy() string {
	return cmp.Or(a.RunBy, a.unknown("the API server did not say"))
}

// DescribeRetention returns the retention, or why there is none.
func (a About) DescribeRetention() string {
	const day = 24 * time.Hour
	if kept, err := time.ParseDuration(a.Retention); err == nil && kept%day == 0 {
		return fmt.Sprintf("%s (%s)", text.Count(int(kept/day), "day"), a.Retention)
	}
	return cmp.Or(a.Retention, a.unknown("no installed webhook's settings gave it"))
}

func (a About) unknown(why string) string {
	if a.Offline {
		why = "the audit read files, and asked no cluster"
	}
	return "not known: " + why
}
