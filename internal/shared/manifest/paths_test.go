package manifest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"k8s/b.YML": web, "k8s/.deploy/a.json": webJSON, "k8s/values.yaml": "replicas: 2\n", "k8s/README.md": "{", "k8s/.git/x.yaml": "{",
		"shared/c.yaml": web, "empty/notes.txt": web, "dangling/ok.yaml": web, "huge.yaml": "",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	for link, target := range map[string]string{"k8s/linked": "../shared", "k8s/loop": ".", "k8s/same.yaml": "b.YML", "dangling/x.yaml": "gone"} {
		require.NoError(t, os.Symlink(target, link))
	}
	require.NoError(t, os.Truncate("huge.yaml", 1<<30+1))
	var files []string
	reader := Reader{Kinds: PolicyKinds()}

	input, err := reader.Read("k8s", "empty/notes.txt")
	objects, _, err := outcome(input, err)
	require.NoError(t, err)
	for _, o := range objects {
		files = append(files, o.File)
	}
	assert.Equal(t, []string{"k8s/.deploy/a.json", "k8s/b.YML", "k8s/linked/c.yaml", "empty/notes.txt"}, files)
	assert.Equal(t, []Skip{{Position{File: "k8s/values.yaml"}, noManifest}}, input.Skipped)

	for path, want := range map[string]string{
		"missing":         "missing: no such file or directory",
		"empty":           "no Kubernetes objects in empty (only .yaml, .yml and .json files are read)",
		"dangling":        "dangling/x.yaml: no such file or directory",
		"k8s/values.yaml": "k8s/values.yaml:1: not a Kubernetes object: it needs apiVersion and kind",
		"huge.yaml":       "huge.yaml: larger than the limit of 1024 MiB for one file",
	} {
		_, _, err := outcome(reader.Read("shared", path))
		assert.EqualError(t, err, want)
	}
}
