//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/internal/caller"
)

// dnsExpiry outlasts the 30 s for which CoreDNS keeps an answer.
const dnsExpiry = 35 * time.Second

const (
	duringMove     = "move"
	duringRollback = "rollback"
	// Callers that start after a move hold whatever address the old name then gives.
	laterCallers = "rollback, later callers"
	newCallers   = "rollback, callers of the new name"
)

func TestMoveAndRollBack(t *testing.T) {
	t.Parallel()
	results := &table{cells: map[place]cell{}}
	ways := []string{"kubectl", "alias", "bridge"}
	t.Cleanup(func() {
		fmt.Println(results.markdown([]string{duringMove, duringRollback, laterCallers, newCallers}, ways))
	})
	for run := range *runs {
		for _, way := range ways {
			t.Run(fmt.Sprint(way, "-", run), func(t *testing.T) {
				t.Parallel()
				s := newScene(t)
				record := func(stretch string, report caller.Report) { results.add(stretch, way, report) }
				if way == "kubectl" {
					s.goByRecipe(record)
				} else {
					s.goByHandover(way, record)
				}
			})
		}
	}
}

func (s *scene) goByHandover(way string, record func(string, caller.Report)) {
	first := s.startCallers("first", s.from)
	first.assertAnsweredBy(s.from, "at first")
	s.handover(0, "move", "--forward", way)
	time.Sleep(dnsExpiry)
	record(duringMove, first.assertSpared(way, duringMove))
	first.assertAnsweredBy(s.to, "after the move")

	later, renamed := s.startCallers("later", s.from), s.startCallers("renamed", s.to)
	s.replacePods(s.to)
	all := []*callers{first, later, renamed}
	for _, set := range all {
		set.assertAnsweredBy(s.to, "while the pods are replaced")
	}

	s.handover(0, "rollback")
	s.awaitPods(s.to, 0)
	time.Sleep(dnsExpiry)
	for i, stretch := range []string{duringRollback, laterCallers, newCallers} {
		record(stretch, all[i].assertSpared(way, stretch))
		all[i].assertAnsweredBy(s.from, "after the rollback")
	}
}

// goByRecipe is also the control: it shows that the callers notice when a move breaks them.
func (s *scene) goByRecipe(record func(string, caller.Report)) {
	first := s.startCallers("first", s.from)
	first.assertAnsweredBy(s.from, "at first")
	s.followRecipe("move")
	time.Sleep(dnsExpiry)
	moved := first.take(duringMove)
	record(duringMove, moved)
	assert.Positive(s, moved[caller.Pinned].Failed(), "the alias frees the address that this caller holds")

	later := s.startCallers("later", s.from)
	first.take("between the two")
	s.followRecipe("rollback")
	time.Sleep(dnsExpiry)
	record(duringRollback, first.take(duringRollback))
	record(laterCallers, later.take(laterCallers))
}

func (s *scene) followRecipe(verb string) {
	s.note("recipe %s", verb)
	script, err := os.ReadFile("testdata/recipe.sh")
	require.NoError(s, err)
	dir := s.write(s.TempDir(), map[string]string{"workload.yaml": s.workload(), "ingress.yaml": s.ingress()})
	c.Shell(s, dir, "EXPIRES="+time.Now().Add(time.Hour).UTC().Format(time.RFC3339)+"\n"+string(script), verb, s.from, s.to)
}
