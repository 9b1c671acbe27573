package exception

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/policy"
)

// MoveReason starts the reason of each grant that a move makes for itself. The move's ID follows.
const MoveReason = "handover move "

// Move returns the ID of the move that made the grant for itself alone, or "".
func (t Terms) Move() string {
	rest, byMove := strings.CutPrefix(t.Reason, MoveReason)
	if !byMove || t.Merged() {
		return ""
	}
	id, _, _ := strings.Cut(rest, " ")
	return id
}

// Merged reports whether release 0.1.0 widened the grant for a move, which joined their reasons.
func (t Terms) Merged() bool { return strings.Contains(t.Reason, "; "+MoveReason) }

// Ended reports whether the grant has expired at now.
func (t Terms) Ended(now time.Time) bool { return !t.Expires.After(now) }

// EditGrants gives change the active and expired grants of ns, and puts what it returns in their place, in memory.
// Any change drops the invalid ones.
func EditGrants(ns *corev1.Namespace, now time.Time, change func([]Terms) []Terms) {
	each := read(ns, now).Each()
	var before []Terms
	for _, grant := range each {
		if grant.Status == policy.ExceptionActive || grant.Status == policy.ExceptionExpired {
			before = append(before, TermsOf(grant))
		}
	}
	after := change(slices.Clone(before))
	switch {
	case reflect.DeepEqual(before, after):
		return
	case len(after) == 0:
		Remove(ns)
		return
	// A first grant that stays is left as it was typed, since Git may hold those keys.
	case each[0].Status == policy.ExceptionInvalid || !reflect.DeepEqual(after[0], TermsOf(each[0])):
		after[0].WriteTo(ns)
	}
	delete(ns.Annotations, policy.AnnotationFurtherGrants)
	if encoded, err := json.Marshal(after[1:]); err == nil && len(after) > 1 {
		metav1.SetMetaDataAnnotation(&ns.ObjectMeta, policy.AnnotationFurtherGrants, string(encoded))
	}
}

// With returns the grants that have not ended at now, and then terms.
func With(grants []Terms, terms Terms, now time.Time) []Terms {
	terms.Expires = terms.Expires.UTC().Truncate(time.Second)
	return append(slices.DeleteFunc(grants, func(grant Terms) bool { return grant.Ended(now) }), terms)
}

// Covered reports whether one of the grants allows all that terms do, for at least as long.
func Covered(grants []Terms, terms Terms) bool {
	return slices.ContainsFunc(grants, func(grant Terms) bool { return grant.Covers(terms) })
}
