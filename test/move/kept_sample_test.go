package move

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// What the two namespaces are called in a sample, and how the key of its journal begins.
const (
	keptFrom, keptTo = "old-kept", "new-kept"
	keptJournal      = keptFrom + "/ConfigMap/handover-move-"
)

// keptObjects maps namespace/Kind/name to an object, without its status.
type keptObjects map[string]json.RawMessage

// keptState is one line of a sample: the cluster at one moment. The first line is from before the move.
type keptState struct {
	Name string    `json:"name"`
	At   time.Time `json:"at"`
	// Lock is the journal's lock. It is set if the CLI was still running, so the state is what a kill would leave.
	Lock string `json:"lock,omitempty"`
	// Changes are the objects that differ from the line before, with null for one that was deleted.
	Changes keptObjects `json:"changes"`
	// Files are the exported folders that have yet to be applied.
	Files map[string]string `json:"files,omitempty"`
	keptMove

	objects keptObjects
}

// keptMove is on a sample's first line. The oldest samples, all of the Service auth, have none.
type keptMove struct {
	Scene     string `json:"scene,omitempty"`
	Selection string `json:"selection,omitempty"`
	// Flags go to each run of move.
	Flags []string `json:"flags,omitempty"`
}

// journalKey is empty after a purge.
func (state keptState) journalKey() string {
	for key := range state.objects {
		if strings.HasPrefix(key, keptJournal) {
			return key
		}
	}
	return ""
}

func readKept(tb testing.TB, file string) (states []keptState) {
	content, err := os.ReadFile(file)
	require.NoError(tb, err)
	objects := keptObjects{}
	for line := range bytes.Lines(content) {
		var state keptState
		require.NoError(tb, json.Unmarshal(line, &state), file)
		maps.Copy(objects, state.Changes)
		maps.DeleteFunc(objects, func(_ string, object json.RawMessage) bool { return string(object) == "null" })
		state.objects = maps.Clone(objects)
		states = append(states, state)
	}
	return states
}

// keptKinds are in the order in which they are restored.
func keptKinds() [][2]string {
	return [][2]string{
		{"v1", "Namespace"}, {"v1", "ServiceAccount"}, {"v1", "Secret"}, {"v1", "ConfigMap"}, {"apps/v1", "Deployment"},
		{"batch/v1", "CronJob"}, {"autoscaling/v2", "HorizontalPodAutoscaler"}, {"networking.k8s.io/v1", "NetworkPolicy"},
		{"v1", "Service"}, {"gateway.networking.k8s.io/v1", "ReferenceGrant"},
		{"networking.k8s.io/v1", "Ingress"}, {"gateway.networking.k8s.io/v1", "HTTPRoute"},
	}
}

// written returns a namespace and what people and Handover wrote in it. What Kubernetes derives is left out.
func (s *scene) written(ctx context.Context, namespace string) (map[string]*unstructured.Unstructured, error) {
	objects := map[string]*unstructured.Unstructured{}
	for _, kind := range keptKinds() {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(kind[0])
		list.SetKind(kind[1] + "List")
		var within client.ListOption = client.InNamespace(namespace)
		if kind[1] == "Namespace" {
			within = client.MatchingFields{"metadata.name": namespace}
		}
		if err := s.Client.List(ctx, list, within); err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		for _, object := range list.Items {
			if object.GetName() == "default" || object.GetName() == "kube-root-ca.crt" {
				continue
			}
			delete(object.Object, "status")
			for _, field := range []string{"managedFields", "resourceVersion", "generation", "generateName", "creationTimestamp"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "deployment.kubernetes.io/revision")
			if len(object.GetAnnotations()) == 0 {
				object.SetAnnotations(nil)
			}
			objects[path.Join(namespace, kind[1], object.GetName())] = &object
		}
	}
	return objects, nil
}
