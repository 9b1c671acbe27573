package consumers

import (
	"cmp"
	"maps"
	"slices"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// afterMove adds what only the journal of a Service's move still knows: the address that an
// alias gave up, and which objects the move left idle.
func (q Query) afterMove(v *view.View) Query {
	all, _ := journal.List(v.Aside(), q.Services[0].Namespace)
	q.Addresses, q.Ignore = maps.Collect(maps.All(q.Addresses)), slices.Clone(q.Ignore)
	for _, j := range all {
		forwards := false
		for _, service := range q.Services {
			if member := j.Member(service.Name); member != nil && member.Old != nil && j.Phase != journal.RolledBack && j.AliasRemovedAt.IsZero() {
				q.Addresses[service.Name], forwards = slices.Concat(q.Addresses[service.Name], member.Old.ClusterIPs), true
				q.ClusterDomain = cmp.Or(q.ClusterDomain, j.ClusterDomain)
			}
		}
		for _, old := range j.Replaced {
			if forwards && j.Phase == journal.Moved {
				q.Ignore = append(q.Ignore, old.String())
			}
		}
	}
	return q
}

// leftByMoves returns what the moves that have ended left on the side that no longer serves.
func leftByMoves(v *view.View) map[place]bool {
	left := map[place]bool{}
	all, _ := journal.List(v.Aside(), "")
	for _, j := range all {
		for _, old := range j.Replaced {
			if j.Phase == journal.Moved {
				left[place{old.Kind, j.From, old.Name}] = true
			}
		}
		confirmed := j.Phase == journal.RolledBack && j.IsBorneOut(v) // An old namespace's tenants cannot speak for the new one.
		for _, copied := range j.Copies {
			if j.Phase == journal.Moved && copied.Plays(workload.Configuration) {
				left[place{copied.Kind, j.From, copied.Name}] = true
			} else if confirmed && !copied.Adopted {
				left[place{copied.Kind, j.To, copied.Name}] = true
			}
		}
	}
	return left
}
