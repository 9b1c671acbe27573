package preflight

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

func kubectl(args ...string) string { return text.Command(append([]string{"kubectl"}, args...)...) }

// patchArgs tells a JSON patch, which is a list, from a merge patch.
func patchArgs(resource string, object view.Key, patch string) []string {
	patchType := "merge"
	if strings.HasPrefix(patch, "[") {
		patchType = "json"
	}
	return []string{"patch", resource, object.Name, "--namespace", object.Namespace, "--type", patchType, "--patch", patch}
}

// inTarget puts the target's creation, if it does not exist, before commands that need it. It gets the guards that the
// move would have given it. Several findings may print that, so it can be run twice.
func (m *move) inTarget(commands ...string) []string {
	if len(m.founding) == 0 {
		return commands
	}
	create := kubectl("create", "namespace", m.To)
	if !m.foundsBare() || len(m.founding) > 1 {
		manifests, _ := json.Marshal(tree.Node{"apiVersion": "v1", "kind": "List", "items": m.founding}) // They came from JSON.
		create = text.Command("printf", "%s", string(manifests)) + " | " + kubectl("apply", "--server-side", "--filename", "-")
	}
	return slices.Insert(commands, 0, kubectl("get", "namespace", m.To)+" || "+create)
}

// foundsBare holds if the Namespace that the move creates has no label or annotation.
func (m *move) foundsBare() bool {
	return len(m.founding[0].GetLabels())+len(m.founding[0].GetAnnotations()) == 0
}

// copyCommand copies an object to the target, under name, without its owners' marks and the annotations
// in drop. It can be run twice, and a release that is installed there later adopts the copy. Of an
// object that could not be read, source needs only the namespace and name.
func (m *move) copyCommand(resource string, source *metav1.ObjectMeta, name string, drop ...string) string {
	// The patch is the difference of the two, so whatever only before has is cleared.
	before := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: source.Namespace, Name: source.Name, UID: "cleared", ResourceVersion: "cleared",
		Labels: source.Labels, Annotations: source.Annotations, OwnerReferences: source.OwnerReferences, Finalizers: source.Finalizers,
	}}
	if source.UID == "" {
		before.Labels, before.Annotations, before.OwnerReferences = map[string]string{"": ""}, map[string]string{"": ""}, make([]metav1.OwnerReference, 1)
	}
	after := &metav1.PartialObjectMetadata{ObjectMeta: workload.CleanMeta(source, m.To)}
	after.Name = name
	for _, key := range drop {
		delete(after.Annotations, key)
	}
	patch, _ := client.MergeFrom(before).Data(after) // Metadata always marshals.

	apply := []string{"apply", "--server-side", "--filename", "-"}
	if after.Annotations[workload.AnnotationHelmRelease] != "" {
		apply = append(apply, "--field-manager", "helm")
	}
	return kubectl(append(patchArgs(resource, keyOf(before), string(patch)), "--dry-run=client", "--output", "json")...) + " | " + kubectl(apply...)
}
