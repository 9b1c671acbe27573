// Package promise compares what users can rely on today with what the last release's user docs showed them.
// The release's side is kept as data, in the directory released.
package promise

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/handover/test/program"
)

// Facts maps the name of each thing that a user can rely on to what it is.
type Facts map[string]string

// Add records a fact. One that is seen with several values has them all, as "null or string".
func (f Facts) Add(name, value string) {
	values := []string{value}
	if known, ok := f[name]; ok {
		values = append(values, strings.Split(known, " or ")...)
	}
	f[name] = strings.Join(slices.Compact(slices.Sorted(slices.Values(values))), " or ")
}

// Broken names each released fact that is gone or has changed. New facts break nothing.
func Broken(released, today Facts) (broken []string) {
	for _, name := range slices.Sorted(maps.Keys(released)) {
		if now, exists := today[name]; !exists {
			broken = append(broken, name+": removed")
		} else if now != released[name] {
			broken = append(broken, fmt.Sprintf("%s: was %s, is now %s", name, released[name], now))
		}
	}
	return broken
}

func keptPath(file string) string {
	return filepath.Join(program.Root(), "test", "promise", "released", file)
}

// Released reads a file of facts: a name, a tab and a value on each line.
func Released(tb testing.TB, file string) Facts {
	tb.Helper()
	content, err := os.ReadFile(keptPath(file))
	require.NoError(tb, err)
	facts := Facts{}
	for line := range strings.Lines(string(content)) {
		name, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		require.True(tb, ok, "%s: no tab in the line %q", file, line)
		facts[name] = value
	}
	require.NotEmpty(tb, facts, file)
	return facts
}

// Keep fails the test unless today's facts include those of the file. With RENEW_PROMISES set, they replace them.
func Keep(tb testing.TB, file string, today Facts) {
	tb.Helper()
	if os.Getenv("RENEW_PROMISES") != "" {
		var lines strings.Builder
		for _, name := range slices.Sorted(maps.Keys(today)) {
			fmt.Fprintf(&lines, "%s\t%s\n", name, today[name])
		}
		require.NoError(tb, os.WriteFile(keptPath(file), []byte(lines.String()), 0o600))
	}
	if broken := Broken(Released(tb, file), today); len(broken) > 0 {
		tb.Errorf("this breaks what the last release promised in test/promise/released/%s:\n  %s\n"+
			"Put it back, or see \"Released promises\" in docs/development.md.", file, strings.Join(broken, "\n  "))
	}
}
