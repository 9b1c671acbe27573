package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
)

// kustomization is a directory's kustomization file, parsed as kustomize parses it.
type kustomization struct {
	types.Kustomization
	// file is for messages. Kustomize resolves paths from realDir, which has no symbolic links.
	file, realFile, realDir string
}

func realPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	here, err := filepath.Abs(".")
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, resolved), err
}

// load returns the kustomization that the user names.
func (f *fileSystem) load(dir string) (*kustomization, error) {
	realDir, err := realPath(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such directory", dir)
	case err != nil:
		return nil, err
	case !f.IsDir(realDir):
		return nil, fmt.Errorf("%s: not a directory: name the one that holds kustomization.yaml", dir)
	}
	return f.loadAt(dir, realDir)
}

func (f *fileSystem) loadAt(dir, realDir string) (*kustomization, error) {
	names := slices.DeleteFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		return !f.Exists(filepath.Join(realDir, name))
	})
	if len(names) == 0 {
		return nil, fmt.Errorf("%s: it has no kustomization.yaml", dir)
	} else if len(names) > 1 {
		return nil, fmt.Errorf("%s: it has several kustomizations: %s", dir, strings.Join(names, ", "))
	}
	k := &kustomization{file: filepath.Join(dir, names[0]), realDir: realDir}
	var err error
	if k.realFile, err = realPath(filepath.Join(realDir, names[0])); err != nil {
		return nil, err
	}
	text, err := f.ReadFile(k.realFile)
	if err != nil {
		return nil, err
	}
	if err := k.Unmarshal(text); err != nil {
		return nil, fmt.Errorf("%s: %w", k.file, err)
	}
	k.FixKustomization()
	return k, nil
}

// files lists what kustomize loads as a single file, and would download if it were a URL.
func (k *kustomization) files() []string {
	paths := slices.Concat(k.Crds, k.Configurations, []string{k.OpenAPI["path"]})
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // kustomize still reads it
		paths = append(paths, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // kustomize still reads it
		paths = append(paths, string(patch))
	}
	for _, replacement := range k.Replacements {
		paths = append(paths, replacement.Path)
	}
	for _, generator := range k.ConfigMapGenerator {
		paths = append(paths, generatorFiles(generator.KvPairSources)...)
	}
	for _, generator := range k.SecretGenerator {
		paths = append(paths, generatorFiles(generator.KvPairSources)...)
	}
	return paths
}

// inlinePatches lists the strings that kustomize may parse as YAML.
func (k *kustomization) inlinePatches() (texts []string) {
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // kustomize still reads it
		texts = append(texts, patch.Patch)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // kustomize still reads it
		texts = append(texts, string(patch))
	}
	return texts
}

func generatorFiles(sources types.KvPairSources) []string {
	paths := append(slices.Clone(sources.EnvSources), sources.EnvSource)
	for _, source := range sources.FileSources {
		_, afterKey, _ := strings.Cut(source, "=")
		paths = append(paths, source, afterKey)
	}
	return paths
}
