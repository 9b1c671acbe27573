package yamltree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

const jsonSpacing = " \t\n,:"

// ignored takes any JSON value, and keeps none of it.
type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

// jsonLength returns the length of the valid JSON object or array at the start of text, or 0 if there is none.
func jsonLength(text []byte) int {
	start, decoder := bytes.TrimSpace(text), json.NewDecoder(bytes.NewReader(text))
	if len(start) == 0 || start[0] != '{' && start[0] != '[' || decoder.Decode(&ignored{}) != nil {
		return 0
	}
	return int(decoder.InputOffset())
}

// jsonTrees gives JSON the tree of YAML, whose own parser refuses some of JSON's escapes.
func jsonTrees(pieces []piece) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		for i, source := range pieces {
			if i > 0 { // a batch of items
				source.text = slices.Concat([]byte("["), bytes.TrimRight(source.text, jsonSpacing), []byte("]"))
			}
			if !yield(scanJSON(source).tree(), nil) {
				return
			}
		}
	}
}

// jsonScanner reads JSON that is known to be valid, so its decoder cannot fail.
type jsonScanner struct {
	*json.Decoder
	text []byte
	rest piece
}

func scanJSON(source piece) *jsonScanner {
	s := &jsonScanner{json.NewDecoder(bytes.NewReader(source.text)), source.text, source}
	s.UseNumber()
	return s
}

// next returns the offset of the next token.
func (s *jsonScanner) next() int {
	return len(s.text) - len(bytes.TrimLeft(s.text[s.InputOffset():], jsonSpacing))
}

func (s *jsonScanner) token() json.Token {
	token, _ := s.Token()
	return token
}

func (s *jsonScanner) tree() *yaml.Node {
	_, s.rest = s.rest.cut(s.next() - (len(s.text) - len(s.rest.text)))
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: s.rest.line}
	switch token := s.token().(type) {
	case json.Delim:
		if node.Kind = yaml.MappingNode; token == '[' {
			node.Kind = yaml.SequenceNode
		}
		for s.More() {
			node.Content = append(node.Content, s.tree())
		}
		s.token()
	case string:
		node.Tag, node.Value, node.Style = stringTag, token, yaml.DoubleQuotedStyle
	case nil:
		node.Tag, node.Value = nullTag, "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node
}

// jsonItems also takes a bare array for a List.
func jsonItems(text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		s := scanJSON(piece{text: text})
		if s.token() == json.Delim('{') {
			for s.More() && s.token() != "items" {
				_ = s.Decode(&ignored{})
			}
			if s.token() != json.Delim('[') {
				return
			}
		}
		for yield(s.next()) && s.More() {
			_ = s.Decode(&ignored{})
		}
	}
}
