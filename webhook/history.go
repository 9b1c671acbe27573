package webhook

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/policy"
)

// withHistory adds what exceptions have let a namespace have, where that can change the verdict.
// Only the records tell which side of an overlap was let in, and they outlive a revocation.
func (r *replica) withHistory(ctx context.Context, namespace string, facts policy.Facts) (policy.Facts, error) {
	peers := facts.HistoryWanted()
	if len(peers) == 0 {
		return facts, nil
	}
	involved, err := labels.NewRequirement(v1alpha1.LabelNamespace, selection.In, append(peers, namespace))
	if err != nil {
		return facts, err
	}
	var records v1alpha1.ExceptionRecordList
	if err := r.custom.List(ctx, &records, client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*involved)}); err != nil {
		return facts, fmt.Errorf("reading the ExceptionRecords: %w", err)
	}
	return facts.WithHistory(letIn(namespace, peers, records.Items)), nil
}

// letIn counts a use that is not confirmed yet, so that a route is frozen from the instant that its exception ends.
func letIn(namespace string, peers []string, records []v1alpha1.ExceptionRecord) (standing []policy.LetIn) {
	slices.SortFunc(records, func(a, b v1alpha1.ExceptionRecord) int { return a.Spec.Time.Compare(b.Spec.Time.Time) })
	for _, record := range records {
		if record.Spec.Action != v1alpha1.Used || record.Status.Phase == v1alpha1.Superseded {
			continue
		}
		for _, used := range record.Spec.Overlaps {
			use := policy.LetIn{Rule: used.Rule, Peer: used.With.Namespace, Host: used.Host, Path: used.Path}
			switch {
			case record.Spec.Namespace == namespace && slices.Contains(peers, use.Peer):
				if record.Spec.Truncated {
					use = policy.LetIn{Rule: use.Rule, Peer: use.Peer, Anywhere: true}
				}
				if !slices.Contains(standing, use) {
					standing = append(standing, use)
				}
			case use.Peer == namespace:
				// The other side has been let in since, as in a rollback, so this one was the holder by then.
				standing = slices.DeleteFunc(standing, func(earlier policy.LetIn) bool {
					return earlier.Peer == record.Spec.Namespace && (earlier.Anywhere || earlier.Host == use.Host && earlier.Path == use.Path)
				})
			}
		}
	}
	return standing
}
