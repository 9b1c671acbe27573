package yamltree

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Limits on input. docs/check.md states them.
const (
	maxFileBytes     = 1 << 30
	maxSettingsBytes = 1 << 20
	// maxObjectBytes bounds a document, or one item of a List, with its aliases written out.
	maxObjectBytes = 8 << 20
	maxDepth       = 256
	// Aliases may add this many values, and aliasesPerValue for each that is written out.
	aliasAllowance  = 1_000_000
	aliasesPerValue = 10
	// bytesPerValue makes long text count as many values.
	bytesPerValue = 64
)

func pastLimit(line int, format string, limit int) error {
	return Error{line, fmt.Sprintf(format, limit), true}
}

func withinSize(line, size int) error {
	if size <= maxObjectBytes {
		return nil
	}
	return pastLimit(line, "larger than the limit of %d MiB for one object; a larger List must be whole, as kubectl prints it with -o yaml or -o json", maxObjectBytes>>20)
}

// measure walks a tree as if aliases were written out, and stops as soon as that is past a limit.
// What passes is safe for any later walk.
func (p *Parser) measure(root *yaml.Node) error {
	size := 0
	var visit func(node *yaml.Node, depth int, aliased bool) error
	visit = func(node *yaml.Node, depth int, aliased bool) error {
		size += len(node.Value) + 1
		switch values := 1 + len(node.Value)/bytesPerValue; {
		case depth > maxDepth:
			return pastLimit(node.Line, "nested deeper than the limit of %d levels", maxDepth)
		case !aliased:
			p.aliased -= values * aliasesPerValue
		case p.aliased+values > aliasAllowance:
			return pastLimit(root.Line, "YAML aliases expand past the limit of %d values", aliasAllowance)
		case size > maxObjectBytes:
			return pastLimit(root.Line, "YAML aliases expand past the limit of %d MiB for one object", maxObjectBytes>>20)
		default:
			p.aliased += values
		}
		if node.Kind == yaml.AliasNode {
			return visit(node.Alias, depth+1, true)
		}
		for _, child := range node.Content {
			if err := visit(child, depth+1, aliased); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(root, 1, false)
}
