package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/handover/internal/shared/yamltree"
)

func (r Reader) readPath(path string) (Input, error) {
	if path == "-" {
		text, err := yamltree.Text(r.Stdin)
		return r.fileInput(Stdin, text, err, true), nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Input{}, pathError(path, err)
	case !info.IsDir() && !r.KeepNamed && r.Exclude.matchFile(path):
		found := skipped(path, excluded)
		found.recognised++
		return found, nil
	case !info.IsDir():
		return r.readFile(path, true), nil
	}
	w := &walker{Reader: r, root: path, seen: map[string]bool{}}
	if w.walk(path); w.found.isEmpty() {
		w.found.fail(fmt.Errorf("%w (only .yaml, .yml and .json files are read)", noObjects(path)))
	}
	return w.found, nil
}

func (r Reader) readFile(path string, named bool) Input {
	text, err := yamltree.FileText(path)
	return r.fileInput(path, text, err, named)
}

// fileInput lets a file that was found in a directory, not named, be something other than a manifest.
func (r Reader) fileInput(path string, text []byte, readErr error, named bool) Input {
	var found Input
	switch {
	case isGitCrypt(text):
		return skipped(path, encrypted)
	case readErr != nil:
		found.fail(pathError(path, readErr))
		return found
	case !named && isHelmTemplate(path, text):
		return skipped(path, template)
	}
	found = r.parse(path, text, named)
	if isKustomizationFile(path) && len(found.Objects) == 0 {
		found = skipped(path, kustomization)
		found.recognised++
	} else if !named && len(found.Problems) > 0 {
		if reason, excused := r.excuse(text); excused {
			found.Problems, found.Skipped = nil, append(found.Skipped, Skip{Position{File: path}, reason})
		}
	}
	return found
}

// walker reads the manifests under a directory in order of name. It follows symbolic links, each target once.
type walker struct {
	Reader
	root  string
	seen  map[string]bool
	found Input
}

func (w *walker) walk(path string) {
	name := filepath.Base(path)
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) &&
		!strings.HasPrefix(name, "._") && !strings.HasPrefix(name, ".#") // macOS resource forks, Emacs locks
	info, err := os.Stat(path)
	switch {
	case name == ".git", errors.Is(err, fs.ErrNotExist) && !isManifest:
		return
	case err == nil && !info.IsDir() && (!isManifest || !info.Mode().IsRegular()):
		return
	case path != w.root && w.Exclude.match(w.root, path):
		w.found.Add(skipped(path, excluded))
		return
	case err == nil:
		err = w.visit(path, info.IsDir())
	}
	if err != nil {
		w.found.fail(pathError(path, err))
	}
}

func (w *walker) visit(path string, isDir bool) error {
	target, err := filepath.Abs(path)
	if err == nil {
		target, err = filepath.EvalSymlinks(target)
	}
	if err != nil || w.seen[target] {
		return err
	}
	w.seen[target] = true
	if !isDir {
		w.found.Add(w.readFile(path, false))
		return nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		w.walk(filepath.Join(path, entry.Name()))
	}
	return err
}

// pathError names the path once, and leaves out the system call.
func pathError(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return Problem{File: path, Message: err.Error()}
}

func noObjects(paths ...string) error {
	names := slices.Clone(paths)
	if i := slices.Index(names, "-"); i >= 0 {
		names[i] = Stdin
	}
	return fmt.Errorf("no Kubernetes objects in %s", strings.Join(names, ", "))
}
