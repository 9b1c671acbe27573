// Package export writes a move's stages as folders of manifests, one for each commit. A folder is the
// difference that its stage makes, and its rollback is the same difference the other way.
package export

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Files maps slash-separated paths to their contents.
type Files map[string][]byte

// crdFile is for a cluster without the chart, since each commit holds the Move.
const crdFile = "crd/moves.yaml"

// Commit is a stage that changes objects.
type Commit struct {
	Name    string
	Effects []stage.Effect
	// Undo is the stage's work in the other direction. Only what must be done by hand is taken from it.
	Undo  stage.Work
	Notes []string
	// Journal is as the commit leaves it, apart from its steps and its phase.
	Journal *journal.Journal
}

// Write returns the folders. waitFlags go on each command that waits for a commit.
func Write(commits []Commit, waitFlags string) (Files, error) {
	files := Files{}
	var steps []journal.Step
	for i, commit := range commits {
		folder := fmt.Sprintf("%02d-%s", i+1, commit.Name)
		before, after := ends(commit.Effects)
		undone, done := commit.Journal.Clone(), commit.Journal.Clone()
		undone.Steps, undone.Phase = steps, journal.RollingBack
		steps = append(slices.Clone(steps), journal.Step{Name: commit.Name})
		done.Steps, done.Phase = steps, journal.Moving
		if i == 0 {
			undone.Phase, files[path.Join(folder, crdFile)] = journal.RolledBack, journal.CRD
		}
		if i == len(commits)-1 {
			done.Phase = journal.Moved
		}
		if err := files.addCommit(path.Join(folder, "rollback"), after, before, undone); err != nil {
			return nil, err
		}
		if err := files.addCommit(folder, before, after, done); err != nil {
			return nil, err
		}
		files[path.Join(folder, "README.md")] = []byte(files.readme(folder, commit, waitFlags))
	}
	return files, nil
}

// ends returns each object that the effects change, as it was before the first and is after the last.
func ends(effects []stage.Effect) (before, after []*view.Object) {
	positions := map[view.Key]int{}
	for _, effect := range effects {
		if at, seen := positions[effect.Key]; seen {
			after[at] = effect.After
		} else if effect.Changes() {
			positions[effect.Key] = len(after)
			before, after = append(before, effect.Before), append(after, effect.After)
		}
	}
	return before, after
}

// addCommit leaves a Namespace in place, with its guards: others may have come to use it.
func (f Files) addCommit(folder string, from, to []*view.Object, j *journal.Journal) error {
	var applied, deleted []*view.Object
	for i := range to {
		if to[i] != nil {
			applied = append(applied, to[i])
		} else if from[i] != nil && !workload.IsFounding(from[i]) {
			deleted = append(deleted, from[i])
		}
	}
	record, err := j.Object()
	if err != nil {
		return err
	}
	if err := f.addFolder(folder, append(applied, record)); err != nil || len(deleted) == 0 {
		return err
	}
	return f.addFolder(path.Join(folder, "delete"), deleted)
}

func (f Files) addFolder(folder string, objects []*view.Object) error {
	kustomization := []byte("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nsortOptions:\n  order: fifo\nresources:\n")
	for _, object := range objects {
		data, err := Manifest(object)
		if err != nil {
			return err
		}
		name := fileName(object)
		f[path.Join(folder, name)] = data
		kustomization = fmt.Appendf(kustomization, "  - %s\n", name)
	}
	f[path.Join(folder, "kustomization.yaml")] = kustomization
	return nil
}

// fileName leaves room for the extension within the 255 bytes of a file's name.
func fileName(object *view.Object) string {
	return workload.Shorten(strings.TrimPrefix(object.GetNamespace()+"_"+strings.ToLower(object.GetKind())+"_"+object.GetName(), "_"), 240) + ".yaml"
}
