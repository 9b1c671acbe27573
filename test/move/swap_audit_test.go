package move

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/report/audit"
	"example.com/handover/test/cluster"
)

// auditOfVolume returns what an audit finds about the first member's volume, or "".
func (s *storeScene) auditOfVolume() string {
	s.Helper()
	var report audit.Report
	got := s.run("", "audit", "--namespace", s.from, "-o", "json")
	require.NoError(s, json.Unmarshal([]byte(got.stdout), &report), got)
	for _, finding := range report.Findings {
		if strings.HasPrefix(finding.Object, "PersistentVolume/") {
			return finding.Message
		}
	}
	return ""
}

// followAudit runs the command for a verb that the volume's finding gives.
func (s *storeScene) followAudit(verb string, flags ...string) {
	s.Helper()
	finding := s.auditOfVolume()
	command := regexp.MustCompile(`handover (` + verb + ` [^,]*)`).FindStringSubmatch(finding)
	require.NotNil(s, command, finding)
	quick := map[string]string{"move": "--soak=0s --settle=0s --drain=0s --dns-ttl=0s", "rollback": "--settle=0s --drain=0s --dns-ttl=0s"}
	got := s.run("", append(strings.Fields(command[1]+" --yes "+quick[verb]), flags...)...)
	require.Zero(s, got.code, "%s: %s", finding, got)
}

// loseTheClaim deletes something, and waits until that has released the volume.
func (s *storeScene) loseTheClaim(what ...string) {
	s.mustKubectl(append([]string{"delete"}, what...)...)
	cluster.Eventually(s, "the volume is Released", func(context.Context) error {
		if get[corev1.PersistentVolume](s.scene, "", s.from+"-data-auth-0").Status.Phase != corev1.VolumeReleased {
			return errors.New("not yet")
		}
		return nil
	})
}

func TestAnAuditLeadsAReleasedVolumeBack(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	s.expect(0, "move", swapFlags...)
	if *full {
		s.loseTheClaim("namespace", s.to)
	} else {
		s.loseTheClaim("statefulset/auth", "pvc/data-auth-0", "--namespace", s.to)
	}
	s.followAudit("rollback")
	s.assertVolumes(s.from, "Delete")
	assert.Empty(t, s.auditOfVolume())
}

func TestAnAuditLeadsAReleasedVolumeOn(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	s.expect(0, "move", append(swapFlags, "--until=deploy")...)
	s.loseTheClaim("statefulset/auth", "pvc/data-auth-0", "--namespace", s.from)
	s.followAudit("move", "--accept=differences") // It asks for that, since the original has been deleted.
	s.followAudit("cleanup")
	s.assertVolumes(s.to, "Delete")
	assert.Empty(t, s.auditOfVolume())
}
