package helmrelease

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Data is what depends on a release in the old namespace.
type Data struct {
	Release string
	Whole   bool
	// Lost are the claims that helm uninstall would delete.
	Lost []storage.Loss
	// Dropped are the workloads that it would delete, and whose data ends with their pods.
	Dropped []view.Key
	// Owners have data that their counterparts in the new namespace will lack: an operator's resources, and claims that nothing mounts.
	Owners []view.Key
	// Renamed are the claims, StatefulSets, Services and Secrets that the chart seems to name after the old namespace.
	Renamed []view.Key
	// HookClaims are in the new namespace. Helm deletes what has the name of a hook before it runs that hook.
	HookClaims []view.Key
	// Unread are the reads without which more may be lost.
	Unread []view.Gap

	hasDeleteHooks bool
}

// DataOf looks at each release that has a part in the move. Helm deletes nothing of one that the move vacates.
func DataOf(s *stage.State) (all []Data) {
	j, old := s.Journal, *s
	old.View = s.View.Aside() // A verb that cannot read the old side says so itself.
	for _, name := range releasesAmong(j, membersOf(&old)) {
		release := *cmp.Or(j.ReleaseNamed(name), &journal.Release{Name: name, Storage: j.From})
		old.View = s.View.Aside()
		// Whoever moves only a part of a release need not be able to read its record, unless there are claims.
		if !release.Whole && len(old.View.List(claimKind, j.From, nil)) == 0 && old.View.Err() == nil {
			old.View = old.View.IgnoringRefusals()
		}
		all = append(all, dataOf(&old, release))
	}
	return all
}

func dataOf(s *stage.State, release journal.Release) Data {
	j, v, d := s.Journal, s.View, Data{Release: release.Name, Whole: release.Whole}
	h := oldHistory(s, release, ownerHelm)
	if len(h) == 0 || statusOf(h[0]) == "uninstalled" {
		d.Unread = v.Gaps()
		return d
	}
	latest, keepers := read(h[0]), storage.Keepers(v.IgnoringRefusals(), j.From) // An uninstall reads the last record, even if its upgrade failed.
	for _, e := range latest.entries {
		d.add(s, e, keepers, !e.isKept() && !j.Vacates(release))
		// The namespace often has the name of the release or the chart, and then nothing can be told.
		hasIt := func(name string) bool { return strings.Contains("-"+name+"-", "-"+j.From+"-") }
		if (slices.Contains([]string{workload.KindClaim, workload.KindService, workload.KindSecret}, e.GetKind()) || workload.KeepsData(e.Object)) && hasIt(e.GetName()) && !hasIt(release.Name) && !hasIt(latest.Chart.Metadata.Name) {
			d.Renamed = append(d.Renamed, e.keyIn(v, j.From))
		}
	}
	d.hasDeleteHooks = len(latest.hooksAt("delete")) > 0
	for _, hook := range latest.hooksAt("install") { // Only a move by commits leaves the target without a record.
		key := view.Key{Kind: claimKind, Namespace: j.To, Name: tree.Text(hook, "name")}
		if j.Exported && hook["kind"] == workload.KindClaim && len(newHistory(s, release)) == 0 && storage.Claim(v, j.To, key.Name) != nil {
			d.HookClaims = append(d.HookClaims, key)
		}
	}
	if d.Unread = v.Gaps(); latest.err != nil {
		d.Unread = append(d.Unread, view.NewGap("read the record of release "+release.Name, latest.err))
	}
	return d
}

var claimKind = view.KindOf[*corev1.PersistentVolumeClaim]()

func (d *Data) add(s *stage.State, e entry, keepers []storage.Keeper, isDeleted bool) {
	v, namespace := s.View, s.Journal.From
	object, kind := e.DeepCopy(), workload.KindOf(e.Object)
	if object.GetKind() == "Namespace" {
		object.SetNamespace("")
	} else {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	}
	key, copied := view.KeyOf(object), kind != nil && kind.GroupVersionKind == object.GroupVersionKind()
	if copied && key.Kind.Kind == "StatefulSet" { // Its policy counts as it is now.
		if object, _ = v.Listed(key); object == nil {
			return
		}
	}
	losses := storage.OfDeleting(v, object)
	keepers = slices.DeleteFunc(slices.Clone(keepers), func(keeper storage.Keeper) bool { return !keeper.GoesWith(key) })
	if !copied && key.Namespace != "" && key.Kind.Kind != workload.KindClaim && len(losses)+len(keepers) > 0 && (!isDeleted || len(losses) == 0) ||
		key.Kind == claimKind && !isDeleted && isLeft(s, key) {
		d.Owners = append(d.Owners, key)
	}
	if isDeleted {
		d.addDeleted(e, namespace, copied, losses, keepers)
	}
}

// isLeft holds for a claim with a volume, of which the target has no namesake.
func isLeft(s *stage.State, key view.Key) bool {
	claim := storage.Claim(s.View, key.Namespace, key.Name)
	return claim != nil && claim.Status.Phase == corev1.ClaimBound && key.Namespace == s.Journal.From && storage.Claim(s.View, s.Journal.To, key.Name) == nil
}

func (d *Data) addDeleted(e entry, namespace string, copied bool, losses []storage.Loss, keepers []storage.Keeper) {
	for _, keeper := range keepers {
		if storage.DropsData(keeper.Object) {
			d.Dropped = append(d.Dropped, view.KeyOf(keeper.Object))
		}
	}
	document := e.GetKind() + " " + e.GetName()
	if e.list != nil {
		document = "the List that holds " + document
	}
	for _, loss := range losses {
		if !copied { // Its controller would put back an owner that was taken off.
			loss.Commands, loss.Fix = nil, fmt.Sprintf("In the chart, give %s the annotation %s: keep, and upgrade the release in %s.", document, workload.AnnotationHelmPolicy, namespace)
		}
		d.Lost = append(d.Lost, loss)
	}
}
