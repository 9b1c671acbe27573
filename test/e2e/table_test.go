//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"sync"

	"example.com/handover/test/internal/caller"
)

// table adds up runs, in the form that docs/traffic.md shows.
type table struct {
	mu    sync.Mutex
	cells map[place]cell
}

type place struct {
	stretch string
	kind    caller.Kind
	way     string
}

type cell struct{ sent, failed, runs, runsFailed int }

func (t *table) add(stretch, way string, report caller.Report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for kind, tally := range report {
		at := place{stretch, kind, way}
		sum := t.cells[at]
		t.cells[at] = cell{sum.sent + tally.Sent(), sum.failed + tally.Failed(), sum.runs + 1, sum.runsFailed + min(1, tally.Failed())}
	}
}

func (t *table) markdown(stretches, ways []string) string {
	var out strings.Builder
	for _, stretch := range stretches {
		fmt.Fprintf(&out, "\n| %s | %s |\n|---|%s\n", stretch, strings.Join(ways, " | "), strings.Repeat("--:|", len(ways)))
		for _, kind := range caller.Kinds() {
			fmt.Fprintf(&out, "| %s |", kind)
			for _, way := range ways {
				fmt.Fprintf(&out, " %s |", t.cells[place{stretch, kind, way}])
			}
			out.WriteString("\n")
		}
	}
	return out.String()
}

func (c cell) String() string {
	switch {
	case c.runs == 0:
		return ""
	case c.failed == 0:
		return fmt.Sprintf("0 of %d", c.sent)
	}
	return fmt.Sprintf("%d of %d, in %d of %d runs", c.failed, c.sent, c.runsFailed, c.runs)
}
