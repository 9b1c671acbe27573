package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/preflight"
	"example.com/handover/test/cluster"
)

const claimSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"

func claimOf(name, metadata string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {%s name: %s}, %s}\n", metadata, name, claimSpec)
}

// disk is a folder with a file in it. The cluster's binder really deletes it with its claim.
type disk struct{ namespace, claim, folder string }

// disk makes the volume for a claim that is yet to be created.
func (s *scene) disk(namespace, claim string) disk {
	folder, err := os.MkdirTemp("/tmp", "handover-volume-") // The binder deletes only below /tmp.
	require.NoError(s, err)
	s.Cleanup(func() { _ = os.RemoveAll(folder) })
	require.NoError(s, os.WriteFile(filepath.Join(folder, "rows"), []byte("paid"), 0o600))
	return s.volume(disk{namespace, claim, folder})
}

func (s *scene) volume(d disk) disk {
	s.create("", fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s-%[2]s}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, "+
		"persistentVolumeReclaimPolicy: Delete, hostPath: {path: %[3]q}, claimRef: {namespace: %[1]s, name: %[2]s}}}", d.namespace, d.claim, d.folder))
	return d
}

func (s *scene) awaitBound(disks ...disk) {
	for _, d := range disks {
		cluster.Eventually(s, d.claim+" is bound", func(context.Context) error {
			if claim := get[corev1.PersistentVolumeClaim](s, d.namespace, d.claim); claim == nil || claim.Status.Phase != corev1.ClaimBound {
				return errors.New("not yet")
			}
			return nil
		})
	}
}

// ownerIn is the metadata of a dependent of an object, which is named as for kubectl.
func (s *scene) ownerIn(namespace, object string) string {
	got := s.Kubectl(s.Context(), "", "get", object, "--namespace", namespace, "-o", `jsonpath={.apiVersion} {.kind} {.metadata.name} {.metadata.uid}`)
	require.NoError(s, got.Err)
	field := strings.Fields(got.Stdout)
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}],", field[0], field[1], field[2], field[3])
}

// ownedDisk is a bound claim in the old namespace that belongs to an object there.
func (s *scene) ownedDisk(claim, owner string) disk {
	d := s.disk(s.from, claim)
	s.create(s.from, claimOf(claim, s.ownerIn(s.from, owner)))
	s.awaitBound(d)
	return d
}

// awaitDeletions has a folder of its own deleted by way of an owner. Whatever was on that way before has gone by then.
func (s *scene) awaitDeletions() {
	aside := &scene{TB: s.TB, Cluster: s.Cluster, from: s.Namespace(s, "canary")} // The scene's may be gone.
	aside.create(aside.from, "{apiVersion: v1, kind: ConfigMap, metadata: {name: canary}}")
	canary := aside.ownedDisk("canary", "configmap/canary")
	require.NoError(s, s.Client.Delete(s.Context(), get[corev1.ConfigMap](s, aside.from, "canary")))
	s.awaitWiped(canary.folder)
}

func (s *scene) awaitWiped(folder string) {
	s.Helper()
	cluster.Eventually(s, "the binder deletes a released folder", func(context.Context) error {
		if _, err := os.Stat(folder); err == nil {
			return errors.New("it is still there")
		}
		return nil
	})
}

// assertIntact ends a test.
func (s *scene) assertIntact(disks ...disk) {
	s.Helper()
	s.awaitDeletions()
	for _, d := range disks {
		assert.FileExists(s, filepath.Join(d.folder, "rows"))
		if claim := get[corev1.PersistentVolumeClaim](s, d.namespace, d.claim); assert.NotNil(s, claim, d.claim) {
			assert.Nil(s, claim.DeletionTimestamp, d.claim)
			assert.Equal(s, corev1.ClaimBound, claim.Status.Phase, d.claim)
		}
	}
}

// acceptAll passes whatever can be passed.
var acceptAll = "--accept=differences," + strings.Join(preflight.IDs(), ",")

// blockers returns those of one check in a plan that must be blocked.
func (s *scene) blockers(selection, check string, flags ...string) []preflight.Finding {
	s.Helper()
	var plan struct{ Findings []preflight.Finding }
	got := s.expectOf(selection, 1, "plan", append(flags, "-o", "json")...)
	require.NoError(s, json.Unmarshal([]byte(got.stdout), &plan))
	found := slices.DeleteFunc(preflight.Blocking(plan.Findings), func(f preflight.Finding) bool { return f.ID != check })
	require.NotEmpty(s, found, got)
	return found
}

func (s *scene) runFixes(findings []preflight.Finding) {
	s.Helper()
	for _, f := range findings {
		require.NotEmpty(s, f.Commands, f.Key())
		s.Shell(s, "", strings.Join(f.Commands, "\n"))
	}
}

var printedFix = regexp.MustCompile(`(?m)kubectl patch .*$`)

func (s *scene) runPrintedFixes(refusal result) {
	s.Helper()
	commands := printedFix.FindAllString(refusal.stdout+refusal.stderr, -1)
	require.NotEmpty(s, commands, refusal)
	s.Shell(s, "", strings.Join(commands, "\n"))
}
