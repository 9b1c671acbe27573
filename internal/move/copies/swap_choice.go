package copies

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/volumes"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// ChooseSwapped gives a new move its singletons, the workloads that stop first, and the volumes that follow them. The
// checks report what the user may not read.
func ChooseSwapped(s *stage.State, with []schema.GroupResource) {
	chooseSingletons(s, with)
	j, v, selecting := s.Journal, s.View.Aside(), s.Selecting(stage.Onward)
	chosen := slices.DeleteFunc(workload.Behind(v, j.From, selecting, j.Named...), func(object *view.Object) bool {
		return keepsItsClaims(s, object) || len(volumes.Following(v, object, j.To)) == 0 && !storage.AwaitsClaims(v, object) && !servesAlone(s, object, selecting)
	})
	if len(chosen) == 0 {
		return
	}
	// A pipeline's workload of another name may replace one.
	placed := s.Aside()
	for _, object := range chosen {
		placed.Journal.Swapped = append(placed.Journal.Swapped, journal.Swapped{Ref: workload.RefOf(object)})
	}
	slices.SortFunc(placed.Journal.Swapped, func(a, b journal.Swapped) int { return a.Compare(b.Ref) })
	placed.Simulate(PlaceWorkloads(placed))
	chosen = slices.DeleteFunc(chosen, func(object *view.Object) bool { return !isCopy(placed, object) })
	for _, object := range chosen {
		for _, entry := range volumes.Following(v, object, j.To) {
			if shared := j.VolumeOf(entry.Claim); shared != nil {
				shared.Users = append(shared.Users, entry.Users...)
			} else {
				j.Volumes = append(j.Volumes, entry)
			}
		}
	}
	for _, object := range chosen {
		j.Swapped = append(j.Swapped, journal.Swapped{Ref: workload.RefOf(object), Pods: workload.ScaleOf(object), ByMember: movesByMember(v, j, object)})
		for _, service := range workload.ServicesOf(v, j.From, object) {
			if member := j.Member(service.Name); member != nil {
				member.Swapped = true
			}
		}
	}
	slices.SortFunc(j.Swapped, func(a, b journal.Swapped) int { return a.Compare(b.Ref) })
}

// keepsItsClaims holds for a StatefulSet whose data stays: its counterpart runs on data of its own, or it has no
// callers and the user leaves it.
func keepsItsClaims(s *stage.State, object *view.Object) bool {
	if !workload.KeepsData(object) {
		return false
	}
	v := s.View.Aside()
	hasOwnData := len(volumes.Following(v, object, s.Journal.To)) < len(storage.ClaimsOf(v, object)) && isRunning(v.Get(workload.RefOf(object).In(s.Journal.To)))
	return hasOwnData || isWorker(s, object) && s.AcceptsAbout("workload", object) && !s.AcceptsAbout("downtime", object)
}

// servesAlone holds for a workload with callers that cannot run beside its copy, unless the user says that it can.
func servesAlone(s *stage.State, object *view.Object, selecting []*corev1.Service) bool {
	if isWorker(s, object) || s.AcceptsAbout("singleton", object) {
		return false
	}
	// Each pod of a StatefulSet has a name in DNS, which must lead to one pod.
	return s.Journal.WhyAlone(object) != "" || !workload.KeepsData(object) && slices.ContainsFunc(selecting, func(service *corev1.Service) bool {
		return stage.IsHeadless(service) && tree.Text(object.Object, "spec", "serviceName") == service.Name && (!s.AcceptsAbout("headless", service) || s.AcceptsAbout("downtime", object))
	})
}

// movesByMember holds for a StatefulSet whose members share no claim, and which no autoscaler would fill up again.
func movesByMember(v *view.View, j *journal.Journal, object *view.Object) bool {
	return object.GetKind() == workload.KindStatefulSet && len(workload.AutoscalersOf(v, object)) == 0 && !slices.ContainsFunc(j.Volumes, func(entry journal.Volume) bool {
		_, isMembers := storage.OrdinalOf(object, entry.Claim)
		return slices.Contains(entry.Users, workload.RefOf(object)) && (!isMembers || len(entry.Users) > 1)
	})
}

// RequireSwappable finds the ways of moving in which nothing can stop first.
func RequireSwappable(s *stage.State) (w stage.Work) {
	j := s.Journal
	var names []string
	for _, swapped := range j.Swapped {
		names = append(names, swapped.String())
	}
	switch {
	case len(names) > 0 && j.Exported:
		w.Obstruct("A move by commits cannot move %s. A commit cannot wait until a pod has gone, or give a volume to a claim whose UID is yet to be made. "+
			"Pause the sync, and move without --export.", text.Some(names))
	case j.Forward == "alias" && j.Phase == journal.Moving && slices.ContainsFunc(j.Members, func(member journal.Member) bool { return member.Swapped }):
		w.Obstruct("An alias cannot move %s: both names must lead to whichever pods run, and that takes a bridge. Install the chart, and use --forward bridge.", text.Some(names))
	}
	return w
}
