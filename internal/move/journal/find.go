package journal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// ErrNone is returned for a move that has no journal.
var ErrNone = errors.New("no move is recorded")

// List returns the latest attempt at each move out of a namespace, or out of any, the oldest first. A released journal
// counts until it has been imported. The journals are shared. One that cannot be read is returned in unreadable.
func List(v *view.View, from string) (journals []*Journal, unreadable []error) {
	type reading struct {
		*Journal
		err error
	}
	selector := labelFrom
	if len(validation.IsValidLabelValue(from)) > 0 {
		return nil, nil
	} else if from != "" {
		selector += "=" + from
	}
	latest := map[string]*Journal{}
	for _, object := range v.Selected(view.Key{Kind: Kind}, selector) {
		read := view.Decoded(object, func(object *view.Object) (read reading) {
			read.Journal, read.err = Decode(object)
			return read
		})
		if read.err != nil {
			unreadable = append(unreadable, read.err)
		} else if known := latest[read.ID()]; known == nil || read.replaces(known) {
			latest[read.ID()] = read.Journal
		}
	}
	for _, configMap := range v.IgnoringRefusals().Selected(view.KeyFor[*corev1.ConfigMap](from, ""), Label) {
		j, err := Import(view.Shared[*corev1.ConfigMap](configMap))
		if err != nil {
			unreadable = append(unreadable, err)
		} else if known := latest[j.ID()]; known == nil || known.Unverified && known.Exported && j.Exported && known.To == j.To { // Its later commits still write it.
			latest[j.ID()] = j
		}
	}
	journals = slices.Collect(maps.Values(latest))
	maps.DeleteFunc(latest, func(_ string, j *Journal) bool { return slices.ContainsFunc(journals, j.givesWayTo) })
	return slices.SortedFunc(maps.Values(latest), func(a, b *Journal) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID(), b.ID()))
	}), unreadable
}

// replaces holds for the later of two attempts, unless the earlier is still open. The later may have another target,
// and so a writer with no rights in the earlier's.
func (j *Journal) replaces(other *Journal) bool {
	if j.Attempt < other.Attempt {
		return j.Open() && !j.Unverified
	}
	return !other.Open() || other.Unverified
}

// givesWayTo keeps a journal that a tenant may have planted from taking the place or the members of a verified one.
func (j *Journal) givesWayTo(other *Journal) bool {
	return j.Unverified && !other.Unverified && j.From == other.From &&
		(j.Selection.Name() == other.Selection.Name() || other.Open() && slices.ContainsFunc(j.Parts(), other.Takes))
}

// Parts returns a move's Services and workers.
func (j *Journal) Parts() []workload.Ref {
	refs := j.Workers()
	for _, name := range j.Services() {
		refs = append(refs, workload.Ref{Kind: workload.KindService, Name: name})
	}
	return refs
}

// Find returns the journal of a selection. Of several it takes the latest, and one that is open before any other.
// With asMember, a lone Service also stands for a set that it is part of.
func Find(v *view.View, from string, selection Selection, asMember bool) (found *Journal, err error) {
	all, _ := List(v, from)
	for _, j := range all {
		matches := j.Selection.Name() == selection.Name() || asMember && j.Member(selection.Service()) != nil
		if matches && (found == nil || j.Open() || !found.Open()) {
			found = j
		}
	}
	switch {
	case v.Err() != nil:
		return nil, v.Err()
	case found != nil:
		return found.Clone(), nil
	case selection.Service() != "":
		return nil, fmt.Errorf("%w for Service %s/%s", ErrNone, from, selection.Service())
	}
	return nil, fmt.Errorf("%w for this selection in %s", ErrNone, from)
}

// Others returns the other moves out of a namespace, as far as they can be read and are borne out.
func (j *Journal) Others(v *view.View, from string) []*Journal {
	all, _ := List(v.IgnoringRefusals(), from)
	return slices.DeleteFunc(all, func(other *Journal) bool { return other.ID() == j.ID() || !other.IsBorneOut(v) })
}
