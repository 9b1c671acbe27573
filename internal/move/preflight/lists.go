package preflight

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
)

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func without(all, dropped []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(dropped, name) })
}

func includesAll[T any](all, wanted []T) bool {
	return !slices.ContainsFunc(wanted, func(want T) bool {
		return !slices.ContainsFunc(all, func(have T) bool { return equality.Semantic.DeepEqual(have, want) })
	})
}
