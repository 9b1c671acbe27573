package preflight

import (
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/stage"
)

// IDs returns every id that a finding can have.
func IDs() []string {
	ids := []string{string(Unseen), stage.ClaimDeletion}
	for _, c := range checks {
		ids = append(ids, c.id)
	}
	slices.Sort(ids)
	return ids
}

// CheckAccepted refuses a value of --accept that no finding could have, such as a misspelt one.
func CheckAccepted(accepted []string) error {
	for _, key := range accepted {
		if id, _, _ := strings.Cut(key, ":"); !slices.Contains(IDs(), id) {
			return fmt.Errorf("--accept %q: no check has that id; use one of %s", key, strings.Join(IDs(), ", "))
		}
	}
	return nil
}

// Accept marks, in place, the blocking findings that accepted names by ID or by Key.
// It returns their keys, for the journal.
func Accept(findings []Finding, accepted []string) (keys []string) {
	for i, f := range findings {
		if f.Blocks && f.IsNamedIn(accepted) {
			findings[i].Accepted = true
			keys = append(keys, f.Key())
		}
	}
	return keys
}

// Blocking returns the findings that stand in the way of the move.
func Blocking(findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return !f.Blocks || f.Accepted })
}
