//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExportedFoldersReachTheSameEndAndRollBack(t *testing.T) {
	t.Parallel()
	followExport(t, "bridge")
}

func TestSlowExportedFoldersOfAnAlias(t *testing.T) {
	t.Parallel()
	followExport(t, "alias")
}

func followExport(t *testing.T, way string) {
	s, dir := newScene(t), t.TempDir()
	original, first := s.specs(s.from), s.startCallers("first", s.from)
	s.handover(0, "plan", "--forward", way, "--export", dir)
	count := func(during string) { assertNoFailure(s, sparedBy(way, first.take(during)), during) }
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, folders)

	for _, folder := range folders {
		c.TakeStep(t, folder)
		count(filepath.Base(folder))
	}
	s.replacePods(s.to)
	first.assertAnsweredBy(s.to, "after the last folder")

	for i, folder := range slices.Backward(folders) {
		if i == 0 && way == "alias" { // As its README says: CoreDNS, and then a caller, may still hold the new address.
			time.Sleep(2 * dnsExpiry)
		}
		c.UndoStep(t, folder)
		count("the rollback of " + filepath.Base(folder))
	}
	s.awaitPods(s.to, 0)
	first.assertNoFailure("the end of the new pods")
	first.assertAnsweredBy(s.from, "after the rollbacks")
	assert.Equal(t, original, s.specs(s.from))
}
