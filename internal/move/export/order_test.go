package export

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
)

func service(namespace, name, address string) *view.Object {
	return view.Unstructured(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.ServiceSpec{ClusterIP: address},
	})
}

// readmeOf returns the instructions for a step in which the old Service's address changes and a pin is created.
func readmeOf(t *testing.T, oldBefore, oldAfter, pinAddress string) (step, rollback string) {
	t.Helper()
	old, pin := service("old", "auth", oldBefore), service("new", "pin", pinAddress)
	files, err := Write([]Commit{{
		Name: stage.Forward, Journal: &journal.Journal{Name: "auth", Attempt: 1, Selection: journal.Selection{Names: []string{"auth"}}, From: "old", To: "new"},
		Effects: (&stage.State{View: view.Of(old)}).Simulate(stage.Work{Edits: []stage.Edit{
			stage.Change("old", "auth", func(s *corev1.Service) { s.Spec.ClusterIP = oldAfter }), stage.Create(pin),
		}}),
	}}, "")
	require.NoError(t, err)
	step, rollback, _ = strings.Cut(string(files["01-forward/README.md"]), "## Rollback")
	return step, rollback
}

func TestAServiceGivesUpItsAddressInACommitOfItsOwn(t *testing.T) {
	step, rollback := readmeOf(t, "10.96.0.7", "", "10.96.0.7")
	assert.Contains(t, step, "The first holds only:\n\n- `old_service_auth.yaml`\n\n")
	assert.Contains(t, rollback, "The first holds only:\n\n- `rollback/delete/new_service_pin.yaml`\n\n")
}

func TestOneCommitWillDoIfNoAddressChangesHands(t *testing.T) {
	for _, addresses := range [][3]string{{"10.96.0.7", "", "10.96.0.8"}, {"None", "", "None"}, {"10.96.0.7", "", ""}} {
		step, rollback := readmeOf(t, addresses[0], addresses[1], addresses[2])
		assert.NotContains(t, step+rollback, "two commits", addresses)
	}
}
