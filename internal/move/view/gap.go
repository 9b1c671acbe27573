package view

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Gap is something that could not be read.
type Gap struct {
	// Action completes "could not ...".
	Action string `json:"action"`
	Reason string `json:"reason"`
	// Key is what was asked for, if it was a plain read.
	Key Key   `json:"-"`
	Err error `json:"-"`
}

// Forbidden is the Reason of a gap that more permissions would close.
const Forbidden = "forbidden"

// NewGap explains why action failed.
func NewGap(action string, err error) Gap {
	if apierrors.IsForbidden(err) {
		return Gap{Action: action, Reason: Forbidden, Err: err}
	}
	return Gap{Action: action, Reason: err.Error(), Err: err}
}

func (g Gap) String() string { return g.Action + " (" + g.Reason + ")" }

func within(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in " + namespace
}

func (v *View) fail(key Key, err error) {
	if err == nil {
		return
	}
	gap := NewGap("get "+key.String(), err)
	if gap.Key = key; key.Name == "" {
		gap.Action = "list " + key.Resource() + within(key.Namespace)
	}
	v.Miss(gap)
}

// Miss records what the reader could not see.
func (v *View) Miss(gaps ...Gap) {
	defer v.source.lock()()
	for _, gap := range gaps {
		if (!v.ignoresRefusals || gap.Reason != Forbidden) && !slices.ContainsFunc(*v.gaps, func(known Gap) bool { return known.Action == gap.Action }) {
			*v.gaps = append(*v.gaps, gap)
		}
	}
}

// Gaps returns what was asked for and not given, in a stable order.
func (v *View) Gaps() []Gap {
	defer v.source.lock()()
	return slices.SortedFunc(slices.Values(*v.gaps), func(a, b Gap) int { return cmp.Compare(a.Action, b.Action) })
}

// Err returns the first read that failed.
func (v *View) Err() error {
	defer v.source.lock()()
	if len(*v.gaps) == 0 {
		return nil
	}
	first := (*v.gaps)[0]
	return fmt.Errorf("could not %s: %w", first.Action, cmp.Or(first.Err, errors.New(first.Reason)))
}

// Refused returns the reads that the user may not make, and forgets them. Err then reports only other failures.
func (v *View) Refused() []Gap {
	refused := slices.DeleteFunc(v.Gaps(), func(gap Gap) bool { return gap.Reason != Forbidden })
	defer v.source.lock()()
	*v.gaps = slices.DeleteFunc(*v.gaps, func(gap Gap) bool { return gap.Reason == Forbidden })
	return refused
}
