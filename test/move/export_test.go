package move

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// exportScenes are the scenes of this package's tests.
var exportScenes = map[string]func(*testing.T) *scene{
	"plain": func(t *testing.T) *scene { return newScene(t) },
	"shop":  func(t *testing.T) *scene { return shopScene(t) },
	"shared": func(t *testing.T) *scene {
		s := emptyScene(t, c)
		return s.start(workloadOf("auth", "example.com/auth:1") + workloadOf("shop", "example.com/shop:1") + ingressOf("site", s.host, "/cart=shop", "/login=auth"))
	},
	"nginx": func(t *testing.T) *scene {
		s := emptyScene(t, c)
		s.create("", "{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: "+s.from+"}, spec: {controller: k8s.io/ingress-nginx}}")
		return s.start(workloadOf("auth", "example.com/auth:1") + strings.Replace(ingressOf("auth", s.host, "/=auth"), "traefik", s.from, 1))
	},
	"adopted": func(t *testing.T) *scene {
		s := newScene(t)
		s.create(s.to, workloadOf("auth", "example.com/auth:2"))
		return s
	},
}

// Without -full, each way of forwarding takes some of the scenes.
func TestExportedFoldersEndInTheSameObjectsAsTheLiveMove(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		for name, build := range exportScenes {
			if !*full && !strings.Contains(map[string]string{"alias": "plain", "bridge": "shop nginx"}[way], name) {
				continue
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				live, exported, dir := build(t), build(t), t.TempDir()
				live.expect(0, "move", "--forward", way)
				var plan struct{ Changes []struct{ Do string } }
				require.NoError(t, json.Unmarshal([]byte(exported.expect(0, "plan", "--forward", way, "--export", dir, "-o", "json").stdout), &plan))
				assert.NotContains(t, fmt.Sprint(plan), "create Secret", "the plan is that of the folders")
				folders, err := filepath.Glob(filepath.Join(dir, "*"))
				require.NoError(t, err)
				for _, folder := range folders {
					exported.TakeStep(t, folder)
				}
				assert.Equal(t, live.endState(), exported.endState())
			})
		}
	})
}

var (
	serviceAddress = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+`)
	// An Ingress's fingerprint covers its host, which differs between two scenes.
	fingerprint = regexp.MustCompile(`move-copied: \S+`)
)

// endState is all that both namespaces hold, apart from Secrets and the journal, without what tells two scenes apart.
func (s *scene) endState() string {
	var state strings.Builder
	for _, namespace := range []string{s.from, s.to} {
		for _, kind := range [][2]string{
			{"v1", "Service"}, {"v1", "ConfigMap"}, {"v1", "ServiceAccount"}, {"apps/v1", "Deployment"},
			{"autoscaling/v2", "HorizontalPodAutoscaler"}, {"policy/v1", "PodDisruptionBudget"}, {"networking.k8s.io/v1", "Ingress"},
		} {
			list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": kind[0], "kind": kind[1] + "List"}}
			require.NoError(s, s.Client.List(s.Context(), list, client.InNamespace(namespace)))
			for _, item := range list.Items {
				annotations := item.GetAnnotations()
				delete(annotations, corev1.LastAppliedConfigAnnotation)
				if len(annotations) == 0 {
					annotations = nil
				}
				delete(item.Object, "status")
				item.Object["metadata"] = []any{namespace, item.GetName(), item.GetLabels(), annotations}
				text, err := yaml.Marshal(item.Object)
				require.NoError(s, err)
				state.Write(text)
			}
		}
	}
	plain := strings.NewReplacer(s.from, "FROM", s.to, "TO").Replace(state.String())
	return fingerprint.ReplaceAllString(serviceAddress.ReplaceAllString(plain, "ADDRESS"), "move-copied")
}

func TestAnExportStopsBeforeSwitchingToACopyThatHasFallenBehind(t *testing.T) {
	t.Parallel()
	s, dir := newScene(t), t.TempDir()
	s.expect(0, "plan", "--export", dir)
	s.TakeStep(t, filepath.Join(dir, "01-deploy"))
	s.release(s.from, "auth", "example.com/auth:2")
	assert.Contains(t, s.expect(1, "status", "--wait", "deploy").stderr, "do not commit overlap yet")
	s.release(s.to, "auth", "example.com/auth:2")
	s.expect(0, "status", "--wait", "deploy")
}
