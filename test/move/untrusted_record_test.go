package move

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/test/cluster"
)

// plantSet writes the journal of a set, as release 0.1.0 did.
func (s *scene) plantSet(name string, j *journal.Journal) {
	s.Helper()
	encoded, err := json.Marshal(struct {
		Version  int            `json:"version"`
		From     string         `json:"from"`
		To       string         `json:"to"`
		Forward  string         `json:"forward"`
		Exported bool           `json:"exported"`
		Set      map[string]any `json:"set"`
		journal.Progress
		journal.State
	}{2, j.From, j.To, j.Forward, j.Exported, map[string]any{"selection": j.Selection, "services": j.Members, "named": j.Named}, j.Progress, j.State})
	require.NoError(s, err)
	require.NoError(s, s.Client.Create(s.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: j.From, Name: "handover-move-" + name, Labels: map[string]string{journal.Label: "set"}},
		Data:       map[string]string{"journal.json": string(encoded)},
	}))
}

// setOfAuth is what release 0.1.0 called the selection service/auth.
var setOfAuth = fmt.Sprintf("set.%.5x", sha256.Sum256([]byte("[Service/auth]")))

func TestAPlantedSetDoesNotTakeAMovesGates(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.create(s.to, workloadOf("auth", "example.com/auth:2"))
	s.expect(0, "move", "--until", "deploy", "--gate-command", "exit 1")
	s.expect(1, "move")
	planted := s.journal()
	planted.StartedAt = planted.StartedAt.Add(time.Hour)
	s.plantSet(setOfAuth, planted)

	s.expect(1, "move", "--timeout=40s")
}

func TestAPlantedSetDoesNotStopARollback(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.expect(0, "move")
	planted := s.journal()
	planted.StartedAt, planted.Exported = planted.StartedAt.Add(time.Hour), true
	s.plantSet(setOfAuth, planted)

	s.expect(0, "rollback")
}

func TestAnEditedCauseAcceptsNoDifference(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.expect(0, "move")
	s.release(s.to, "auth", "example.com/auth:2")
	s.expect(1, "rollback")
	edited := s.journal()
	edited.Cause = "anything"
	s.replant(edited)

	s.expect(1, "rollback")
}

// bindOutside makes the user a mover in the old namespace and another one, and not in the new.
func (s *scene) bindOutside() (own string) {
	elsewhere := *s
	elsewhere.to = s.Namespace(s, "own")
	elsewhere.bind("handover-mover")
	s.user = elsewhere.user
	return elsewhere.to
}

func TestNoFieldOfAMoveLeadsPastItsGuard(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(strings.Replace(workloadOf("auth", "example.com/auth:1"), "{containers:", "{serviceAccountName: auth, containers:", 1) + `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: auth}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: mine}, roleRef: {kind: ClusterRole, name: admin},
  subjects: [{kind: ServiceAccount, name: auth}]}`)
	s.expect(1, "plan")
	tenant := *s
	own := tenant.bindOutside()
	j := &journal.Journal{
		Name: "auth", Attempt: 1, Selection: journal.Selection{Names: []string{"auth"}}, From: s.from, To: s.to, Forward: "bridge", ClusterDomain: "cluster.local",
		Approvals: []journal.Approval{{By: "mover-" + s.from, Verb: "move", Carry: []string{"rbac"}}},
		Progress:  journal.Progress{Phase: journal.Moving}, State: journal.State{Members: []journal.Member{{Name: "auth"}}},
	}
	move, err := j.Object()
	require.NoError(t, err)
	require.ErrorContains(t, tenant.user.Client.Create(t.Context(), move), "may move in namespace "+s.to)
	require.NoError(t, unstructured.SetNestedField(move.Object, s.from, "spec", "to"))
	require.ErrorContains(t, tenant.user.Client.Create(t.Context(), move), "leads to another namespace")
	require.NoError(t, unstructured.SetNestedField(move.Object, own, "spec", "to"))
	require.NoError(t, unstructured.SetNestedField(move.Object, s.to, "spec", "state", "via"))
	require.NoError(t, tenant.user.Client.Create(t.Context(), move))

	got := s.run("", s.args("move", "auth", "--until", "deploy")...)
	assert.Equal(t, 1, got.code, got)
	assert.Empty(t, s.Kubectl(t.Context(), "", "get", "rolebindings", "-n", s.to, "-o", "name").Stdout)
}

func TestALaterAttemptElsewhereDoesNotHideAnOpenMove(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.expect(0, "move")
	tenant, later := *s, s.journal()
	later.To, later.Attempt, later.Approvals, later.Phase, later.State = tenant.bindOutside(), 2, nil, journal.RolledBack, journal.State{}
	move, err := later.Object()
	require.NoError(t, err)
	require.NoError(t, tenant.user.Client.Create(t.Context(), move))

	got := s.expect(0, "rollback")
	assert.NotEmpty(t, s.service(s.from, "auth").Spec.Selector, got)
}

func TestAMoverWithoutRightsInTheThirdNamespaceSeesAReleasedLaterMove(t *testing.T) {
	s := newChangesScene(t, modelCronJob("report"))
	s.must("move")
	onward := changesScene{new(*s.scene)}
	onward.from, onward.to = s.to, s.Namespace(t, "third")
	onward.must("move")
	later, err := journal.Find(view.New(t.Context(), s.Client), onward.from, journal.Selection{All: true}, false)
	require.NoError(t, err)
	onward.forgetMoves()
	onward.plantSet("set.all", later)
	s.refuses("rollback", "--accept", "differences")
	s.bind("handover-mover")
	cluster.Eventually(t, "the planner's binding holds", func(ctx context.Context) error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Group: "policy.example.com", Resource: "moves"},
		}}
		if err := s.user.Client.Create(ctx, review); err != nil || review.Status.Allowed {
			return err
		}
		return errors.New("not yet")
	})

	s.runPrinted("rollback")
	assert.False(t, s.isScheduled(s.from) && s.isScheduled(onward.to), "it runs twice")
}

// Release 0.1.0 was waiting for the old CronJob's last Job, and had not yet marked the pipeline's copy.
func TestAReleasedMoveStartsItsAdoptedCronJob(t *testing.T) {
	s := newChangesScene(t, modelCronJob("report"))
	s.create(s.to, strings.Replace(modelCronJob("report"), "spec: {schedule", "spec: {suspend: true, schedule", 1))
	s.must("move", "--until", "observe")
	j, err := journal.Find(view.New(t.Context(), s.Client), s.from, journal.Selection{All: true}, false)
	require.NoError(t, err)
	j.Steps, j.Replaced[0].Replicas = append(j.Steps, journal.Step{Name: "scale-down"}), new(int32(1))
	s.patch(s.cronJob(s.from), `{"spec":{"suspend":true}}`)
	s.forgetMoves()
	s.plantSet("set.all", j)

	got := s.must("move")
	assert.True(t, s.isScheduled(s.to), got)
	s.must("rollback")
	assert.True(t, s.isScheduled(s.from), "the rollback leaves it suspended too")
}

func TestOneTenantsJournalDoesNotStopTheImport(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.expect(0, "move")
	s.replant(s.journal())
	s.plantSet("set.all", &journal.Journal{From: s.from, To: "nowhere", Selection: journal.Selection{All: true}, Progress: journal.Progress{Phase: journal.Moving}})
	s.bind("handover-mover")

	got := s.run("", "status", "--import", "--from", s.from)
	assert.Equal(t, 1, got.code, got)
	assert.Len(t, s.moves(), 1, got)
}
