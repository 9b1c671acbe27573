package journal

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

func TestTheKeptMoveIsReadWithoutLoss(t *testing.T) {
	data, err := os.ReadFile("testdata/move-v1alpha1.yaml")
	require.NoError(t, err)
	stored := &view.Object{}
	require.NoError(t, yaml.Unmarshal(data, stored))
	j, err := Decode(stored)
	require.NoError(t, err)
	assert.Equal(t, "ci@runner", j.StartedBy())
	assert.Equal(t, []string{"differences", "sibling:Service/default/db"}, j.Accepted())
	assert.Equal(t, []string{"network-policy"}, j.LastMove().Carry)
	written, err := j.Object()
	require.NoError(t, err)
	assert.JSONEq(t, string(must(stored.MarshalJSON())), string(must(written.MarshalJSON())))
}

func TestAMoveWithAVolumeOfNoWorkloadIsRefused(t *testing.T) {
	for _, users := range [][]workload.Ref{nil, {{Kind: "Nonsense", Name: "db"}}} {
		j := &Journal{Name: "a", Attempt: 1, Selection: Selection{All: true}, From: "old", To: "new", Progress: Progress{Phase: Moving}}
		j.Volumes = []Volume{{Name: "disk", Claim: "data", Users: users}}
		stored, err := j.Object()
		require.NoError(t, err)
		_, err = Decode(stored)
		require.ErrorContains(t, err, "belongs to no workload that stops first")
	}
}

func must(data []byte, _ error) []byte { return data }

func TestAJournalNeverOutgrowsItsResource(t *testing.T) {
	withHosts := func(n int, host func(int) string) *Journal {
		j := &Journal{Name: "a", Attempt: 1, Selection: Selection{All: true}, From: "old", To: "new", Progress: Progress{Phase: Moving, Halt: strings.Repeat("é", 1<<20)}}
		j.Ingresses = []Ingress{{}}
		for i := range n {
			j.Ingresses[0].Hosts = append(j.Ingresses[0].Hosts, host(i))
		}
		return j
	}
	for _, hosts := range []int{10, 100_000} {
		j := withHosts(hosts, func(i int) string { return fmt.Sprintf("n%d.example.com", i) })
		stored, err := j.Object()
		require.NoError(t, err)
		assert.Less(t, len(must(stored.MarshalJSON())), 1<<20)
		again, err := Decode(stored)
		require.NoError(t, err)
		assert.Equal(t, j.Ingresses, again.Ingresses)
	}
	_, err := withHosts(100_000, func(int) string { return rand.Text() }).Object()
	require.ErrorIs(t, err, ErrTooLarge)
}

func TestAnApprovalThatRepeatsTheLastIsNotAdded(t *testing.T) {
	j := &Journal{}
	for _, approval := range []Approval{
		{By: "a", Verb: "move", Accepted: []string{"differences"}}, {By: "a", Verb: "move", Plan: "later"}, {By: "b", Verb: "move"}, {By: "b", Verb: "rollback"},
	} {
		j.Approve(approval)
	}
	assert.Len(t, j.Approvals, 3)
	assert.True(t, j.Accepts("differences"))
	assert.False(t, j.AcceptedIn("rollback", "differences"), "what the move accepted does not hold for the way back")
}
