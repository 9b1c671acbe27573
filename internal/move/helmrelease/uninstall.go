package helmrelease

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Data is what depends on a release in the old namespace.
type Data struct {
	Release string
	// Lost are the claims that helm uninstall would delete.
	Lost []storage.Loss
	// Dropped are the workloads that it would delete, and whose data ends with their pods.
	Dropped []view.Key
	// Owners have data that their counterparts in the new namespace will lack. An operator's resources are such.
	Owners []view.Key
	// HookClaims are in the new namespace. Helm deletes what has the name of a hook before it runs that hook.
	HookClaims []view.Key
	// Unread are the reads without which more may be lost.
	Unread []view.Gap

	hasDeleteHooks bool
}

// DataOf looks at each release that has a part in the move. It passes over the objects that the move will make
// outlive their release.
func DataOf(s *stage.State) (all []Data) {
	j, spared := s.Journal, s.Journal.Shared
	if j.Exported || j.Phase != journal.Moving || len(j.Steps) > 0 {
		spared = nil // The record itself says what is kept.
	}
	for _, release := range releasesOf(s) {
		v, data := s.View.Aside(), Data{Release: release}
		// Whoever moves only a part of a release need not be able to read its record, unless there are claims.
		if release != j.Selection.Release && len(v.List(claimKind, j.From, nil)) == 0 && v.Err() == nil {
			v = v.IgnoringRefusals()
		}
		entries, hooks, err := latestEntries(v, j.From, release)
		keepers := storage.Keepers(v.IgnoringRefusals(), j.From)
		for _, e := range entries {
			if !slices.ContainsFunc(spared, func(shared journal.Shared) bool { return shared.Kind == e.GetKind() && shared.Name == e.GetName() }) {
				data.add(v, j.From, e, keepers)
			}
		}
		data.addHooks(v, j.To, hooks)
		if data.Unread = v.Gaps(); err != nil {
			data.Unread = append(data.Unread, view.NewGap("read the record of release "+release, err))
		}
		all = append(all, data)
	}
	return all
}

var claimKind = view.KindOf[*corev1.PersistentVolumeClaim]()

func (d *Data) addHooks(v *view.View, target string, hooks []hook) {
	for _, h := range hooks {
		d.hasDeleteHooks = d.hasDeleteHooks || h.runsAt("delete")
		if h.Kind == workload.KindClaim && h.runsAt("install") && Deployed(v, target, d.Release) == nil &&
			slices.ContainsFunc(v.List(claimKind, target, nil), func(claim *view.Object) bool { return claim.GetName() == h.Name }) {
			d.HookClaims = append(d.HookClaims, view.Key{Kind: claimKind, Namespace: target, Name: h.Name})
		}
	}
}

func (d *Data) add(v *view.View, namespace string, e entry, keepers []storage.Keeper) {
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
	if !copied && key.Namespace != "" && key.Kind.Kind != workload.KindClaim && len(losses)+len(keepers) > 0 && (e.kept || len(losses) == 0) {
		d.Owners = append(d.Owners, key)
	}
	if !e.kept {
		d.addDeleted(e, namespace, copied, losses, keepers)
	}
}

func (d *Data) addDeleted(e entry, namespace string, copied bool, losses []storage.Loss, keepers []storage.Keeper) {
	for _, keeper := range keepers {
		if storage.DropsData(keeper.Object) {
			d.Dropped = append(d.Dropped, view.KeyOf(keeper.Object))
		}
	}
	for _, loss := range losses {
		if !copied { // Its controller would put back an owner that was taken off.
			loss.Commands, loss.Fix = nil, fmt.Sprintf("In the chart, give %s the annotation %s: keep, and upgrade the release in %s.", e.document, workload.AnnotationHelmPolicy, namespace)
		}
		d.Lost = append(d.Lost, loss)
	}
}

// releasesOf goes by the old side's annotations too: the manual has a release uninstalled after any kind of move.
func releasesOf(s *stage.State) []string {
	j, old := s.Journal, *s
	old.View = s.View.Aside() // A verb that cannot read the old side says so itself.
	releases, services := []string{j.Selection.Release}, old.Selecting(stage.Onward)
	for _, service := range services {
		releases = append(releases, service.Annotations[workload.AnnotationHelmRelease])
	}
	for _, object := range workload.Behind(old.View, j.From, services, j.Named...) {
		releases = append(releases, object.GetAnnotations()[workload.AnnotationHelmRelease])
	}
	slices.Sort(releases)
	return slices.DeleteFunc(slices.Compact(releases), func(release string) bool { return release == "" })
}

// entry is an object in a release's manifest.
type entry struct {
	*view.Object
	// document is where Helm looks for its resource policy: in the object, or in the list that holds it.
	document string
	kept     bool
}

// latestEntries reads the record that helm uninstall would: the last one, even if its upgrade failed.
func latestEntries(v *view.View, namespace, release string) (entries []entry, hooks []hook, err error) {
	records := current(v, namespace, release)
	if len(records) == 0 {
		return nil, nil, nil
	}
	latest := slices.MaxFunc(records, func(a, b *corev1.Secret) int { return revisionOf(a) - revisionOf(b) })
	if latest.Labels["status"] == "uninstalled" {
		return nil, nil, nil
	}
	fields, documents, err := open(latest.Data[recordKey])
	for _, document := range documents {
		object := &view.Object{}
		if yaml.Unmarshal([]byte(document), object) != nil || object.GetKind() == "" {
			continue
		}
		kept := strings.EqualFold(strings.TrimSpace(object.GetAnnotations()[workload.AnnotationHelmPolicy]), "keep")
		if !object.IsList() {
			entries = append(entries, entry{object, object.GetKind() + " " + object.GetName(), kept})
			continue
		}
		_ = object.EachListItem(func(item runtime.Object) error { // Helm has installed each, so each is an object.
			if listed, ok := item.(*view.Object); ok && listed.GetKind() != "" {
				entries = append(entries, entry{listed, "the List that holds " + listed.GetKind() + " " + listed.GetName(), kept})
			}
			return nil
		})
	}
	return entries, hooksOf(fields), err
}

func revisionOf(record *corev1.Secret) int {
	revision, _ := strconv.Atoi(record.Labels["version"]) // Helm writes a number.
	return revision
}

// warning says why the release must stay installed, or is "".
func (d Data) warning() string {
	switch {
	case len(d.HookClaims) > 0:
		return fmt.Sprintf("do not install release %s in %s yet: an install hook would delete %s. Take that hook out of the chart first", d.Release, d.HookClaims[0].Namespace, d.HookClaims[0])
	case len(d.Lost) > 0:
		return fmt.Sprintf("do not uninstall release %s, or data is lost. %s", d.Release, d.Lost[0])
	case len(d.Dropped) > 0:
		return fmt.Sprintf("do not uninstall release %s until you have saved the data of %s, which ends with its pods", d.Release, d.Dropped[0])
	case len(d.Unread) > 0:
		return fmt.Sprintf("do not uninstall release %s: whether that deletes a claim cannot be told, since this user could not %s", d.Release, d.Unread[0])
	}
	return ""
}
