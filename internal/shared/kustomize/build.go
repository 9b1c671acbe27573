// Package kustomize builds kustomizations from local files alone: no network, no git, no Helm and no plugins.
package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Resource is an object that a build made.
type Resource struct {
	Kind, Namespace, Name string
	YAML                  []byte
	// File is the resource's file, or the kustomization that generated it, starting as the built directory does.
	// RealFile is the same file as Inspect is told of it.
	File, RealFile string
}

// Inspect sees each file, by its real path, and then each patch that is written within it, before kustomize does.
// An error ends the build.
type Inspect func(file string, text []byte) error

// Build returns what kustomize build prints for a directory.
func Build(dir string, inspect Inspect) ([]Resource, error) {
	if remote.MatchString(dir) {
		return nil, errRemote(dir)
	}
	resources, err := withinMemory(maxMemory, func() ([]Resource, error) { return render(dir, inspect) })
	if errors.Is(err, ErrMemory) {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return resources, err
}

func render(dir string, inspect Inspect) (resources []Resource, err error) {
	files := &fileSystem{FileSystem: filesys.MakeFsOnDisk(), inspect: inspect, read: map[string][]byte{}}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: kustomize failed: %v", dir, cause)
		}
	}()
	root, err := files.load(dir)
	if err != nil {
		return nil, err
	}
	if err := (&guard{files: files, seen: map[visit]load{}}).kustomization(root, false); err != nil {
		return nil, err
	}
	root.BuildMetadata = append(root.BuildMetadata, types.OriginAnnotations)
	if files.read[root.realFile], err = json.Marshal(root.Kustomization); err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as the command does
	built, err := krusty.MakeKustomizer(options).Run(files, root.realDir)
	if files.refusal != nil { // kustomize rewords some errors, and drops others
		return nil, files.refusal
	} else if err != nil {
		return nil, fmt.Errorf("%s: kustomize failed: %w", dir, err)
	}
	return withOrigins(built, root)
}

func withOrigins(built resmap.ResMap, root *kustomization) ([]Resource, error) {
	var resources []Resource
	size := 0
	for _, one := range built.Resources() {
		source := filepath.Base(root.file)
		if origin, err := one.GetOrigin(); err == nil && origin != nil {
			source = cmp.Or(origin.Path, origin.ConfiguredIn, source)
		}
		if err := one.SetOrigin(nil); err != nil {
			return nil, err
		}
		file := filepath.Join(filepath.Dir(root.file), source)
		text, err := one.AsYAML()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if size += len(text); size > maxBuildBytes {
			return nil, fmt.Errorf("%s: it makes more than the limit of %d MiB for one build", root.file, maxBuildBytes>>20)
		}
		realFile, _ := filepath.EvalSymlinks(filepath.Join(root.realDir, source))
		resources = append(resources, Resource{one.GetKind(), one.GetNamespace(), one.GetName(), text, file, realFile})
	}
	return resources, nil
}

// fileSystem reads each file once, so that kustomize gets the very text that the guard has passed.
type fileSystem struct {
	filesys.FileSystem
	inspect Inspect
	read    map[string][]byte
	refusal error
}

// ReadFile takes a path without symbolic links, as kustomize gives them.
func (f *fileSystem) ReadFile(path string) ([]byte, error) {
	if text, cached := f.read[path]; cached {
		return text, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxBuildBytes:
		f.refusal = fmt.Errorf("%s: larger than the limit of %d MiB for a file of a kustomization", path, maxBuildBytes>>20)
		return nil, f.refusal
	}
	text, err := f.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := f.inspect(path, text); err != nil {
		f.refusal = err
		return nil, err
	}
	f.read[path] = text
	return text, nil
}
