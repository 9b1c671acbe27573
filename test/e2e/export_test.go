//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExportedFoldersReachTheSameEndAndRollBack(t *testing.T) {
	t.Parallel()
	s, dir := newScene(t), t.TempDir()
	original, first := s.specs(s.from), s.startCallers("first", s.from)
	s.handover(0, "plan", "--export", dir)
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, folders)

	for _, folder := range folders {
		c.TakeStep(t, folder)
		first.assertNoFailure(filepath.Base(folder))
	}
	s.replacePods(s.to)
	first.assertAnsweredBy(s.to, "after the last folder")

	for _, folder := range slices.Backward(folders) {
		c.UndoStep(t, folder)
		first.assertNoFailure("the rollback of " + filepath.Base(folder))
	}
	s.awaitPods(s.to, 0)
	first.assertNoFailure("the end of the new pods")
	first.assertAnsweredBy(s.from, "after the rollbacks")
	assert.Equal(t, original, s.specs(s.from))
}
