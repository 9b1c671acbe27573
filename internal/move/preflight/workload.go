package preflight

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// checkWorkload finds what stands behind the Service and cannot be copied.
func checkWorkload(m *move) {
	others := m.uncopied()
	member := cmp.Or(m.Journal.Member(m.name), &journal.Member{})
	if m.name != "" && len(m.Workloads)+len(others)+len(m.unread) == 0 && !member.Swapped && !member.External { // It may select one pod of a StatefulSet.
		m.report(nothingToMove(m, member))
	}
	for _, other := range others {
		f := Finding{
			Severity: Blocker, Subject: other.Kind + "/" + m.From + "/" + other.Name,
			Found:  fmt.Sprintf("The Service selects %s %s/%s, which cannot be copied.", other.Kind, m.From, other.Name),
			Breaks: "Its pods stay behind, and get no more of the Service's traffic.",
			Fix:    fmt.Sprintf("Deploy it in %s yourself and accept this finding, or take it out of the Service's selector.", m.To),
		}
		if other.Kind == "StatefulSet" {
			f.Found = fmt.Sprintf("StatefulSet %s/%s has a claim for each pod, and their volumes do not follow: none is Bound, %s has claims of those names, or you have chosen so.", m.From, other.Name, m.To)
			f.Breaks = "It is not copied, and its pods get no more of the Service's traffic."
			f.Fix = fmt.Sprintf("Deploy it in %s and fill it, by its own replication or from a backup, then accept this finding. The old claims stay. "+
				"Or let them follow: once they are Bound, set the volumes of any namesakes to Retain, and delete those claims and their StatefulSet in %[1]s.", m.To)
		}
		m.report(f)
	}
	for _, use := range slices.Concat(m.Missing, m.forRoutes.Missing) {
		if !use.Optional && m.view.Aside().Get(use.In(m.To)) == nil { // The check target-only has the rest.
			m.report(Finding{
				Severity: Blocker, Subject: use.Kind + "/" + m.From + "/" + use.Name,
				Found:  fmt.Sprintf("%s %s/%s needs %s %s, which does not exist.", use.By.Kind, m.From, use.By.Name, use.Kind, use.Name),
				Breaks: "The copy cannot start without it.",
				Fix:    "Create it, or remove the reference.",
			})
		}
	}
}

func nothingToMove(m *move, member *journal.Member) Finding {
	f := Finding{
		Severity: Blocker,
		Found:    fmt.Sprintf("%s selects no workload.", named(m.Service)),
		Breaks:   "There is nothing to copy, so nothing would answer in " + m.To + ".",
		Fix:      "Compare the Service's selector with the labels of the workload's pod template.",
	}
	f.Final = workload.Forwards(m.Service)
	switch {
	case member.Idle:
		f.Severity, f.Breaks = Warning, fmt.Sprintf("It moves as it is. Pods that come to match it get its traffic in %s, and not in %s.", m.To, m.From)
	case m.Service.Spec.Type == corev1.ServiceTypeExternalName:
		f.Found = fmt.Sprintf("%s is already an alias of %s.", named(m.Service), m.Service.Spec.ExternalName)
		f.Fix = "Move the Service that it points to."
	case len(m.Service.Spec.Selector) == 0:
		f.Found = fmt.Sprintf("%s has no selector.", named(m.Service))
		f.Breaks = "Someone else writes its endpoints, and a move copies none, so nothing would answer in " + m.To + "."
		f.Fix = "Move whatever keeps its EndpointSlices."
		if m.Journal.Selection.Ways() > 0 && len(m.Journal.Selection.Names) == 0 {
			f.Final, f.Subject = false, subject(m.Service)
			f.Fix = fmt.Sprintf("Accept this finding to leave it in %s, and add --neighbour %s if the pods call it by its bare name.", m.From, m.name)
		}
	}
	return f
}

// uncopied returns a StatefulSet whose claims do not follow, a bare Pod, and whatever else controls a selected Pod.
func (m *move) uncopied() (others []workload.Ref) {
	for _, w := range m.Workloads {
		if m.Journal.StaysWithClaims(w.Object) {
			others = append(others, w.Ref)
		}
	}
	for _, pod := range workload.SelectedPods(m.view, m.Service) {
		// With its kind out of sight, a workload is not known to be missing.
		if owner := workload.OwnerOf(pod); pod.DeletionTimestamp == nil && m.Get(owner) == nil && !m.Journal.StopsFirst(owner) &&
			!slices.ContainsFunc(m.unread, func(gap view.Gap) bool { return gap.Key.Kind.Kind == owner.Kind }) {
			others = append(others, owner)
		}
	}
	return slices.Compact(slices.SortedFunc(slices.Values(others), workload.Ref.Compare))
}
