package grant

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
)

// annotationHolders is what release 0.1.0 left on a Namespace, where it merged its moves' grants and a person's into one.
const annotationHolders = policy.Group + "/move-exception"

type holders struct {
	Moves []string `json:"moves"`
	// Before is the exception that someone had granted, and that the moves widened.
	Before *exception.Terms `json:"before,omitempty"`
}

// leaveMerged takes a move off the holders. The last to leave gets the grants back with the person's in place of the merged one.
func leaveMerged(namespace *corev1.Namespace, grants []exception.Terms, move string, now time.Time) []exception.Terms {
	var h holders
	if json.Unmarshal([]byte(namespace.Annotations[annotationHolders]), &h) != nil || !slices.Contains(h.Moves, move) {
		return grants
	}
	h.Moves = slices.DeleteFunc(h.Moves, func(holder string) bool { return holder == move })
	if encoded, err := json.Marshal(h); err == nil && len(h.Moves) > 0 {
		namespace.Annotations[annotationHolders] = string(encoded)
		return grants
	}
	delete(namespace.Annotations, annotationHolders)
	at := slices.IndexFunc(grants, exception.Terms.Merged)
	switch {
	case at < 0:
		return grants
	// Anyone who may annotate the Namespace may have written Before, so it can only narrow.
	case h.Before != nil && !h.Before.Ended(now) && grants[at].Covers(*h.Before):
		return slices.Replace(grants, at, at+1, *h.Before)
	}
	return slices.Delete(grants, at, at+1)
}
