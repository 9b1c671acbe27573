package migrate

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/forward"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
)

// bridgeDrift compares each of the move's bridges with the Service that it leads to, a line for each fault.
func bridgeDrift(ctx context.Context, c client.Reader, s *stage.State) (lines []string, err error) {
	j := s.Journal
	if j.Phase == journal.RollingBack || j.Phase == journal.Moving && !j.Done(stage.Forward) {
		return nil, nil
	}
	// A mirror may be a moment behind, so only those that look wrong are read again.
	var bridged []client.ObjectKey
	for _, service := range forward.Kept(s, idleSide(j)) {
		key := client.ObjectKeyFromObject(service)
		if workload.IsAlias(service) || s.IsRetired(service.Name) {
			continue
		} else if report, err := bridge.Glance(ctx, s.View.Reader(), key); err != nil || len(report.Drift) > 0 {
			bridged = append(bridged, key)
		}
	}
	reports, err := bridge.Inspect(ctx, c, bridged...)
	for _, report := range reports {
		for _, drift := range report.Drift {
			lines = append(lines, drift.Problem+" "+drift.Remedy)
		}
	}
	// A bridge may lead on into a namespace that this user cannot read.
	if apierrors.IsForbidden(err) {
		err = nil
	}
	return lines, err
}

// requireTrueMirrors keeps the idle workload, which is the way back, while the old name does not follow the new pods.
func (m *Mover) requireTrueMirrors(ctx context.Context, s *stage.State) (w stage.Work) {
	lines, err := bridgeDrift(ctx, m.Client, s)
	for _, line := range lines {
		w.Obstruct("%s", line)
	}
	if err != nil {
		w.Obstruct("%v", err)
	}
	return w
}
