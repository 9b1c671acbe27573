package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/program"
)

func TestStages(t *testing.T) {
	full := plan{sizes: []int{100, 1000, 10_000, 100_000}, peerLimit: 10_000, shared: 10_000}
	assert.Equal(t, []stage{{100, 0}, {1000, 0}, {10_000, 0}, {20_000, 10_000}, {100_000, 0}}, full.stages())
	assert.Equal(t, []stage{{10, 0}, {100, 0}, {150, 50}}, plan{sizes: []int{100, 10}, peerLimit: 100, shared: 50}.stages())
	assert.Equal(t, []stage{{10, 0}}, plan{sizes: []int{10}}.stages())
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	var samples []time.Duration
	for i := 200; i > 0; i-- {
		samples = append(samples, time.Duration(i)*time.Millisecond)
	}
	assert.Equal(t, latency{Samples: 200, P50: 100, P99: 198}, summarize(samples))
	assert.Equal(t, latency{Samples: 1, P50: 1, P99: 1}, summarize(samples[:1]))
}

func TestRenderReplacesOnlyItsSection(t *testing.T) {
	small, large := stage{Ingresses: 100}, stage{Ingresses: 10_000}
	measured := results{Rows: []row{
		{Subject: handover, stage: small, Review: latency{100, 1, 2}, Create: latency{100, 4, 8}},
		{Subject: floor, stage: large, Review: latency{100, 0.1, 0.2}, Create: latency{100, 2, 4}},
		{Subject: handover, stage: large, Review: latency{100, 1.5, 2}, Create: latency{100, 5, 9}, MemoryMiB: 50},
		{Subject: peer, stage: large, Review: latency{100, 150, 300}, Create: latency{100, 160, 310}, MemoryMiB: 500},
	}}
	dir := t.TempDir()
	require.NoError(t, measured.save(dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, pageFile), []byte("before\n"+beginMark+"stale\n"+endMark+"after\n"), 0o600))
	require.NoError(t, render(dir, io.Discard))

	page := read(t, dir, pageFile)
	assert.Equal(t, "before\n"+section(measured)+"after\n", page)
	assert.Contains(t, page, `
| Review p99 at 10,000: Gatekeeper to Handover | 150 | ≥ 50 | yes |
| Memory at 10,000: Handover to Gatekeeper | 0.10 | ≤ 0.25 | yes |
| Handover's review p50: 10,000 to 100 | 1.50 | ≤ 1.2 | no |
| Create p50: Handover to the floor, at worst (10,000) | 2.50 | ≤ 1.8 | no |
`)
	assert.NoError(t, xml.Unmarshal([]byte(read(t, dir, plotFile)), new(struct{})))
}

func TestACreateIsComparedWithTheReleaseTurnByTurn(t *testing.T) {
	measured := results{Turns: []turn{{floor: 2, handover: 4, released: 8}, {floor: 4, handover: 8, released: 8}}}
	assert.Contains(t, tables(measured), "| Handover | Floor | 2.00 | 2.00 to 2.00 |\n")
	assert.Contains(t, tables(measured), "| Handover | Released | 0.71 | 0.35 to 1.41 |\n")
	assert.Contains(t, tables(measured), "| Create p50: Handover to the release, in turns | 0.71 | ≤ 1 | yes |\n")
}

func TestAPartialRunReplacesWholeStages(t *testing.T) {
	small, large := stage{Ingresses: 100}, stage{Ingresses: 1000}
	measured := results{Rows: []row{{Subject: handover, stage: large, MemoryMiB: 2}}}

	measured.keep(results{Rows: []row{{Subject: floor, stage: small}, {Subject: floor, stage: large}, {Subject: handover, stage: large}}})

	assert.Equal(t, []row{{Subject: floor, stage: small}, {Subject: handover, stage: large, MemoryMiB: 2}}, measured.Rows)
}

func TestTheDocsShowTheRecordedRun(t *testing.T) {
	docs := filepath.Join(program.Root(), "docs")
	measured, err := loadResults(docs)
	require.NoError(t, err)
	const remedy = "run: go run ./test/bench --render"
	assert.Contains(t, read(t, docs, pageFile), section(measured), remedy)
	assert.Equal(t, plot(measured), read(t, docs, plotFile), remedy)
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(data)
}
