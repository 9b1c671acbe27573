// Package yamltree turns users' YAML and JSON into trees that know their lines, within fixed limits.
// The text is cut into documents, a long List into batches, and each piece is parsed once.
package yamltree

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Error is a fault at a line of the text.
type Error struct {
	Line    int
	Message string
	// PastLimit says that the text may be sound, but is too much.
	PastLimit bool
}

func (e Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Errorf returns an [Error].
func Errorf(line int, format string, args ...any) error {
	return Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

// Visit is given a document, or else a sequence of some of a long List's items and the List's other fields.
type Visit func(tree *yaml.Node, list Fields) error

// Parser parses the files of one run. They share the limit on aliases, or many small files could add any amount.
type Parser struct {
	// aliased is how many values aliases have added, less those that written values have paid for.
	aliased int
}

// Parse visits what a text holds, in order. An error ends only its document, and is given to fail.
func (p *Parser) Parse(text []byte, visit Visit, fail func(error)) {
	for document := range documents(text) {
		if err := p.parse(document, visit); err != nil {
			fail(err)
		}
	}
}

func (p *Parser) parse(d document, visit Visit) error {
	pieces, err := d.pieces()
	if err != nil {
		return err
	}
	var list Fields
	isHeader := len(pieces) > 1
	for tree, err := range d.format.trees(pieces) {
		if err == nil {
			err = p.measure(tree)
		}
		switch {
		case err != nil:
		case isHeader:
			list, err = FieldsOf(tree)
		default:
			err = visit(tree, list)
		}
		if err != nil {
			return err
		}
		isHeader = false
	}
	return nil
}
