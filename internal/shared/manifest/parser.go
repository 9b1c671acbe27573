package manifest

import (
	"cmp"
	"errors"
	"reflect"

	"go.yaml.in/yaml/v3"

	"example.com/handover/internal/shared/yamltree"
)

// parser holds the state of reading one file.
type parser struct {
	Reader
	Input
	file string
	// renderedFrom is the line that stands for all others, if the text is kustomize's output and not the file's.
	renderedFrom int
	// foreign is the first document that is no Kubernetes object.
	foreign *Position
	indexes map[reflect.Type]map[string][]int
	// current is the object being decoded.
	current decoding
}

func (r Reader) newParser(file string) *parser {
	return &parser{Reader: r, file: file, indexes: map[reflect.Type]map[string][]int{}}
}

// parse reads one file. A file that was found in a directory, not named, need not be a manifest.
func (r Reader) parse(file string, text []byte, named bool) Input {
	p := r.newParser(file)
	p.read(text)
	if p.foreign != nil && (named || p.recognised > 0) {
		p.fail(yamltree.Errorf(p.foreign.Line, "not a Kubernetes object: it needs apiVersion and kind"))
	}
	if p.isEmpty() {
		return skipped(file, noManifest)
	}
	return p.Input
}

// read goes on after a broken document.
func (p *parser) read(text []byte) {
	text, err := p.Variables.substitute(text)
	if err != nil {
		p.fail(pathError(p.file, err))
	}
	p.trees.Parse(text, func(tree *yaml.Node, list yamltree.Fields) error { return p.object(tree, p.startList(list)) }, p.fail)
}

// fail puts an error at its line in this file.
func (p *parser) fail(err error) {
	if fault, located := errors.AsType[yamltree.Error](err); located {
		err = Problem{p.file, p.at(fault.Line).Line, fault.Message}
	}
	p.Input.fail(err)
}

func (p *parser) at(line int) Position { return Position{p.file, cmp.Or(p.renderedFrom, line)} }

func (p *parser) skip(line int, reason Reason) {
	p.Skipped = append(p.Skipped, Skip{p.at(line), reason})
}
