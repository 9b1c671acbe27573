package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/admission/record"
	"example.com/handover/test/cluster"
)

// auditedMove is a row of handover audit.
type auditedMove struct {
	From, Phase, StartedBy string
	Accepted               []string
	Unverified             bool
}

// audited returns the old namespace's moves, as an auditor who may list no ConfigMap sees them.
func (s *scene) audited() (moves []auditedMove) {
	s.Helper()
	auditor := *s
	auditor.forbid("configmaps")
	got := auditor.run("", "audit", "-o", "json")
	var report struct{ Moves []auditedMove }
	require.NoError(s, json.Unmarshal([]byte(got.stdout), &report), got)
	for _, move := range report.Moves {
		if move.From == s.from {
			moves = append(moves, move)
		}
	}
	return moves
}

func TestOnlyAMoverInBothNamespacesWritesAMoveAndNobodyRewritesAnApproval(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.expect(0, "move", "--until", "deploy")
	s.bind("handover-mover")
	move, me := s.moves()[0], "mover-"+s.from
	try := func(patch string) error {
		stored, err := move.MarshalJSON()
		require.NoError(t, err)
		decoded, err := jsonpatch.DecodePatch([]byte("[" + patch + "]"))
		require.NoError(t, err)
		edited, err := decoded.Apply(stored)
		require.NoError(t, err)
		written := &unstructured.Unstructured{}
		require.NoError(t, written.UnmarshalJSON(edited))
		return s.user.Client.Update(t.Context(), written, client.DryRunAll)
	}
	approval := func(at string, number int, by string) string {
		return fmt.Sprintf(`{"op":"add","path":"/spec/approvals/%s","value":{"number":%d,"verb":"move","by":%q,"accepted":["rbac-binding"]}}`, at, number, by)
	}

	require.NoError(t, try(approval("-", 1, me)))
	for patch, refusal := range map[string]string{
		approval("-", 1, "admin"):                  "must name the user who writes it",
		approval("-", 1, ""):                       "must name the user who writes it",
		approval("0", 1, me):                       "only added to",
		`{"op":"remove","path":"/spec/approvals"}`: "only added to",
		`{"op":"add","path":"/spec/approvals/0/carry","value":["rbac"]}`:                                                   "only added to",
		`{"op":"add","path":"/spec/exported","value":true}`:                                                                "cannot be changed",
		`{"op":"add","path":"/spec/selection","value":{"all":true}}`:                                                       "cannot be changed",
		`{"op":"add","path":"/spec/to","value":"default"}`:                                                                 "may move in namespace default",
		`{"op":"add","path":"/spec/attempt","value":2}`:                                                                    "is named",
		`{"op":"remove","path":"/metadata/labels"}`:                                                                        "has the label",
		`{"op":"add","path":"/metadata/ownerReferences","value":[{"apiVersion":"v1","kind":"Node","name":"a","uid":"1"}]}`: "has no owner",
	} {
		assert.ErrorContains(t, try(patch), refusal, patch)
	}
	assert.True(t, apierrors.IsForbidden(s.user.Client.Delete(t.Context(), move.DeepCopy())))

	require.NoError(t, s.Kubectl(t.Context(), "", "delete", "rolebinding", me, "-n", s.to).Err)
	cluster.Eventually(t, "a tenant of the old namespace alone is refused", func(context.Context) error {
		if err := try(approval("-", 1, me)); !apierrors.IsForbidden(err) {
			return errors.Join(errors.New("it is not"), err)
		}
		return nil
	})
	assert.ErrorContains(t, try(approval("-", 1, me)), "Only someone who may move in namespace "+s.to)
	assert.Regexp(t, `FROM +TO +PHASE +STEP +BY[^\n]*\n\S+ +`+s.from+` +`+s.to+` +moving +deploy +admin`, s.Kubectl(t.Context(), "", "get", "moves", move.GetName()).Stdout)
}

func TestAPlantedJournalChangesNothing(t *testing.T) {
	t.Parallel()
	for name, progress := range map[string]string{
		"begun":     `"phase": "moving", "steps": [{"name": "preflight", "doneAt": "2030-01-01T00:00:00Z"}]`,
		"forwarded": `"phase": "moving", "steps": [{"name": "preflight", "doneAt": "2030-01-01T00:00:00Z"}, {"name": "deploy", "doneAt": "2030-01-01T00:00:00Z"}, {"name": "forward", "doneAt": "2030-01-01T00:00:00Z"}], "old": {"selector": {"app": "auth"}}`,
		"moved":     `"phase": "moved"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := emptyScene(t, c).start(strings.Replace(workloadOf("auth", "example.com/auth:1"), "{containers:", "{serviceAccountName: auth, containers:", 1) + `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: auth}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: mine}, roleRef: {kind: ClusterRole, name: admin},
  subjects: [{kind: ServiceAccount, name: auth}, {kind: User, name: tenant}]}`)
			blocker := s.blockers("auth", "rbac-binding")[0].Key()
			s.plant(progress + fmt.Sprintf(`, "forward": "bridge", "startedBy": "someone-else", "accepted": ["rbac-binding", %q], "carried": [{"by": "rbac",
  "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "namespace": %q, "name": "mine"}]`, blocker, s.to))

			assert.Contains(t, s.expect(1, "move").stdout, "rbac-binding")
			status := s.run("", s.args("status", "auth")...).stdout
			assert.Contains(t, status, "unverified")
			assert.NotRegexp(t, "Next:.*--(carry|accept)|someone-else", status)
			assert.Empty(t, s.audited())

			s.expect(0, "move", "--accept", blocker)
			s.assertReaches(s.address, s.to)
			assert.Empty(t, s.Kubectl(t.Context(), "", "get", "rolebindings", "-n", s.to, "-o", "name").Stdout)
			assert.NotContains(t, fmt.Sprint(s.audited()), "someone-else")
		})
	}
}

func TestTheRecordOutlivesAPurgeAndItsNamespace(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "mysql"))
	s.expect(0, "move", "--accept=empty-dir")
	s.expect(0, "cleanup", "--purge", "--remove-alias")
	require.NoError(t, s.Client.Delete(t.Context(), s.namespace(s.from)))
	s.eventuallyNone(s.from, &corev1.ConfigMapList{})
	assert.Equal(t, []auditedMove{{From: s.from, Phase: "moved", StartedBy: "admin", Accepted: []string{"empty-dir:Deployment/" + s.from + "/auth"}}}, s.audited())
}

func TestAnImportedJournalIsAuditedAsUnverified(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move")
	s.replant(s.journal())
	assert.Empty(t, s.audited())
	imported := s.run("", "status", "--import", "--from", s.from)
	require.Zero(t, imported.code, imported)
	assert.Nil(t, get[corev1.ConfigMap](s, s.from, "handover-move-auth"))

	assert.Equal(t, []auditedMove{{From: s.from, Phase: "moved", Accepted: []string{}, Unverified: true}}, s.audited())
	s.expect(0, "rollback")
	s.assertRolledBack()
}

// It runs alone, since it would delete other tests' records.
func TestOnlyAMoveThatHasLongBeenClosedIsPruned(t *testing.T) {
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.expect(0, "move")
	s.expect(0, "rollback")
	s.expect(0, "move")
	require.NoError(t, record.PruneMoves(t.Context(), s.Client, time.Nanosecond))
	assert.Len(t, s.moves(), 2, "it can still be rolled back")
	s.expect(0, "cleanup", "--remove-alias")
	require.NoError(t, record.PruneMoves(t.Context(), s.Client, time.Hour))
	assert.Len(t, s.moves(), 2)
	require.NoError(t, record.PruneMoves(t.Context(), s.Client, time.Nanosecond))
	assert.Empty(t, s.moves())
}

func TestAResumedMoveKeepsItsGatesOrRefuses(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	assert.Contains(t, s.expect(0, "plan").stdout, "This move has no gate")
	var asked atomic.Int32
	url := serve(t, func(http.ResponseWriter, *http.Request) { asked.Add(1) })
	s.expect(0, "move", "--until", "deploy", "--probe", url, "--probe", url+"?token=s3cret", "--gate-command", "test s3cret")
	assert.NotContains(t, fmt.Sprint(s.moves()), "s3cret")

	assert.Contains(t, s.expect(1, "move").stdout, "The move began with 3 gates and this run has 1.")
	assert.Contains(t, fmt.Sprint(s.status().Refused), "The move began with 3 gates")
	s.expect(0, "move", "--until", "overlap", "--accept", "fewer-gates", "--probe", url)

	asked.Store(0)
	s.follow("move", s.to)
	assert.Positive(t, asked.Load())
	s.assertMoved()
}

func TestAMoverAppliesAnExport(t *testing.T) {
	t.Parallel()
	s, dir := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1")), t.TempDir()
	s.bind("handover-mover")
	s.expect(0, "plan", "--export", dir)
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	for _, folder := range folders[:2] {
		applied := s.user.Kubectl(t.Context(), "", "apply", "-k", folder)
		require.NoError(t, applied.Err, "%+v", applied)
		s.expect(0, "status", "--wait", filepath.Base(folder)[3:], "--soak=0s", "--settle=0s", "--drain=0s")
	}
}
