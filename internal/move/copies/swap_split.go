package copies

import (
	"cmp"
	"slices"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// split is how the pods of a workload that stops first are divided: the old side has the first few, and the new side the rest.
type split struct {
	journal.Swapped
	// old and copied are nil if they have been deleted.
	old, copied *view.Object
	// total counts the pods. kept are the old side's, as far as the side that takes them has started them.
	total, kept int32
}

func splitOf(s *stage.State, d stage.Direction, swapped journal.Swapped) split {
	j := s.Journal
	p := split{Swapped: swapped, old: s.View.Get(swapped.In(j.From)), copied: s.View.Get(swapped.In(j.To)), total: savedScale(j, swapped.Ref)}
	switch {
	case isRunning(p.copied) && p.ByMember && workload.Skipped(p.copied) > 0:
		p.kept = min(workload.Skipped(p.copied), p.total)
	case isRunning(p.copied) && d == stage.Backward && (p.total > 0 || !isRunning(p.old)):
		p.total = workload.ScaleOf(p.copied) // It may have been scaled since.
	case d == stage.Backward:
		p.kept = p.total
	case isRunning(p.copied), p.copied != nil && !isParked(s, p.copied) && !isRunning(p.old): // The copy is its owner's now.
	default:
		if p.total = max(p.total, workload.ScaleOf(p.old)); p.old == nil {
			p.total = cmp.Or(p.total, p.Pods)
		}
		p.kept = p.total
	}
	if d == stage.Backward {
		p.kept = min(p.kept, workload.ScaleOf(p.old))
	}
	return p
}

// ahead lists how many pods the old side has after each turn that is left. The last is listed even if it is past.
func (p split) ahead(d stage.Direction) (counts []int32) {
	step, end := int32(-1), int32(0)
	if d == stage.Backward {
		step, end = 1, p.total
	}
	for kept := p.kept + step; p.ByMember && p.kept != end && kept != end; kept += step {
		counts = append(counts, kept)
	}
	return append(counts, end)
}

// side is what one side has while the old one keeps so many pods.
func (p split) side(s *stage.State, isOld bool, kept int32) (key view.Key, pods int32) {
	if isOld {
		return p.In(s.Journal.From), kept
	}
	return p.In(s.Journal.To), p.total - kept
}

func (p split) set(s *stage.State, isOld bool, kept int32) stage.Edit {
	key, pods := p.side(s, isOld, kept)
	if isOld && kept > p.kept { // It may have been scaled up again, and its pods then wait for their volumes.
		pods = max(pods, workload.ScaleOf(p.old))
	}
	return stage.ChangeAt(key, func(stored *view.Object) {
		if workload.SetScale(stored, pods); p.ByMember && !isOld {
			workload.Skip(stored, kept%max(p.total, 1))
		}
	})
}

// turn is what is down at one time: a member of a StatefulSet, or the workloads that share claims.
type turn struct {
	// stopping and starting are those with something left to do. kept says, for each, how many pods the old side has afterwards.
	stopping, starting []split
	kept               map[workload.Ref]int32
	volumes            []journal.Volume
}

func (t *turn) add(d stage.Direction, p split, kept int32) {
	t.kept[p.Ref] = kept
	stops, starts := workload.ScaleOf(p.old) > kept, p.copied != nil && p.kept > kept
	if d == stage.Backward {
		stops, starts = isRunning(p.copied) && (kept == p.total || workload.Skipped(p.copied) < kept), p.old != nil && p.kept < kept
	}
	if stops {
		t.stopping = append(t.stopping, p)
	}
	if starts {
		t.starting = append(t.starting, p)
	}
}

// turnsOf returns those that are left, and some that have nothing to do.
func turnsOf(s *stage.State, d stage.Direction) (turns []turn) {
	j := s.Journal
	if j.Phase == journal.Moved && !j.CleanedAt.IsZero() {
		return nil
	}
	for _, group := range j.Groups() {
		rest := turn{kept: map[workload.Ref]int32{}, volumes: slices.DeleteFunc(slices.Clone(j.Volumes), func(entry journal.Volume) bool { return !entry.IsUsedBy(group) })}
		var members []turn
		for _, swapped := range group {
			p := splitOf(s, d, swapped)
			for _, kept := range p.ahead(d) {
				if !p.ByMember {
					rest.add(d, p, kept)
					continue
				}
				member := turn{kept: map[workload.Ref]int32{}}
				member.add(d, p, kept)
				member.volumes, rest.volumes = p.volumesOf(d, kept, rest.volumes)
				members = append(members, member)
			}
		}
		turns = append(append(turns, rest), members...) // For a StatefulSet, the rest are the claims that no pod has.
	}
	return turns
}

// volumesOf divides volumes into those of the member whose turn it is, and the others.
func (p split) volumesOf(d stage.Direction, kept int32, all []journal.Volume) (its, others []journal.Volume) {
	if d == stage.Backward {
		kept--
	}
	for _, entry := range all {
		if set := cmp.Or(p.old, p.copied); set != nil {
			if ordinal, _ := storage.OrdinalOf(set, entry.Claim); ordinal == workload.FirstOrdinal(set)-workload.Skipped(set)+kept {
				its = append(its, entry)
				continue
			}
		}
		others = append(others, entry)
	}
	return its, others
}
