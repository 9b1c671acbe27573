package carry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Translated is one object that --carry makes of another.
type Translated struct {
	// Source is the original, as Kind/namespace/name.
	Source string `json:"source"`
	// Says is its line in the plan.
	Says string `json:"says"`
	// Bridging is set if a cleanup deletes it, once nothing that stays behind needs it.
	Bridging bool         `json:"bridging,omitempty"`
	Object   *view.Object `json:"object"`
	// By is the word of --carry that asks for it.
	By string `json:"-"`
}

// Preview returns what a move would carry, and what only the owners of other namespaces may create.
func Preview(s *stage.State) (carried, forOwners []Translated) {
	s = s.Aside() // The stage reports what it cannot read.
	t := translate(s, true)
	if t == nil {
		return nil, nil
	}
	made := slices.DeleteFunc(t.translations, func(translated translation) bool {
		stored := s.View.Get(view.KeyOf(translated.object))
		return stored != nil && !isCarried(s, stored)
	})
	return show(append(t.founding, made...)), show(t.forOwners)
}

// Outdated names what the move has carried and is about to delete, since its source has gone.
func Outdated(s *stage.State) (keys []view.Key) {
	if len(s.Journal.Carried) == 0 {
		return nil
	}
	s = s.Aside()
	for _, effect := range s.Simulate(Over(s)) {
		if effect.Changes() && s.View.Get(effect.Key) == nil {
			keys = append(keys, effect.Key)
		}
	}
	return keys
}

func show(all []translation) (shown []Translated) {
	for _, t := range all {
		if t.object.GetKind() == workload.KindSecret {
			t.object = t.object.DeepCopy()
			delete(t.object.Object, "data")
		}
		shown = append(shown, Translated{
			Source: view.KeyOf(t.source).Path(), Says: view.Name(t.object) + " " + t.does, Bridging: t.bridging, Object: t.object, By: t.carrier,
		})
	}
	return shown
}

// Command creates the object.
func (t Translated) Command() string {
	manifest, _ := t.Object.MarshalJSON() // It came from JSON.
	return text.Command("printf", "%s", strings.TrimSpace(string(manifest))) + " | kubectl apply --filename -"
}

// Refusals tries the objects as dry runs, so that a move does not begin with one that it cannot create. RBAC, for
// one, lets nobody grant a right that they lack. Nothing can be tried in a namespace that does not exist yet.
func Refusals(ctx context.Context, c client.Client, carried []Translated) (refusals []string) {
	for _, t := range carried {
		if t.Object.GetKind() == workload.KindSecret { // It is shown without its values, and may not be valid so.
			continue
		}
		err := c.Create(ctx, t.Object.DeepCopy(), client.DryRunAll)
		lacksVerb := err != nil && strings.Contains(err.Error(), `cannot create resource "`) // The check permissions says so.
		if (apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)) && !lacksVerb {
			refusals = append(refusals, fmt.Sprintf("%s cannot be carried: %v", strings.Replace(t.Source, "/", " ", 1), err))
		}
	}
	return refusals
}
