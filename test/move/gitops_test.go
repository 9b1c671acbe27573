package move

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/handover/internal/move/journal"
	"example.com/handover/test/cluster"
)

func TestExportedFoldersReachTheSameEndAndRollBack(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		s, dir := shopScene(t), t.TempDir()
		s.expect(0, "plan", "--forward", way, "--export", dir)
		assert.Contains(t, s.expect(2, "plan", "--export", dir).stderr, "is not empty")
		require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
			text, _ := os.ReadFile(filepath.Join(dir, path))
			assert.NotRegexp(t, `(?m)^kind: Secret|s3cret|resourceVersion|managedFields|creationTimestamp:|allow-duplicate-ingress`, string(text), path)
			return err
		}))
		readme, err := os.ReadFile(filepath.Join(dir, "01-deploy", "README.md"))
		require.NoError(t, err)
		assert.Contains(t, string(readme), "First provide Secret "+s.to+"/database")

		folders, err := filepath.Glob(filepath.Join(dir, "*"))
		require.NoError(t, err)
		for _, folder := range folders {
			s.TakeStep(t, folder)
		}
		s.assertLeadsToNew()
		assert.Contains(t, s.expect(1, "rollback").stderr, "made by commits")

		for _, folder := range slices.Backward(folders) {
			s.UndoStep(t, folder)
			s.assertReaches(s.address, reachedAfterUndoing(s, filepath.Base(folder))...)
		}
		assert.Equal(t, journal.RolledBack, s.journal().Phase)
		assert.Equal(t, s.original, s.snapshot(s.from))
		assert.Empty(t, s.snapshot(s.to))
	})
}

func reachedAfterUndoing(s *scene, folder string) []string {
	switch {
	case strings.HasSuffix(folder, "scale-down"), strings.HasSuffix(folder, "release-autoscalers"):
		return []string{s.to}
	case folder == "05-forward": // The mirror is still there.
		return []string{s.to, s.from}
	}
	return []string{s.from}
}

// Flux does not run here: only its API object does. test/flux has the real one.
func TestALiveMoveWaitsForFluxToBeSuspended(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create("", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kustomizations.kustomize.toolkit.fluxcd.io}
spec:
  group: kustomize.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: Kustomization, plural: kustomizations}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`)
	owner := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": map[string]any{"name": "apps", "namespace": s.from},
		"spec": map[string]any{"sourceRef": map[string]any{"kind": "OCIRepository", "name": "platform", "namespace": "sources"}},
	}}
	cluster.Eventually(t, "the kind is served", func(ctx context.Context) error { return s.Client.Create(ctx, owner) })
	s.patch(s.service(s.from, "auth"), `{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/name":"apps","kustomize.toolkit.fluxcd.io/namespace":"`+s.from+`"}}}`)

	assert.Contains(t, s.expect(1, "move").stdout, `{"spec":{"suspend":true}}`)
	s.expect(0, "plan", "--export", t.TempDir())
	for _, step := range []string{"deploy", "forward"} {
		s.patch(owner, `{"spec":{"suspend":true}}`)
		s.expect(0, "move", "--until", step)
		s.patch(owner, `{"spec":{"suspend":false}}`)
		assert.Contains(t, s.expect(1, "move").stdout, "BLOCKER flux:", "sync was resumed after %s", step)
	}
	s.patch(owner, `{"spec":{"suspend":true}}`)
	s.user = s.refusing("kustomizations")
	assert.Contains(t, s.expect(0, "plan").stdout, "WARNING flux:", "whoever resumes may see less")
	s.user = s.Access
	advice := s.expect(0, "move").stdout
	assert.NotContains(t, s.service(s.to, "auth").Labels, "kustomize.toolkit.fluxcd.io/name")
	assert.Contains(t, advice, "Before sync resumes, Git must hold this")
	assert.Contains(t, advice, "- Deployment "+s.from+"/auth with replicas: 0\n")
	assert.Contains(t, advice, "flux reconcile source oci platform --namespace sources\n    flux resume kustomization apps --namespace "+s.from+"\n")

	_, manifests, _ := strings.Cut(advice, "---\n")
	require.NoError(t, s.Kubectl(t.Context(), manifests, "apply", "-f", "-").Err)
	assert.Equal(t, corev1.ServiceTypeClusterIP, s.service(s.from, "auth").Spec.Type)
	s.assertMoved()

	s.patch(owner, `{"spec":{"suspend":false}}`)
	assert.Contains(t, s.expect(0, "rollback").stderr, "Kustomization "+s.from+"/apps reconciles the objects. A sync undoes the rollback")
}
