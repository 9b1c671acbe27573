package audit

import (
	"slices"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/standing"
	"example.com/handover/policy"
)

// Narrow keeps what involves a namespace, on either side. What could not be read involves every namespace.
func (r *Report) Narrow(namespace string) {
	r.Namespace = namespace
	isIn := func(object string) bool { return standing.NamespaceOf(object) == namespace }
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		return (f.Namespace() != "" || len(f.Others) > 0) && !isIn(f.Object) && !slices.ContainsFunc(f.Others, isIn)
	})
	r.Exceptions = slices.DeleteFunc(r.Exceptions, func(e Exception) bool { return e.Namespace != namespace })
	for i, entry := range r.History {
		if entry.Namespace != namespace {
			r.History[i].Overlaps = overlapsWith(namespace, entry.Overlaps)
		}
	}
	r.History = slices.DeleteFunc(r.History, func(e Entry) bool { return e.Namespace != namespace && len(e.Overlaps) == 0 })
	r.Totals = slices.DeleteFunc(r.Totals, func(t Total) bool { return t.Namespace != namespace })
	r.Moves = slices.DeleteFunc(r.Moves, func(m Move) bool { return m.From != namespace && m.To != namespace })
}

func overlapsWith(namespace string, overlaps []v1alpha1.Overlap) []v1alpha1.Overlap {
	return slices.DeleteFunc(slices.Clone(overlaps), func(o v1alpha1.Overlap) bool { return o.With.Namespace != namespace })
}

// Knows reports whether the namespace exists, or is on either side of a record.
func (v *Inventory) Knows(namespace string) bool {
	return slices.ContainsFunc(v.index.Namespaces(), func(n policy.Namespace) bool { return n.Name == namespace }) ||
		slices.ContainsFunc(v.records, func(r *v1alpha1.ExceptionRecord) bool {
			return r.Spec.Namespace == namespace || len(overlapsWith(namespace, r.Spec.Overlaps)) > 0
		})
}
