package yamltree

import (
	"bytes"
	"iter"

	"go.yaml.in/yaml/v3"
)

// piece is a run of a file's text.
type piece struct {
	text []byte
	line int // of its first byte
}

func (p piece) cut(offset int) (before, after piece) {
	return piece{p.text[:offset], p.line}, piece{p.text[offset:], p.line + bytes.Count(p.text[:offset], []byte("\n"))}
}

// document is the text of one top-level value.
type document struct {
	piece
	format format
}

// format is what differs between YAML and JSON.
type format struct {
	// items yields the offset of each item of a List, and then that of their end.
	items func(text []byte) iter.Seq[int]
	trees func(pieces []piece) iter.Seq2[*yaml.Node, error]
}

// documents cuts text at YAML's markers, and after each valid JSON value, since a stream of JSON has none. All else is YAML.
func documents(text []byte) iter.Seq[document] {
	if bytes.Contains(text, []byte("\r")) { // YAML ends a line at either character
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return func(yield func(document) bool) {
		for rest := range betweenMarkers(text) {
			for length := jsonLength(rest.text); length > 0; length = jsonLength(rest.text) {
				var value piece
				if value, rest = rest.cut(length); !yield(document{value, format{jsonItems, jsonTrees}}) {
					return
				}
			}
			if len(bytes.TrimSpace(rest.text)) > 0 && !yield(document{rest, format{yamlItems, yamlTrees}}) {
				return
			}
		}
	}
}

// betweenMarkers starts each piece at its first value. A marker can be part of no value, in YAML or JSON.
func betweenMarkers(data []byte) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		start, startLine, offset, line, empty := 0, 1, 0, 1, true
		for text := range bytes.Lines(data) {
			switch {
			case startsWithToken(text, "---"), startsWithToken(text, "..."):
				if !empty && !yield(piece{data[start:offset], startLine}) {
					return
				}
				start, startLine, empty = offset, line, isBlank(text[3:])
			case empty && !isBlank(text) && text[0] != '%':
				start, startLine, empty = offset, line, false
			}
			offset += len(text)
			line++
		}
		if !empty {
			yield(piece{data[start:], startLine})
		}
	}
}

func startsWithToken(line []byte, token string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(token))
	return ok && (len(rest) == 0 || bytes.IndexByte([]byte(" \t\n"), rest[0]) >= 0)
}

// isBlank reports whether a line holds at most a comment.
func isBlank(line []byte) bool {
	line = bytes.TrimLeft(line, " \t\n")
	return len(line) == 0 || line[0] == '#'
}
