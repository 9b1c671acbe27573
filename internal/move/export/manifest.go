package export

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// Manifest writes an object as a person would: without the server's and the tools' metadata, and with the marks of moves.
func Manifest(object *view.Object) ([]byte, error) { return yaml.Marshal(asWritten(object).Object) }

// Objects returns all that the folders of some commits hold, apart from the Move.
func Objects(commits []Commit) (objects []*view.Object) {
	for _, commit := range commits {
		before, after := ends(commit.Effects)
		for _, object := range slices.Concat(before, after) {
			if object != nil {
				objects = append(objects, asWritten(object))
			}
		}
	}
	return objects
}

func asWritten(object *view.Object) *view.Object {
	written := workload.Written(object, object.GetNamespace())
	if spec, has := object.Object["spec"]; has {
		written.Object["spec"] = spec // With any count that a move holds.
	}
	for _, field := range []string{"annotations", "labels"} {
		marks := tree.Labels(object.Object, "metadata", field)
		maps.DeleteFunc(marks, func(key, _ string) bool { return !strings.HasPrefix(key, policy.Group+"/") })
		tree.SetLabels(written.Object, labels.Merge(tree.Labels(written.Object, "metadata", field), marks), "metadata", field)
	}
	return written
}
