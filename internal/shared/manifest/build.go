package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/handover/internal/shared/kustomize"
	"example.com/handover/internal/shared/yamltree"
)

// Build returns what the kustomizations in the directories render, in order. Each object has the position
// of the resource that it was made from. It fails only with [kustomize.ErrMemory].
func (r Reader) Build(dirs ...string) (Input, error) {
	var all Input
	r.trees = &yamltree.Parser{}
	for _, dir := range dirs {
		found, err := r.build(dir)
		if err != nil {
			return Input{}, err
		} else if found.isEmpty() {
			found.fail(noObjects(dir))
		}
		all.Add(found)
	}
	return all, nil
}

func (r Reader) build(dir string) (Input, error) {
	var all Input
	sources := map[string][]heading{}
	resources, err := kustomize.Build(dir, func(file string, text []byte) error {
		found, err := r.headings(Relative(file), text)
		sources[file] = append(sources[file], found...)
		return err
	})
	if errors.Is(err, kustomize.ErrMemory) {
		return Input{}, err
	} else if err != nil {
		all.fail(err)
	}
	for _, resource := range resources {
		if r.Exclude.matchFile(resource.File) {
			all.Add(skipped(resource.File, excluded))
			all.recognised++
			continue
		}
		p := r.newParser(resource.File)
		p.renderedFrom = lineOf(resource, sources[resource.RealFile])
		p.read(resource.YAML)
		all.Add(p.Input)
	}
	for i := range all.Objects {
		all.Objects[i].Kustomization = dir
	}
	return all, nil
}

// heading is enough of a resource to know it again after kustomize has changed it.
type heading struct {
	kind, name, namespace string
	line                  int
}

// headings also holds what kustomize is about to read to the limits, since kustomize has none.
// What does not parse is left for kustomize to refuse, or to put in a ConfigMap.
func (r Reader) headings(file string, data []byte) (found []heading, err error) {
	text, _ := yamltree.Text(bytes.NewReader(data)) // a generator's file need not be text
	r.trees.Parse(text, func(tree *yaml.Node, _ yamltree.Fields) error {
		found = append(found, headingsIn(tree)...)
		return nil
	}, func(fault error) {
		if past, _ := errors.AsType[yamltree.Error](fault); past.PastLimit && err == nil {
			err = Problem{file, past.Line, past.Message}
		}
	})
	return found, err
}

func headingsIn(node *yaml.Node) (found []heading) {
	top, _ := yamltree.FieldsOf(node)
	items := cmp.Or(top.Get("items"), node)
	if items.Kind != yaml.SequenceNode {
		metadata := top.Under("metadata")
		return []heading{{top.Text("kind"), metadata.Text("name"), metadata.Text("namespace"), node.Line}}
	}
	for _, item := range items.Content {
		found = append(found, headingsIn(item)...)
	}
	return found
}

// lineOf finds a resource in its file. Kustomize may have given it another namespace, a prefix or a suffix.
func lineOf(resource kustomize.Resource, headings []heading) int {
	line, best := 0, -1
	for _, h := range headings {
		score := 0
		if strings.Contains(resource.Name, h.name) {
			score = 2 * len(h.name)
		}
		if h.namespace == resource.Namespace {
			score++
		}
		if h.kind == resource.Kind && score > best {
			line, best = h.line, score
		}
	}
	return cmp.Or(line, 1)
}
