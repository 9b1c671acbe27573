package guide_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/handover/internal/move/forward"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/stage"
)

func TestStepsPhasesAndAcceptKeysCanBeLookedUp(t *testing.T) {
	explained := strings.Split(readPage(t, "docs/output.md").code(), "\n")
	phases := []string{string(journal.Moving), string(journal.Moved), string(journal.RollingBack), string(journal.RolledBack)}
	keys := []string{stage.AcceptDifferences, stage.AcceptCapacity, stage.AcceptSecretValue, forward.AcceptExternalAddress, gateway.AcceptStaying}
	assert.Subset(t, explained, slices.Concat(stage.Steps(), phases, keys))
}
