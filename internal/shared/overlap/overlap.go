// Package overlap finds the Ingresses and routes that already clash, and how each clash stands with exceptions.
package overlap

import (
	"fmt"
	"slices"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/policy"
)

// Standing is how an overlap stands with exceptions. Of its two sides, the greater standing counts.
type Standing int

// The standings.
const (
	// Uncovered is an overlap that no exception is known to have covered.
	Uncovered Standing = iota
	// Outlived is an overlap that an exception covered and covers no longer.
	Outlived
	// Covered is an overlap that an exception covers now.
	Covered
)

// Overlap is a clash between two Holders, seen from the side that has or had the exception.
type Overlap struct {
	Holder Holder
	// Other is empty if the rule met too many to name one.
	Other    ID
	Finding  policy.Finding
	Standing Standing
}

// Message says what overlaps, and what the exception has to do with it.
func (o Overlap) Message() string {
	switch o.Standing {
	case Covered:
		return fmt.Sprintf("%s The exception on namespace %s covers this.", o.Finding.Problem, o.Holder.Namespace)
	case Outlived:
		return fmt.Sprintf("%s The exception on namespace %s no longer covers this: remove one of the two routes.", o.Finding.Problem, o.Holder.Namespace)
	default:
		return o.Finding.Problem
	}
}

// Uses holds what each Holder was let in with, according to the records.
type Uses map[ID][]*v1alpha1.Spec

// Add takes note of a record, if it is of a use that was stored.
func (u Uses) Add(record *v1alpha1.ExceptionRecord) {
	if record.Spec.Action == v1alpha1.Used && record.Counts() {
		id := ID{record.Spec.Object.Kind, policy.Ref{Namespace: record.Spec.Namespace, Name: record.Spec.Object.Name}}
		u[id] = append(u[id], &record.Spec)
	}
}

func (u Uses) letIn(o Overlap) bool {
	return slices.ContainsFunc(u[o.Holder.ID], func(use *v1alpha1.Spec) bool {
		if o.Holder.UID != "" && o.Holder.UID != use.Object.UID {
			return false
		}
		return slices.ContainsFunc(use.Overlaps, func(used v1alpha1.Overlap) bool {
			route := o.Finding.Route
			return used.With.Namespace == o.Other.Namespace && (use.Truncated || used.Host == route.Host && used.Path == route.Path)
		})
	})
}
