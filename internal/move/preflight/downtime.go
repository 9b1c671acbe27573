package preflight

import (
	"fmt"
	"slices"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkDowntime asks for consent to each workload that stops before its copy starts.
func checkDowntime(m *move) {
	for _, w := range m.Workloads {
		swapped, stops := journal.Entry(m.Journal.Swapped, w.Ref)
		if !stops {
			continue
		}
		why, sideBySide := m.whyStopsFirst(w)
		f := Finding{
			Severity: Blocker, Subject: subject(w.Object),
			Found:  fmt.Sprintf("%s stops before its copy starts, since %s.", named(w.Object), why),
			Breaks: pauseOf(w, swapped.ByMember),
			Fix:    "Choose a time when that does no harm, and add --accept downtime.",
		}
		if others := m.stoppingWith(w.Ref); len(others) > 0 {
			f.Found += fmt.Sprintf(" It shares storage with %s, so they stop together.", text.Some(others))
		}
		if sideBySide != "" {
			f.Fix += fmt.Sprintf(" If old and new pods may run at once, add --accept %s instead.", sideBySide)
		}
		m.report(f)
	}
}

// whyStopsFirst also returns the key of --accept, if any, with which it runs beside its copy.
func (m *move) whyStopsFirst(w podSet) (why, sideBySide string) {
	switch claims := m.followingClaims(w.Ref); {
	case len(claims) == 1:
		return "the volume of its claim " + claims[0] + " follows it", ""
	case len(claims) > 1:
		return "the volumes of its claims " + text.Some(claims) + " follow it", ""
	case workload.KeepsData(w.Object):
		return "the volumes that it gets if it is scaled up meanwhile follow it", ""
	case m.Journal.WhyAlone(w.Object) == "":
		return "each of its pods has a name of its own", "headless"
	case w.Kind == "DaemonSet" && workload.HoldsNodePorts(w.Object): // Its copy has no other Node to start on.
		return m.Journal.WhyAlone(w.Object), ""
	}
	return m.Journal.WhyAlone(w.Object), "singleton"
}

func pauseOf(w podSet, byMember bool) string {
	kind, pods := workload.KindOf(w.Object).Pods, workload.ScaleOf(w.Object)
	switch {
	case pods == 0:
		return "Nothing, while it stays stopped."
	case kind.Batch:
		return "No Job starts until those that run have ended and the volumes have moved."
	case pods == 1 && !kind.OnOrOff:
		return "Its callers see one restart: calls fail until the new pod is ready."
	case byMember:
		return fmt.Sprintf("Its %d members restart one at a time, from the last. Calls to the one that is down fail.", pods)
	}
	return "All its pods stop at once: calls fail until the new ones are ready."
}

// followingClaims names a workload's claims whose volumes follow it.
func (m *move) followingClaims(ref workload.Ref) (claims []string) {
	for _, volume := range m.Journal.Volumes {
		if slices.Contains(volume.Users, ref) {
			claims = append(claims, volume.Claim)
		}
	}
	return claims
}

// stoppingWith names the workloads that share a volume with one, or with those in turn.
func (m *move) stoppingWith(ref workload.Ref) (others []string) {
	for _, group := range m.Journal.Groups() {
		for _, other := range group {
			if other.Ref != ref && slices.ContainsFunc(group, func(swapped journal.Swapped) bool { return swapped.Ref == ref }) {
				others = append(others, other.String())
			}
		}
	}
	return distinct(others)
}
