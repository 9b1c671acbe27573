//go:build unix

package kustomize

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"

// build writes the files, with URL replaced, and builds the directory app. A content of "-> x" is a link to x.
func build(t *testing.T, url string, files map[string]string) ([]Resource, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(strings.ReplaceAll(content, "URL", url)), 0o600))
		}
	}
	return Build("app", func(string, []byte) error { return nil })
}

func TestResourcesKnowTheirFiles(t *testing.T) {
	resources, err := build(t, "", map[string]string{
		"app/kustomization.yaml":    "bases: [../base]\nnamespace: shop\ntransformers: [../shared]\nconfigMapGenerator: [{name: c, literals: ['a=https://b']}]\n",
		"base/Kustomization":        "resources: [web.yaml]\n",
		"base/web.yaml":             service,
		"shared/kustomization.yaml": "resources: [prefix.yaml]\n",
		"shared/prefix.yaml":        "apiVersion: builtin\nkind: PrefixTransformer\nmetadata: {name: p}\nprefix: my-\nfieldSpecs: [{path: metadata/name}]\n",
	})
	require.NoError(t, err)
	require.Len(t, resources, 2)
	assert.Equal(t, "apiVersion: v1\nkind: Service\nmetadata:\n  name: my-web\n  namespace: shop\n", string(resources[1].YAML))
	assert.Equal(t, []string{"app/kustomization.yaml", "base/web.yaml"}, []string{resources[0].File, resources[1].File})
}

// The only server named is the test's own, and the only programs on PATH are stand-ins that leave a mark.
func TestNothingIsFetchedAndNoProgramRuns(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	bin := t.TempDir()
	mark := filepath.Join(bin, "ran")
	for _, program := range []string{"git", "helm", "docker", "plugin"} {
		require.NoError(t, os.WriteFile(filepath.Join(bin, program), []byte("#!/bin/sh\n: > "+mark+"\n"), 0o700))
	}
	t.Setenv("PATH", bin)

	const fetches, runs = "is remote, and nothing is fetched", "no program is run"
	plugin := func(kind, settings string) string {
		return "{apiVersion: builtin, kind: " + kind + ", metadata: {name: p}, " + settings + "}"
	}
	beside := map[string]string{
		"app/web.yaml":               service,
		"app/patch.yaml":             plugin("PatchTransformer", "path: 'URL'"),
		"app/list.yaml":              "{apiVersion: v1, kind: List, items: [" + plugin("PatchTransformer", "Path: 'URL'") + "]}",
		"app/exec.yaml":              "{apiVersion: a.example/v1, kind: Run, metadata: {name: r, annotations: {config.kubernetes.io/function: 'exec: {path: plugin}'}}}",
		"deep/kustomization.yml":     "resources: ['URL']",
		"linked/kustomization.yaml":  "-> real.yaml",
		"linked/real.yaml":           "resources: ['URL']",
		"plugins/kustomization.yaml": "resources: [patch.yaml]",
		"plugins/patch.yaml":         plugin("PatchTransformer", "path: 'URL'"),
		"edited/kustomization.yaml":  "resources: [patch.yaml]\npatches: [{target: {name: p}, patch: '[{op: replace, path: /path, value: \"URL\"}]'}]",
		"edited/patch.yaml":          plugin("PatchTransformer", "path: web.yaml"),
	}
	for kustomization, want := range map[string]string{
		"resources: ['URL']":                                                    fetches,
		"resources: ['git::URL']":                                               fetches,
		"resources: ['git@127.0.0.1:org/repo']":                                 fetches,
		"resources: ['SSH://127.0.0.1/org/repo']":                               fetches,
		"resources: ['file:///org/repo']":                                       fetches,
		"resources: [../deep]":                                                  fetches,
		"resources: [../linked]":                                                fetches,
		"bases: ['URL']":                                                        fetches,
		"components: ['URL']":                                                   fetches,
		"crds: ['URL']":                                                         fetches,
		"configurations: ['URL']":                                               fetches,
		"openapi: {path: 'URL'}":                                                fetches,
		"patches: [{path: 'URL'}]":                                              fetches,
		"patchesJson6902: [{path: 'URL', target: {name: a}}]":                   fetches,
		"patchesStrategicMerge: ['URL']":                                        fetches,
		"replacements: [{path: 'URL'}]":                                         fetches,
		"configMapGenerator: [{name: c, files: ['key=URL']}]":                   fetches,
		"secretGenerator: [{name: c, env: 'URL'}]":                              fetches,
		"validators: ['URL']":                                                   fetches,
		"transformers: [patch.yaml]":                                            fetches,
		"transformers: [list.yaml]":                                             fetches,
		"transformers: [../plugins]":                                            fetches,
		"transformers: [../edited]":                                             "could then fetch a file",
		"generators: [exec.yaml]":                                               runs,
		"helmCharts: [{name: c, repo: 'URL'}]":                                  runs,
		"helmChartInflationGenerator: [{chartName: c}]":                         runs,
		`generators: ["` + plugin("ConfigMapGenerator", "envs: ['URL']") + `"]`: fetches,
		`transformers: ["` + plugin("ReplacementTransformer", "replacements: [{path: 'URL'}]") + `"]`: fetches,
		`generators: ["` + plugin("HelmChartInflationGenerator", "name: c") + `"]`:                    runs,
	} {
		beside["app/kustomization.yaml"] = kustomization
		_, err := build(t, server.URL+"/org/repo", beside)
		assert.ErrorContains(t, err, want, kustomization)
	}
	_, err := Build(server.URL+"/org/repo", nil)
	assert.ErrorContains(t, err, fetches)
	assert.Zero(t, requests.Load())
	assert.NoFileExists(t, mark)
}

func TestShorthandsForRepositoriesAreRemote(t *testing.T) {
	for path, want := range map[string]bool{"GitHub.com/org/repo": true, "github.com:org/repo": true, "./github.com/org": false, "app@v1.yaml": false} {
		assert.Equal(t, want, remote.MatchString(path), path)
	}
}

func TestABrokenBuildNamesItsCause(t *testing.T) {
	for kustomization, want := range map[string]string{
		"resources: [gone.yaml]":   "gone.yaml: no such file",
		"resources: [.]":           "cycle detected",
		"resources: [../web.yaml]": "is not in or below",
		"resources: [../bare]":     "bare: it has no kustomization.yaml",
		"resorces: []":             `app/kustomization.yaml: invalid Kustomization: json: unknown field "resorces"`,
	} {
		_, err := build(t, "", map[string]string{"app/kustomization.yaml": kustomization, "web.yaml": service, "bare/web.yaml": service})
		assert.ErrorContains(t, err, want)
	}
}

func TestABaseCountsEachTimeThatItIsIncluded(t *testing.T) {
	doubling := func(levels int, resource string) map[string]string {
		files := map[string]string{"app/kustomization.yaml": "resources: [../0]", fmt.Sprint(levels, "/web.yaml"): resource}
		for i := range levels {
			files[fmt.Sprint(i, "/kustomization.yaml")] = "resources: [a, b]"
			for _, side := range []string{"a", "b"} {
				files[fmt.Sprintf("%d/%s/kustomization.yaml", i, side)] = fmt.Sprintf("{namePrefix: %s, resources: [../../%d]}", side, i+1)
			}
		}
		files[fmt.Sprint(levels, "/kustomization.yaml")] = "resources: [web.yaml]"
		return files
	}
	resources, err := build(t, "", doubling(3, service))
	require.NoError(t, err)
	assert.Len(t, resources, 8)

	for _, files := range []map[string]string{doubling(70, service), doubling(7, service+"#"+strings.Repeat("x", 1<<20))} {
		_, err = build(t, "", files)
		assert.ErrorContains(t, err, "the build reads more than the limit of 10000 files or 64 MiB")
	}
}

func TestABuildThatKeepsGrowingIsGivenUp(t *testing.T) {
	runtime.GC()
	_, err := withinMemory(1<<20, func() ([]Resource, error) {
		held := []Resource{{YAML: make([]byte, 16<<20)}}
		<-t.Context().Done()
		return held, nil
	})
	assert.ErrorIs(t, err, ErrMemory)
}
