package copies

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// PlaceWorkloads copies what the new namespace lacks, and adopts what it has.
func PlaceWorkloads(s *stage.State) (w stage.Work) {
	j, old := s.Journal, OldSide(s)
	w = CreateNamespace(s)

	var toCopy []*corev1.Service
	adopted := adoptWorkers(s, &w, old)
	for _, service := range s.Selecting(stage.Onward) {
		found := deployedByOthers(s, &w, old, service)
		if adopted = append(adopted, found.workloads...); !found.whole {
			toCopy = append(toCopy, service)
			requirePods(s, &w, service)
		}
	}
	isAdopted := sets.New(adopted...).Has
	w.Records = slices.Insert(w.Records, 0, func(j *journal.Journal) { recordReplaced(j, old, isAdopted) })
	needed := workload.Find(Readable(s), j.From, toCopy, slices.DeleteFunc(slices.Concat(copied(j, workload.Workload), j.Named), isAdopted)...)
	for _, source := range old.Objects() {
		switch ref := workload.RefOf(source); {
		case ref.Plays(workload.Address):
			placeService(s, &w, old, ref)
		case needed.Get(ref) != nil && old.IsCopied(source) && !j.StaysWithClaims(source) && !isAdopted(ref):
			Place(s, &w, old, ref)
		}
	}
	return w
}

// requireStart refuses to make a copy whose pods could never start, or would start without their data or on another store's folder.
func requireStart(s *stage.State, w *stage.Work, old *workload.Set, wanted *view.Object) {
	j, ref := s.Journal, workload.RefOf(wanted)
	if !ref.Plays(workload.Workload) {
		return
	}
	for _, use := range workload.KindOf(wanted).Needs(wanted) {
		isMissing := slices.ContainsFunc(old.Missing, func(missing workload.Use) bool { return missing.Ref == use.Ref })
		staysBehind := use.Kind == workload.KindClaim && (j.VolumeOf(use.Name) == nil || !j.StopsFirst(ref))
		if !use.Optional && (staysBehind || isMissing) && targetLacks(s, use.Ref) {
			w.Obstruct("%s could not start: namespace %s has no %s %s.", view.Name(wanted), j.To, use.Kind, use.Name)
		}
	}
	for _, volume := range storage.StoreVolumes(wanted) {
		if volume.PersistentVolumeClaim == nil {
			w.Obstruct("%s would run on the old one's volume %s, and could corrupt its data. Deploy it there first, on a copy of the data.", view.Name(wanted), volume.Name)
		}
	}
}

// targetLacks is false if that cannot be read, which the checks report.
func targetLacks(s *stage.State, ref workload.Ref) bool {
	v := s.View.Aside()
	if ref.Kind == workload.KindClaim {
		claim := storage.Claim(v, s.Journal.To, ref.Name)
		return (claim == nil || claim.DeletionTimestamp != nil || claim.Status.Phase == corev1.ClaimLost || s.Journal.VolumeOf(ref.Name) != nil) && v.Err() == nil
	}
	// Kubernetes makes the default account, in a namespace that is yet to be created too.
	return ref != workload.Ref{Kind: workload.KindServiceAccount, Name: workload.DefaultServiceAccount} && v.Get(ref.In(s.Journal.To)) == nil && v.Err() == nil
}

// requirePods refuses a Service that has no counterpart's pods, if its own cannot be copied, or have
// been stopped since the plan.
func requirePods(s *stage.State, w *stage.Work, old *corev1.Service) {
	j, selecting := s.Journal, []*corev1.Service{old}
	if j.Done(stage.Deploy) || workload.Forwards(old) || j.Member(old.Name).Idle {
		return
	}
	copyable := slices.DeleteFunc(workload.Behind(Readable(s), j.From, selecting), j.StaysWithClaims)
	selectsSwapped := j.Member(old.Name).Swapped // With no workload, it selects one pod of a StatefulSet.
	if slices.ContainsFunc(copyable, isRunning) || len(copyable) == 0 && selectsSwapped {
		return
	}
	if stored := s.Service(j.To, old.Name); stored != nil && !workload.Forwards(stored) {
		selecting[0] = stored
	}
	switch key := stage.ServiceKey(j.To, old.Name); {
	case len(workload.Behind(s.View, j.To, selecting))+len(view.List[*corev1.Pod](s.View, j.To, selecting[0].Spec.Selector)) > 0:
	case len(copyable) > 0:
		w.Obstruct("Nothing would answer %s: %s is stopped. Start it again first.", key, view.Name(copyable[0]))
	default:
		w.Obstruct("Nothing would answer %s: the move can copy no workload for it, and namespace %s has none. Deploy one there first, with its data.", key, j.To)
	}
}

// recordReplaced leaves out a workload that cannot be copied, unless someone has deployed its counterpart.
func recordReplaced(j *journal.Journal, old *workload.Set, isAdopted func(workload.Ref) bool) {
	for _, object := range old.In(workload.Workload, workload.Companion) {
		ref := workload.RefOf(object)
		if _, listed := journal.Entry(j.Replaced, ref); listed || old.IsCopied(object) && !j.StaysWithClaims(object) || isAdopted(ref) {
			j.ReplacedFor(ref).UID = object.GetUID()
		}
	}
}

type deployed struct {
	workloads []workload.Ref
	// whole is set when a pipeline has deployed all that the Service needs, so that nothing is copied for it.
	whole bool
}

// deployedByOthers adopts the workloads that the new Service selects and the move did not create.
func deployedByOthers(s *stage.State, w *stage.Work, set *workload.Set, old *corev1.Service) (found deployed) {
	j, selecting := s.Journal, old
	stored := s.Service(j.To, old.Name)
	withService := stored != nil && !s.Owns(stored) && !isAliasOfOld(s, stored)
	if withService {
		selecting = stored
	}
	sources, namesakes := workload.Behind(Readable(s), j.From, []*corev1.Service{old}), 0
	for _, object := range workload.Behind(s.View, j.To, []*corev1.Service{selecting}) {
		if s.Owns(object) {
			continue
		}
		ref := workload.RefOf(object)
		isNamesake := slices.ContainsFunc(sources, func(source *view.Object) bool { return workload.RefOf(source) == ref })
		if isNamesake {
			namesakes++
		} else if !withService {
			w.Obstruct("The copy of the Service would also select %s, which is not part of this move.", view.Name(object))
		}
		if other := otherOrigin(s, object); other != "" {
			inTheWay(s, w, object, "belongs to the move of "+other)
		} else if isNamesake {
			requireCurrent(s, w, set, object)
		}
		adopt(s, w, set, ref)
		found.workloads = append(found.workloads, ref)
	}
	// It is all there if it has all its old names, or none of them.
	found.whole = len(found.workloads) > 0 && (namesakes == len(sources) || namesakes == 0 && withService)
	return found
}

// requireCurrent refuses a copy that another move made and that has fallen behind. Only a release may run another image.
func requireCurrent(s *stage.State, w *stage.Work, old *workload.Set, stored *view.Object) {
	by := stored.GetAnnotations()[journal.AnnotationCreatedBy]
	p, _ := pairOf(s, Readable(s), old, workload.RefOf(stored))
	if _, known := s.Journal.Bases[p.ID]; by == "" || known {
		return
	}
	for _, other := range s.Journal.Others(s.View, s.Journal.From) {
		if c := p.Compare(other); other.ID() == by && c.OriginalChanged && (!c.CopyChanged || !c.HasBase) {
			w.Differs(s, "%s is a copy from the move of %s, and its original has changed since: %s. Make the two agree.", p.To, by, c.Difference)
		}
	}
}
