package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/policy"
)

// lacksDefinition holds in a cluster without the chart, or with one from before the resource Move.
func (m *Mover) lacksDefinition() bool {
	_, err := m.Client.RESTMapper().RESTMapping(journal.Kind.GroupKind())
	return meta.IsNoMatchError(err)
}

// withDefinition adds its creation to the changes that a user is asked about.
func (m *Mover) withDefinition(changes []Change) []Change {
	if len(changes) == 0 || !m.lacksDefinition() {
		return changes
	}
	return slices.Insert(changes, 0, Change{Step: stage.Preflight, Do: "create the CustomResourceDefinition moves." + policy.Group + ", for the record of the move", Undo: "it stays"})
}

func (m *Mover) define(ctx context.Context, r *stage.Runner) error {
	if !m.lacksDefinition() {
		return nil
	}
	definition := &view.Object{}
	err := yaml.Unmarshal(journal.CRD, definition)
	if err = cmp.Or(err, client.IgnoreAlreadyExists(m.Client.Create(ctx, definition))); err != nil {
		return fmt.Errorf("the cluster lacks the resource Move, and an administrator must apply the chart's crds/moves.yaml: %w", err)
	}
	return r.Until(ctx, func(*stage.State) (string, error) {
		if meta.MaybeResetRESTMapper(m.Client.RESTMapper()); m.lacksDefinition() {
			return "the API server to serve the resource Move", nil
		}
		return "", nil
	})
}

// Import makes a Move of a released journal. It changes nothing if that has been done.
func (m *Mover) Import(ctx context.Context, j *journal.Journal) error {
	_, err := m.locked(ctx, j, func(ctx context.Context, r *stage.Runner) error {
		if j.Exported { // Its commits go on writing the ConfigMap.
			r.Journal.Progress, r.Journal.State = j.Progress, j.State
		}
		return r.Save(ctx)
	})
	return err
}
