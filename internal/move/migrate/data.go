package migrate

import (
	"slices"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/stage"
)

// describeData gives the checks what a previewed move would do to data, with its rollback, its cleanup and the
// uninstall of its releases. They report that as findings, so the preview's own obstacles about data are dropped.
func describeData(s *stage.State, move *preview, input *preflight.Input) {
	guarded := s.Guard(move.risk).Obstacles
	move.obstacles = slices.DeleteFunc(move.obstacles, func(obstacle stage.Obstacle) bool { return slices.Contains(guarded, obstacle) })

	back, onward := aside(move.state), aside(move.state)
	back.Journal.Phase = journal.RollingBack
	cleanup := onward.Simulate(copies.DeleteIdle(onward, stage.Onward))
	input.Risk = move.risk.And(previewRollback(back).risk).And(s.RiskOf(cleanup...))

	var handedOver []journal.Shared
	if j := s.Journal; j.Set != nil && !j.Exported {
		handedOver = j.Set.Shared
	}
	input.Release, input.Releases = s.Journal.Release(), helmrelease.DataOf(s, handedOver)
}
