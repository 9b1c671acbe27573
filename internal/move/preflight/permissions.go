package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
)

// volumeRole is the chart's ClusterRole that may hand a volume to another claim.
const volumeRole = "handover-volume-mover"

type accesses []stage.Right

// Needs are what the stages of a move would do, and those of its rollback.
type Needs struct{ Move, Rollback []stage.Right }

// checkPermissions asks for the rollback too: the worst time to lack a right is halfway.
func checkPermissions(m *move) {
	onward, back := m.Needs.Move, slices.Clone(m.Needs.Rollback)
	for _, part := range []struct {
		name, breaks string
		needs        accesses
	}{
		{"move", "The move would stop partway.", onward},
		{"rollback", "The move could not be undone, by you or by a failed gate.", slices.DeleteFunc(back, func(a stage.Right) bool { return slices.Contains(onward, a) })},
	} {
		if denied := deniedOf(m, part.needs); len(denied) > 0 {
			m.report(Finding{
				Severity: Blocker, Subject: part.name,
				Found:  fmt.Sprintf("The %s needs what you may not do: %s.", part.name, denied),
				Breaks: part.breaks,
				Fix:    "Ask for the ClusterRole " + denied.roles() + ", or hand the plan to someone who has it.",
			})
		}
	}
}

func deniedOf(m *move, needs accesses) accesses {
	allowed := make([]bool, len(needs))
	var asking errgroup.Group
	asking.SetLimit(concurrentRequests)
	for i, need := range needs {
		asking.Go(func() (err error) {
			allowed[i], err = need.Allowed(m.view)
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		m.view.Miss(view.NewGap("ask what you may do", err))
		return nil
	}
	var denied accesses
	for i, need := range needs {
		if !allowed[i] {
			denied = append(denied, need)
		}
	}
	return denied
}

// roles names those of the chart that give the accesses.
func (a accesses) roles() string {
	var roles []string
	for _, need := range a {
		if need.Resource == "persistentvolumes" {
			roles = append(roles, volumeRole+", bound cluster-wide")
		} else {
			roles = append(roles, "handover-mover")
		}
	}
	return strings.Join(distinct(roles), " and ")
}

// String lists every access, as in "create, delete services in shop; create namespaces".
func (a accesses) String() string {
	verbs := map[string][]string{}
	for _, need := range a {
		what := need.Resource
		if need.Namespace != "" {
			what += " in " + need.Namespace
		}
		verbs[what] = append(verbs[what], need.Verb)
	}
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(verbs)) {
		parts = append(parts, strings.Join(verbs[what], ", ")+" "+what)
	}
	return strings.Join(parts, "; ")
}
