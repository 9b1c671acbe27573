package preflight

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/ownstate"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkOwnState finds what the pods read from their own namespace through the API, and would not find in the target.
func checkOwnState(m *move) {
	if len(m.Workloads) == 0 {
		return
	}
	judge, moves := ownstate.NewJudge(m.view, m.Journal, m.In(workload.Workload)), sets.New[string]()
	for _, object := range slices.Concat(m.Objects(), m.forRoutes.Objects()) {
		moves.Insert(subject(object))
	}
	var certain, doubtful []ownstate.Found
	for _, found := range judge.Theirs() {
		switch data := ownstate.DataOf(m.view.Aside(), found.Object); {
		case moves.Has(subject(found.Object)) || m.isPaired(workload.RefOf(found.Object)) || m.hasInTarget(found):
		case data != "":
			m.report(Finding{
				Severity: Blocker, Subject: subject(found.Object),
				Found:  fmt.Sprintf("%s looks after %s, which owns %s.", found.By, named(found.Object), data),
				Breaks: fmt.Sprintf("From %s nothing looks after it, and a copy of it would start without the data.", m.To),
				Fix:    fmt.Sprintf("Create it in %s, and restore its data there.", m.To),
			})
		case found.Doubtful:
			doubtful = append(doubtful, found)
		default:
			certain = append(certain, found)
		}
	}
	reportSecondRuns(m)
	if f := stateFinding(judge, certain); len(certain) > 0 {
		f.Severity, f.Breaks = Blocker, fmt.Sprintf("The new pods look in %s, and start without that state.", m.To)
		f.Fix = "Copy it before they start, with " + f.Fix
		m.report(f)
	}
	if f := stateFinding(judge, doubtful); len(doubtful) > 0 {
		f.Severity, f.Subject, f.Breaks = Warning, "shared", fmt.Sprintf("That may be another application's. If the pods need it, they do not find it in %s.", m.To)
		f.Fix = "If they do, add " + f.Fix
		m.report(f)
	}
}

// reportSecondRuns finds what --with copies though it has pods of its own. Nothing in a move stops those.
func reportSecondRuns(m *move) {
	for _, translated := range m.Carried {
		key, v := view.KeyOf(translated.Object), m.view.Aside()
		if key.Namespace = m.From; translated.By != "with" || key.Kind.Group == "" || v.Get(key) == nil {
			continue
		}
		var running []string
		for _, ref := range ownstate.RunBy(v, v.Get(key)) {
			if m.Get(ref) == nil {
				running = append(running, ref.String())
			}
		}
		if len(running) > 0 {
			m.report(Finding{
				Severity: Blocker, Subject: key.Path(),
				Found:  fmt.Sprintf("%s runs %s.", key, text.Some(running)),
				Breaks: fmt.Sprintf("That goes on in %s, and the resource's copy starts another in %s.", m.From, m.To),
				Fix:    "Suspend the resource, or let it finish. If two may run at once, accept this finding.",
			})
		}
	}
}

// hasInTarget lists a custom kind, since a planner may list more kinds than it may get.
func (m *move) hasInTarget(found ownstate.Found) bool {
	look := m.view.Listed
	if found.Kind.Group == "" {
		look = m.view.Look
	}
	there, _ := look(view.Key{Kind: found.Kind.GroupVersionKind, Namespace: m.To, Name: found.GetName()})
	return there != nil
}

// stateFinding asks for a custom kind whole, so that what is added meanwhile comes too. A bare --with secrets would
// take every Secret that bears no other application's mark.
func stateFinding(judge *ownstate.Judge, all []ownstate.Found) (f Finding) {
	var readers, objects, flags []string
	for _, found := range all {
		word := found.Kind.Resource.String()
		if found.Kind.Group == "" || found.Doubtful || judge.IsAnothers(found.Object) {
			word += "/" + found.GetName()
		}
		if !slices.Contains(f.With, word) {
			f.With, flags = append(f.With, word), append(flags, "--with", word)
		}
		readers, objects = append(readers, found.By.String()), append(objects, workload.RefOf(found.Object).String())
		f.Explains = append(f.Explains, subject(found.Object))
	}
	f.Found = fmt.Sprintf("The pods of %s read from their own namespace what stays behind: %s.", text.Some(distinct(readers)), text.Some(objects))
	f.Fix = text.Command(flags...)
	return f
}
