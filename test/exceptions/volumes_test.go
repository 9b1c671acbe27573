package exceptions_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/admission/record"
	"example.com/handover/internal/report/audit"
	"example.com/handover/test/cluster"
	"example.com/handover/test/volumetest"
)

// heldVolume returns a volume that is held and still bound in the old namespace, and the name of its Move.
func heldVolume(t *testing.T) (*volumetest.Volume, string) {
	v := volumetest.New(t, c)
	move := v.CreateMove(1, "phase: moving")
	require.NoError(t, v.Patch(c.Access, v.Hold()))
	return v, move
}

func setSpec(t *testing.T, move, spec string) {
	require.NoError(t, c.Kubectl(t.Context(), "", "patch", "move", move, "--type=merge", "--patch", `{"spec": {`+spec+`}}`).Err)
}

// findingOn returns the type and the message of a volume's finding, or "".
func findingOn(t *testing.T, v *volumetest.Volume) string {
	t.Helper()
	for _, finding := range runAudit(t).Findings {
		if finding.Object == "PersistentVolume/"+v.Name {
			assert.Equal(t, audit.Warning, finding.Severity)
			return finding.Type + ": " + finding.Message
		}
	}
	return ""
}

var printedCommand = regexp.MustCompile(`An administrator runs.*?: (.*)`)

// follow runs the command of a finding, which must start as given.
func follow(t *testing.T, finding, start string) {
	t.Helper()
	command := printedCommand.FindStringSubmatch(finding)
	require.NotNil(t, command, finding)
	require.True(t, strings.HasPrefix(command[1], start), finding)
	c.Shell(t, "", command[1])
}

func assertLetGo(t *testing.T, v *volumetest.Volume) {
	t.Helper()
	assert.Empty(t, findingOn(t, v))
	assert.Equal(t, corev1.PersistentVolumeReclaimDelete, v.Stored().Spec.PersistentVolumeReclaimPolicy)
	assert.FileExists(t, v.File)
}

func TestAuditListsAMovesVolumesAndThoseThatWait(t *testing.T) {
	t.Parallel()
	v, move := heldVolume(t)
	assert.Empty(t, findingOn(t, v), "the move is under way")
	setSpec(t, move, `"phase": "moved"`)
	cleanup := "it is left on Retain (originally Delete) by move " + v.From + "/db, which has ended. Run: handover cleanup statefulset/db --from " + v.From
	for format, listed := range map[string]string{
		"text": "PersistentVolume/" + v.Name + " (claim data; originally Delete)",
		"csv":  "PersistentVolume/" + v.Name + " (claim data; originally Delete)",
		"html": "PersistentVolume/" + v.Name + " (claim data; originally Delete)",
		"json": `"volumes": [ { "name": "` + v.Name + `", "claim": "data", "reclaimPolicy": "Delete" } ]`,
	} {
		result := auditor.Handover(t.Context(), "", "audit", "--namespace", v.To, "-o", format)
		assert.Equal(t, 1, result.ExitCode, result.Stderr)
		assert.Contains(t, strings.Join(strings.Fields(result.Stdout), " "), listed)
		assert.Contains(t, result.Stdout, cleanup)
	}
	assert.NotContains(t, auditor.Handover(t.Context(), "", "audit", "--namespace", "old").Stdout, v.Name)

	v.DeleteClaim(v.From)
	v.AwaitReleased()
	assert.Equal(t, "volume-released: move "+v.From+"/db holds it, and its claim is gone. Run: handover rollback statefulset/db --from "+v.From, findingOn(t, v))
	setSpec(t, move, `"phase": "rolled-back"`)
	assert.Contains(t, findingOn(t, v), "| kubectl create -f -", "there is nothing left to roll back")
}

func TestAuditLeadsBackToAVolumeWhoseMoveIsGone(t *testing.T) {
	t.Parallel()
	v, move := heldVolume(t)
	require.NoError(t, c.Kubectl(t.Context(), "", "delete", "move", move).Err)
	stale := findingOn(t, v)
	assert.Contains(t, stale, "volume-retained: it is left on Retain (originally Delete) by move "+v.From+"/db, whose Move is gone.")

	v.DeleteClaim(v.From)
	v.AwaitReleased()
	late := c.Command(t.Context(), "sh", "-c", strings.Replace(printedCommand.FindStringSubmatch(stale)[1], "kubectl", cluster.Program(t, "kubectl"), 1))
	output, _ := late.CombinedOutput()
	assert.Contains(t, string(output), "the object has been modified", "a command that comes too late")

	v.CreateClaim(v.From, "another")
	assert.Contains(t, findingOn(t, v), "Another claim has the name "+v.From+"/data.")
	v.DeleteClaim(v.From)
	follow(t, findingOn(t, v), "echo ")
	follow(t, findingOn(t, v), "kubectl patch pv")
	v.AwaitBound(v.From)
	follow(t, findingOn(t, v), "kubectl patch pv")
	assertLetGo(t, v)
}

func TestAuditLeadsBackToAVolumeWhoseNamespaceIsGone(t *testing.T) {
	t.Parallel()
	v, move := heldVolume(t)
	require.NoError(t, c.Kubectl(t.Context(), "", "delete", "namespace", v.From, "--wait=false").Err)
	v.AwaitReleased()
	follow(t, findingOn(t, v), "kubectl patch pv")
	v.AwaitBound(v.To)
	finding := findingOn(t, v)
	assert.Contains(t, finding, "and namespace "+v.From+" is gone.")
	follow(t, finding, "kubectl patch pv")
	assertLetGo(t, v)
	require.NoError(t, c.Kubectl(t.Context(), "", "delete", "move", move).Err)
}

// It runs alone, since it would delete other tests' Moves.
func TestAMoveIsKeptWhileItHoldsAVolume(t *testing.T) {
	v, move := heldVolume(t)
	setSpec(t, move, `"phase": "rolled-back", "closed": true`)
	leader, err := c.LoginServiceAccount(t.Context(), cluster.ReleaseNamespace, "handover")
	require.NoError(t, err)
	kept := func() bool {
		require.NoError(t, record.PruneMoves(t.Context(), leader.Client, time.Nanosecond))
		return c.Kubectl(t.Context(), "", "get", "move", move).Err == nil
	}
	assert.True(t, kept())
	require.NoError(t, v.Patch(c.Access, volumetest.LetGo("Delete")))
	assert.False(t, kept())
}
