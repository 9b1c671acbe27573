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
	var uses []*v1alpha1.Spec
	for i := range records.Items {
		record := &records.Items[i]
		stored, err := r.isStoredUse(ctx, record)
		if err != nil {
			return facts, fmt.Errorf("confirming ExceptionRecord %s: %w", record.Name, err)
		}
		if stored {
			uses = append(uses, &record.Spec)
		}
	}
	return facts.WithHistory(letIn(namespace, peers, uses)), nil
}

// isStoredUse does not wait for a record to be settled, so that a route is frozen from the instant that its exception ends.
// It asks the API server only if the object has changed since the review, which an invented one cannot bring about.
func (r *replica) isStoredUse(ctx context.Context, record *v1alpha1.ExceptionRecord) (bool, error) {
	written := record.Spec.Object
	if record.Spec.Action != v1alpha1.Used {
		return false, nil
	}
	if record.Status.Phase != v1alpha1.Admitted || !holdsRoutes(written.Kind) {
		return record.Counts(), nil
	}
	cached := r.feedOf(written.Kind).Cached(policy.Ref{Namespace: record.Spec.Namespace, Name: written.Name})
	if cached.UID == "" || cached.UID != written.UID || cached.ResourceVersion == written.BaseResourceVersion {
		return false, nil
	}
	return r.records.WasStored(ctx, record)
}

func letIn(namespace string, peers []string, uses []*v1alpha1.Spec) (standing []policy.LetIn) {
	slices.SortFunc(uses, func(a, b *v1alpha1.Spec) int { return a.Time.Compare(b.Time.Time) })
	for _, write := range uses {
		for _, used := range write.Overlaps {
			use := policy.LetIn{Rule: used.Rule, Peer: used.With.Namespace, Host: used.Host, Path: used.Path}
			switch {
			case write.Namespace == namespace && slices.Contains(peers, use.Peer):
				if write.Truncated {
					use = policy.LetIn{Rule: use.Rule, Peer: use.Peer, Anywhere: true}
				}
				if !slices.Contains(standing, use) {
					standing = append(standing, use)
				}
			case use.Peer == namespace:
				// The other side has been let in since, as in a rollback, so this one was the holder by then.
				standing = slices.DeleteFunc(standing, func(earlier policy.LetIn) bool {
					return earlier.Peer == write.Namespace && (earlier.Anywhere || earlier.Host == use.Host && earlier.Path == use.Path)
				})
			}
		}
	}
	return standing
}
