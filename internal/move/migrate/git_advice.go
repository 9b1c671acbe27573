package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/export"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// GitMustHold says what must be committed before a paused Argo CD or Flux syncs again.
// It returns "" if neither owns an old Service or workload.
func (m *Mover) GitMustHold(ctx context.Context, j *journal.Journal) (string, error) {
	s := m.reader(j).Look(ctx)
	synced := syncedFromGit(s)
	if len(synced) == 0 {
		return "", s.View.Err()
	}
	var out strings.Builder
	out.WriteString("Before sync resumes, Git must hold this, or the sync undoes the move:\n")
	changes := changesForGit(j)
	for _, object := range synced {
		if release := j.ReleaseOf(object); release != nil && release.Whole && object.GetLabels()[helmrelease.FluxGroup+"/name"] != "" {
			changes = append(changes, "for release "+release.Name+": "+helmrelease.ForFlux(j, *release))
		}
	}
	for _, change := range distinct(changes) {
		out.WriteString("- " + change + "\n")
	}
	out.WriteString("- the Services below, with their annotations and labels\n")
	if commands := resumeFlux(s.View.Aside(), synced); len(commands) > 0 {
		out.WriteString("\nPush, then run these in order. Flux resumes from the last commit that it has fetched.\n")
		out.WriteString("    " + strings.Join(commands, "\n    ") + "\n\n")
	}
	for _, namespace := range []string{j.From, j.To} {
		for _, service := range s.View.List(view.KindOf[*corev1.Service](), namespace, nil) {
			if j.Member(service.GetName()) == nil && !s.Owns(service) {
				continue
			}
			data, err := export.Manifest(service)
			if err != nil {
				return "", err
			}
			out.WriteString("---\n" + string(data))
		}
	}
	return out.String(), s.View.Err()
}

// syncedFromGit returns the old objects that carry the marks of Argo CD or Flux.
func syncedFromGit(s *stage.State) (synced []metav1.Object) {
	for _, service := range s.Selecting(stage.Onward) {
		synced = append(synced, service)
	}
	for _, old := range s.Journal.Replaced {
		if object := s.View.Aside().Get(old.In(s.Journal.From)); object != nil {
			synced = append(synced, object)
		}
	}
	return slices.DeleteFunc(synced, func(object metav1.Object) bool { return !workload.SyncedFromGit(object) })
}

func changesForGit(j *journal.Journal) (changes []string) {
	var copies []string
	for _, object := range j.Copies {
		copies = append(copies, object.String())
	}
	changes = append(changes, fmt.Sprintf("in namespace %s: %s", j.To, strings.Join(copies, ", ")))
	for _, old := range j.Replaced {
		switch {
		case !old.Plays(workload.Workload):
		case workload.KindNamed(old.Kind).Pods.OnOrOff:
			changes = append(changes, fmt.Sprintf("%s stopped, as it is now", old.In(j.From)))
		default:
			changes = append(changes, fmt.Sprintf("%s with replicas: 0", old.In(j.From)))
		}
	}
	rerouted := func(kind, oldName, newName string) string {
		return fmt.Sprintf("%[1]s %[2]s/%[3]s with the routes that moved, and %[1]s %[4]s/%[5]s without them (remove it if it has no others)",
			kind, j.To, newName, j.From, oldName)
	}
	for _, entry := range j.Ingresses {
		changes = append(changes, rerouted(workload.KindIngress, entry.Name, entry.NewName))
	}
	for _, entry := range j.Routes {
		changes = append(changes, rerouted(entry.Kind, entry.Name, entry.NewName))
	}
	return changes
}

var (
	fluxKustomization = schema.GroupVersionKind{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Kind: "Kustomization"}
	// fluxSourceWords are the flux CLI's names for the kinds of source.
	fluxSourceWords = map[string]string{"GitRepository": "git", "OCIRepository": "oci", "Bucket": "bucket"}
)

// resumeFlux returns the commands that resume the objects' Kustomizations, after those that fetch their sources.
// Resumed any sooner, a Kustomization tries to apply the commit from before the move.
func resumeFlux(v *view.View, objects []metav1.Object) []string {
	var fetch, resume []string
	for _, object := range objects {
		key := view.Key{Kind: fluxKustomization, Namespace: object.GetLabels()[fluxKustomization.Group+"/namespace"], Name: object.GetLabels()[fluxKustomization.Group+"/name"]}
		if key.Name == "" || v.Get(key) == nil {
			continue
		}
		source := tree.Labels(v.Get(key).Object, "spec", "sourceRef")
		if word := fluxSourceWords[source["kind"]]; word != "" {
			fetch = append(fetch, text.Command("flux", "reconcile", "source", word, source["name"], "--namespace", cmp.Or(source["namespace"], key.Namespace)))
			resume = append(resume, text.Command("flux", "resume", "kustomization", key.Name, "--namespace", key.Namespace))
		}
	}
	return distinct(append(fetch, resume...))
}
