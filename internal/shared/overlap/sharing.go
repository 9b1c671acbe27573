package overlap

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/handover/internal/shared/parallel"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

// Unshared returns what would refuse the holders if everything were created again, in the worst order.
// It leaves out certificate solvers, which are gone in minutes. The index is of no other use afterwards.
func (f Finder) Unshared(ctx context.Context, holders []Holder, uses Uses, now time.Time) (_ []Overlap, err error) {
	f.Index.UnsettleAll()
	holders = slices.DeleteFunc(slices.Clone(holders), func(holder Holder) bool { return f.facts(holder, uses).Unopposed() })
	if len(holders) == 0 {
		return nil, nil
	}
	if f.Engine, err = policy.NewEngine(ctx, f.Settings); err != nil {
		return nil, err
	}
	slices.SortFunc(holders, func(a, b Holder) int { return a.compare(b.ID) })
	sides, err := parallel.Map(ctx, holders, func(ctx context.Context, holder Holder) ([]Overlap, error) { return f.sides(ctx, holder, uses, now) })
	return slices.DeleteFunc(slices.Concat(sides...), func(o Overlap) bool { return strings.HasPrefix(o.Holder.Name, solverPrefix) }), err
}

// solverPrefix starts the names that cert-manager gives. A forged one only goes without a suggestion.
const solverPrefix = "cm-acme-http-solver-"

func (id ID) compare(other ID) int {
	return cmp.Or(id.Compare(other.Ref), cmp.Compare(id.Kind, other.Kind))
}

// Suggestion is the consent that one object would have to give.
type Suggestion struct {
	Holder ID
	// Covers are the overlaps that it lets stand.
	Covers  []Overlap
	Command string
}

// Suggest returns, for each holder, the narrowest addition to its consent that covers the overlaps.
// It passes over those that no consent can cover.
func (f Finder) Suggest(overlaps []Overlap) (suggestions []Suggestion) {
	byHolder := map[ID][]Overlap{}
	for _, o := range overlaps {
		if o.Finding.Sharing != "" {
			byHolder[o.Other] = append(byHolder[o.Other], o)
		}
	}
	for _, holder := range slices.SortedFunc(maps.Keys(byHolder), ID.compare) {
		namespaces, paths, everyPath := f.Index.Consent(holder.Kind, holder.Ref)
		for _, o := range byHolder[holder] {
			namespaces, paths = append(namespaces, o.Holder.Namespace), append(paths, o.Finding.Sharing)
		}
		if slices.Contains(namespaces, "*") {
			namespaces = []string{"*"}
		}
		words := []string{"kubectl", "annotate", "--overwrite", strings.ToLower(holder.Kind), holder.Name, "-n", holder.Namespace}
		words = append(words, policy.AnnotationShareWith+"="+joined(namespaces))
		if !everyPath {
			words = append(words, policy.AnnotationSharePaths+"="+prefixes(paths))
		}
		suggestions = append(suggestions, Suggestion{holder, byHolder[holder], text.Command(words...)})
	}
	return suggestions
}

func joined(items []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ",")
}

// prefixes leaves out the paths that lie under another, and falls back to / where the annotation would be too long.
func prefixes(paths []string) string {
	outermost := joined(slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(paths, func(outer string) bool {
			return outer != path && strings.HasPrefix(path, strings.TrimRight(outer, "/")+"/")
		})
	}))
	if len(outermost) > policy.MaxConsentBytes {
		return "/"
	}
	return outermost
}
