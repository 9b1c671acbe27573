package workload

import (
	"fmt"
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/policy"
)

// These keep what a StatefulSet's owner wrote while a move sets another value, so that the two sides still compare.
const (
	annotationRetention    = policy.Group + "/move-claim-retention"
	annotationFirstOrdinal = policy.Group + "/move-first-ordinal"
)

var (
	retentionPath = []string{"spec", "persistentVolumeClaimRetentionPolicy"}
	retainAlways  = map[string]string{"whenDeleted": "Retain", "whenScaled": "Retain"}
)

// RetainClaims stops a StatefulSet from deleting its claims, until RestoreRetention.
func RetainClaims(set *view.Object) {
	if own := tree.Labels(set.Object, retentionPath...); KeepsData(set) && own != nil && !maps.Equal(own, retainAlways) {
		Annotate(set, annotationRetention, labels.Set(own).String())
		tree.SetLabels(set.Object, retainAlways, retentionPath...)
	}
}

// RestoreRetention leaves a policy that has been changed since.
func RestoreRetention(set *view.Object) {
	putBackRetention(set, set)
	Unannotate(set, annotationRetention)
}

func putBackRetention(set, marked *view.Object) {
	own, _ := labels.ConvertSelectorToLabelsMap(marked.GetAnnotations()[annotationRetention])
	if len(own) > 0 && maps.Equal(tree.Labels(set.Object, retentionPath...), retainAlways) {
		tree.SetLabels(set.Object, own, retentionPath...)
	}
}

// FirstOrdinal is that of a StatefulSet's first pod.
func FirstOrdinal(set *view.Object) int32 {
	return int32(tree.At[int64](set.Object, "spec", "ordinals", "start"))
}

// Skipped counts the members that a StatefulSet leaves to the other side of a move.
func Skipped(set *view.Object) int32 { return FirstOrdinal(set) - ownFirstOrdinal(set) }

func ownFirstOrdinal(set *view.Object) int32 {
	if own, err := strconv.ParseInt(set.GetAnnotations()[annotationFirstOrdinal], 10, 32); err == nil {
		return int32(own)
	}
	return FirstOrdinal(set)
}

// Skip leaves a StatefulSet's first members to the other side.
func Skip(set *view.Object, members int32) {
	own := ownFirstOrdinal(set)
	setFirstOrdinal(set, own+members)
	if Unannotate(set, annotationFirstOrdinal); members > 0 {
		Annotate(set, annotationFirstOrdinal, fmt.Sprint(own))
	}
}

func setFirstOrdinal(set *view.Object, first int32) {
	if dropFromSpec(set, "ordinals"); first > 0 {
		tree.Set(set.Object, int64(first), "spec", "ordinals", "start")
	}
}

// putBackOwners gives a StatefulSet that has lost a move's marks the values that they kept.
func putBackOwners(written, source *view.Object) {
	if source.GroupVersionKind() == statefulSetKind {
		putBackRetention(written, source)
		setFirstOrdinal(written, ownFirstOrdinal(source))
	}
}

func keepMovesValues(updated, stored *view.Object) {
	Unannotate(updated, annotationRetention, annotationFirstOrdinal)
	if Skip(updated, Skipped(stored)); stored.GetAnnotations()[annotationRetention] != "" {
		RetainClaims(updated)
	}
}
