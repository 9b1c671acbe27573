package yamltree

import (
	"bytes"
	"slices"
)

// batchBytes is about how much of a long List is parsed at a time. A tree takes some thirty
// times the memory of its text, so that of a whole cluster dump would take gigabytes.
const batchBytes = 64 << 10

// pieces returns a document whole, or else a long List without its items, and then those in batches.
func (d document) pieces() ([]piece, error) {
	cuts := d.cuts()
	if len(cuts) == 0 {
		return []piece{d.piece}, withinSize(d.line, len(d.text))
	}
	header, rest := d.cut(cuts[0])
	var batches []piece
	for i := 1; i < len(cuts); i++ {
		var batch piece
		batch, rest = rest.cut(cuts[i] - cuts[i-1])
		if err := withinSize(batch.line, len(batch.text)); err != nil {
			return nil, err
		}
		batches = append(batches, batch)
	}
	if err := withinSize(rest.line, len(header.text)+len(rest.text)); err != nil {
		return nil, err
	}
	// Empty lines stand in for the items, so that what follows them keeps its line.
	header.text = slices.Concat(header.text, bytes.Repeat([]byte("\n"), rest.line-batches[0].line), rest.text, []byte("\n"))
	return append([]piece{header}, batches...), nil
}

// cuts returns the offsets that bound the batches of a long List, and nothing for any other document.
func (d document) cuts() (cuts []int) {
	if len(d.text) <= batchBytes {
		return nil
	}
	for offset := range d.format.items(d.text) {
		if n := len(cuts); n >= 2 && offset-cuts[n-2] <= batchBytes {
			cuts = cuts[:n-1]
		}
		cuts = append(cuts, offset)
	}
	if len(cuts) < 2 { // no item
		return nil
	}
	return cuts
}
