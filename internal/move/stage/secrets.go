package stage

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/secret"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// AcceptSecretValue says that a key of a Secret is not confidential.
const AcceptSecretValue = "secret-value"

// secrets returns the values in both namespaces. Where a list has failed, it has only those that move.
func (s *State) secrets() (*secret.Values, []view.Gap) {
	type listing struct {
		values secret.Values
		gaps   []view.Gap
	}
	j, v := s.Journal, s.View.Aside()
	found := view.Once(v, "secret values "+j.From+" "+j.To, func() *listing {
		found := &listing{}
		for _, namespace := range []string{j.From, j.To} {
			if ctx, c := v.Client(); c == nil {
				break
			} else if err := found.values.List(ctx, c, namespace); err != nil {
				found.gaps = append(found.gaps, view.NewGap("list secrets in "+namespace, err))
			}
		}
		named := v.List(view.KindOf[*corev1.Service](), j.From, nil)
		for _, copied := range j.Copies {
			named = append(named, v.Get(copied.In(j.From)))
		}
		for _, object := range named {
			if object != nil {
				found.values.Learn(object)
			}
		}
		return found
	})
	return &found.values, found.gaps
}

// HideSecrets is for a user's text that goes into an object.
func (s *State) HideSecrets(text string) string {
	values, _ := s.secrets()
	return values.Hide(text)
}

// requireNoSecretIn adds an obstacle for each key of a Secret whose value the objects hold. breaks says who would read it.
func (s *State) requireNoSecretIn(w *Work, breaks string, objects ...*view.Object) {
	values, _ := s.secrets()
	for _, object := range objects {
		values.Learn(object)
	}
	places, sources := map[string][]string{}, map[string]secret.Source{}
	for _, object := range objects {
		for _, leak := range values.In(object) {
			subject := leak.Source.Secret.Path() + "/" + leak.Source.Key
			places[subject], sources[subject] = append(places[subject], object.GetKind()+" "+object.GetName()+" ("+leak.Field+")"), leak.Source
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(places)) {
		w.obstructBy(s, Finding{
			ID: AcceptSecretValue, Subject: subject, Breaks: breaks,
			Found: "The value of " + sources[subject].String() + " is in " + text.Some(slices.Compact(slices.Sorted(slices.Values(places[subject])))) + ".",
			Fix:   "Refer to the Secret there instead, or take the value out.",
		})
	}
}

// RequireRecordable is for a route that the Move will keep for a rollback. It drops a tool's copy of an earlier
// version if that holds a Secret's value, since nobody edits those.
func (s *State) RequireRecordable(w *Work, route client.Object) {
	values, gaps := s.secrets()
	s.View.IgnoringRefusals().Miss(gaps...)
	for _, key := range []string{corev1.LastAppliedConfigAnnotation, "kapp.k14s.io/original"} {
		if earlier := route.GetAnnotations()[key]; values.Hide(earlier) != earlier {
			workload.Unannotate(route, key)
		}
	}
	if !s.Journal.Exported { // All of an export is searched.
		s.requireNoSecretIn(w, "The Move would keep it for a rollback, where every planner and auditor can read it.", view.Unstructured(route))
	}
}

// obstructBy adds a finding as an obstacle, unless it is or has been accepted.
func (w *Work) obstructBy(s *State, f Finding) {
	if f.Severity, f.Blocks = Obstacle, true; f.IsNamedIn(s.Accept) {
		w.Accepted = append(w.Accepted, f.Key())
	} else if !s.Journal.Accepts(f.Key()) {
		w.Obstacles = append(w.Obstacles, f)
	}
}

// RequireExportable finds the Secrets' values in objects that are meant for Git.
func (s *State) RequireExportable(objects []*view.Object) (w Work) {
	_, gaps := s.secrets()
	for _, gap := range gaps {
		w.obstructBy(s, Finding{
			ID: string(Unseen), Subject: AcceptSecretValue,
			Found: "Could not " + gap.String() + ".", Breaks: "The export may hold the value of one.",
		})
	}
	s.requireNoSecretIn(&w, "The export would write it into files meant for Git.", objects...)
	return w
}
