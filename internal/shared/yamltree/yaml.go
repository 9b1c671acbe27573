package yamltree

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var (
	yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// itemsKey matches a List's key, any comments, and the dash of its first item with its indentation.
	itemsKey = regexp.MustCompile(`(?m)^items:(?: +(?:#.*)?)?\n(?: *(?:#.*)?\n)*( *-)\s`)
)

// yamlTrees gives the pieces to one decoder as its documents, so that they share anchors.
func yamlTrees(pieces []piece) iter.Seq2[*yaml.Node, error] {
	var stream []io.Reader
	// shifts turn each piece's lines in the stream into those of the file.
	var shifts []int
	line := 1
	for _, source := range pieces {
		stream, shifts = append(stream, strings.NewReader("---\n"), bytes.NewReader(source.text)), append(shifts, source.line-line)
		line += bytes.Count(source.text, []byte("\n")) + 1
	}
	return func(yield func(*yaml.Node, error) bool) {
		decoder := yaml.NewDecoder(io.MultiReader(stream[1:]...))
		for i := 0; ; i = min(i+1, len(pieces)-1) {
			var document yaml.Node
			err := decoder.Decode(&document)
			if err != nil && !errors.Is(err, io.EOF) {
				yield(nil, syntaxError(err, pieces[i].text, shifts[i]))
			}
			if err != nil || !yield(shiftLines(document.Content[0], shifts[i]), nil) {
				return
			}
		}
	}
}

func syntaxError(err error, text []byte, shift int) error {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	if bytes.Contains(text, []byte("{{")) {
		cause += " (if this is a template, render it first)"
	}
	return Errorf(max(line, 1)+shift, "not valid YAML or JSON: %s", cause)
}

func shiftLines(node *yaml.Node, by int) *yaml.Node {
	node.Line += by
	for _, child := range node.Content {
		shiftLines(child, by)
	}
	return node
}

// yamlItems reads a List in block style by indentation alone: a wrong cut leaves a piece that does not parse.
func yamlItems(text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		key := itemsKey.FindSubmatchIndex(text)
		// Within a quoted string, the same words are no key.
		if key == nil || key[2] > maxObjectBytes || yaml.Unmarshal(text[:key[2]], &yaml.Node{}) != nil {
			return
		}
		offset, dash := key[2], string(text[key[2]:key[3]])
		for line := range bytes.Lines(text[offset:]) {
			if first := rune(line[0]); unicode.IsLetter(first) || first == '"' || first == '\'' { // the next key
				break
			}
			if startsWithToken(line, dash) && !yield(offset) {
				return
			}
			offset += len(line)
		}
		yield(offset)
	}
}
