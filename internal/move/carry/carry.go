// Package carry translates what grants or limits access, so that it treats the pods in the new namespace as it
// does those in the old. It also copies a controller's own state. It runs only when asked, and a move edits no original.
package carry

import (
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
)

// carrier is one word of --carry.
type carrier struct {
	name      string
	translate func(*translator)
}

const everything = "all"

var carriers = []carrier{
	{"rbac", (*translator).rbac},
	{"network-policy", (*translator).networkPolicies},
	{"monitors", (*translator).monitors},
	{"mesh", (*translator).mesh},
	{Neighbours, (*translator).neighbours},
}

// Validate refuses a word that --carry does not take.
func Validate(asked []string) error {
	var names []string
	for _, c := range carriers {
		names = append(names, c.name)
	}
	for _, word := range asked {
		if word != everything && !slices.Contains(names, word) {
			return fmt.Errorf("--carry cannot take %q: use %s or %s", word, strings.Join(names, ", "), everything)
		}
	}
	return nil
}

// Asks reports whether the words of --carry include one.
func Asks(words []string, name string) bool {
	return slices.Contains(words, name) || slices.Contains(words, everything)
}

// Over comes before the copies, so that no new pod starts without its rights or its isolation.
func Over(s *stage.State) (w stage.Work) {
	t := translate(s, false)
	if t == nil {
		return w
	}
	if len(t.translations) > 0 {
		w = copies.CreateNamespace(s)
	}
	for _, lasting := range t.founding {
		w.Edit(stage.Create(lasting.object).Saying("create %s, which %s", view.Name(lasting.object), lasting.does).Undoing("it stays"))
	}
	w.Add(t.work)
	newHasWork := copies.NewHasWork(s)
	var state []translation
	for _, translated := range t.translations {
		if translated.carrier == with {
			state = append(state, translated)
		} else {
			place(s, &w, translated, newHasWork)
		}
	}
	placeState(s, &w, state)
	if newHasWork { // What guards the pods that serve stays, whatever becomes of the old side.
		return w
	}
	placed := s.Fork()
	placed.Simulate(w)
	w.Add(removeOutdated(placed, t.translations))
	return w
}
