package move

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// TestModelFollowsEveryField leaves nothing to chance: each field has an object of its own, in which it alone changes.
// Any other change to that object could carry the field along, and hide that it is not compared.
func TestModelFollowsEveryField(t *testing.T) {
	installModelGateway(t)
	t.Parallel()
	for _, kind := range slices.Sorted(maps.Keys(modelFields())) {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := newModelWorld(t, 0, &modelTally{})
			w.deploy(modelWorkload("Deployment", "web", "", "", "")+modelService("web", "web", "")+modelSample(kind, "sample", w.host), "")
			changes := w.validChanges(w.member(kind, "sample"))
			require.NotEmpty(t, changes)
			for i := range changes {
				w.deploy(modelSample(kind, fmt.Sprint("field-", i), w.host), "")
			}
			w.move(modelOverlap)
			for i, change := range changes {
				m := w.member(kind, fmt.Sprint("field-", i))
				w.apply(m, modelOld, change)
			}
			w.move(modelEnd)
		})
	}
}

func (w *modelWorld) member(kind, name string) *modelMember {
	return w.members[slices.IndexFunc(w.members, func(m *modelMember) bool { return m.kind.Kind == kind && m.name == name })]
}

// validChanges takes one field from each group, or all of them if the flag -full is set.
func (w *modelWorld) validChanges(sample *modelMember) (changes []func(map[string]any)) {
	covered := map[string]bool{}
	for _, field := range modelFields()[sample.kind.Kind] {
		group, change := modelGroupOf(field), w.changeOf(field, false)
		if (*full || !covered[group]) && w.write(sample, modelOld, []func(map[string]any){change}, client.DryRunAll) {
			changes, covered[group] = append(changes, change), true
		}
	}
	w.Logf("%d of %d fields are edited", len(changes), len(modelFields()[sample.kind.Kind]))
	return changes
}

// modelGroupOf joins what lies deep in one field, such as a probe, and the fields of pods in all kinds but Deployment.
func modelGroupOf(field modelField) string {
	keys := strings.Split(field.name, ".")
	switch before, _, inPod := strings.Cut(field.name, ".template.spec."); {
	case keys[0] == "Deployment":
		return strings.Join(keys[:min(len(keys), 6)], ".")
	case inPod:
		return before
	}
	return strings.Join(keys[:min(len(keys), 5)], ".")
}

// modelSample returns an object with what it needs to be moved. Workloads are stopped, which saves their pods.
func modelSample(kind, name, domain string) string {
	stopped := func(pod, container string) string {
		return modelWorkload("Deployment", name, "replicas: 0,", pod, container)
	}
	return map[string]string{
		"Deployment":              stopped("", ""),
		"StatefulSet":             modelWorkload(kind, name, "replicas: 0,", "", ""),
		"DaemonSet":               modelWorkload(kind, name, "", "", ""),
		"CronJob":                 modelCronJob(name),
		"HorizontalPodAutoscaler": modelAutoscaler(name) + stopped("", ""),
		"PodDisruptionBudget":     modelBudget(name) + stopped("", ""),
		"ServiceAccount":          modelAccount(name) + stopped("serviceAccountName: "+name+",", ""),
		"ConfigMap":               modelConfigMap(name) + stopped("", "envFrom: [{configMapRef: {name: "+name+"}}],"),
		"Secret":                  modelSecret(name) + stopped("", "envFrom: [{secretRef: {name: "+name+"}}],"),
		"Service":                 modelBalancer(name, "web"),
		"NetworkPolicy":           modelPolicy(name, "web"),
		"Ingress":                 modelIngress(name, "web", domain),
		"HTTPRoute":               modelHTTPRoute(name, "web", domain),
	}[kind]
}
