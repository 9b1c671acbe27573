// Package applications divides a namespace into the sets that move together, and finds whom each calls.
package applications

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Application is some Services and workloads of one namespace.
type Application struct {
	// Name is unique in the namespace.
	Name    string
	Members []workload.Ref
	// Releases are the Helm releases of the members.
	Releases []string
	// Move has taken the members, and has not been rolled back. It may be nil.
	Move *journal.Journal
}

// Group returns a namespace's applications, sorted by name.
func Group(v *view.View, namespace string) []*Application {
	objects := map[workload.Ref]*view.Object{}
	for _, object := range workload.InRole(v, namespace, workload.Workload) {
		objects[workload.RefOf(object)] = object
	}
	for _, object := range workload.InRole(v, namespace, workload.Address) {
		if workload.IsNeighbour(view.Shared[*corev1.Service](object)) {
			objects[workload.RefOf(object)] = object
		}
	}
	free := maps.Clone(objects)
	all := append(ofMoves(v, namespace, free), tied(v, free)...)
	for _, a := range all {
		a.describe(objects)
	}
	// A release keeps its name, and a namesake gets a number.
	slices.SortStableFunc(all, func(a, b *Application) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), len(b.Releases)-len(a.Releases))
	})
	uses := map[string]int{}
	for _, a := range all {
		if uses[a.Name]++; uses[a.Name] > 1 {
			a.Name = fmt.Sprintf("%s~%d", a.Name, uses[a.Name])
		}
	}
	return all
}

// ofMoves takes from free what each move has taken. After a cleanup, that is only the Services that forward.
func ofMoves(v *view.View, namespace string, free map[workload.Ref]*view.Object) (all []*Application) {
	for _, j := range slices.Backward(new(journal.Journal).Others(v, namespace)) {
		if j.Phase == journal.RolledBack {
			continue
		}
		a := &Application{Move: j}
		for _, ref := range slices.SortedFunc(maps.Keys(free), workload.Ref.Compare) {
			if j.Takes(ref) && (j.Open() || ref.Plays(workload.Address) && workload.Forwards(view.Shared[*corev1.Service](free[ref]))) {
				a.Members = append(a.Members, ref)
				delete(free, ref)
			}
		}
		if len(a.Members) > 0 {
			all = append(all, a)
		}
	}
	return all
}

// tied joins the objects that have a tie in common, directly or through others.
func tied(v *view.View, objects map[workload.Ref]*view.Object) (all []*Application) {
	refs, ties, having := slices.SortedFunc(maps.Keys(objects), workload.Ref.Compare), map[workload.Ref][]string{}, map[string][]workload.Ref{}
	for _, ref := range refs {
		ties[ref] = tiesOf(v, objects[ref])
		for _, tie := range ties[ref] {
			having[tie] = append(having[tie], ref)
		}
	}
	for _, first := range refs {
		a := &Application{}
		for queue := []workload.Ref{first}; len(queue) > 0; queue = queue[1:] {
			if own, isFree := ties[queue[0]]; isFree {
				a.Members = append(a.Members, queue[0])
				delete(ties, queue[0])
				for _, tie := range own {
					queue, having[tie] = append(queue, having[tie]...), nil
				}
			}
		}
		if slices.SortFunc(a.Members, workload.Ref.Compare); len(a.Members) > 0 {
			all = append(all, a)
		}
	}
	return all
}

// tiesOf names what a Service or workload may have in common with others. Labels tie nothing to a release, since
// charts give the same ones to every release.
func tiesOf(v *view.View, object *view.Object) []string {
	ties := []string{workload.RefOf(object).String()}
	if release := releaseOf(object); release != "" {
		ties = append(ties, "release "+release)
	} else {
		for _, name := range labelledAs(object) {
			ties = append(ties, "label "+name)
		}
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		ties = append(ties, owner.Kind+"/"+owner.Name)
	}
	if !workload.RefOf(object).Plays(workload.Workload) {
		return ties
	}
	for _, service := range workload.ServicesOf(v, object.GetNamespace(), object) {
		ties = append(ties, workload.RefOf(service).String())
	}
	if workload.KindOf(object).Pods.Batch { // No move counts on its pods to answer, but they may while they run.
		for _, service := range view.List[*corev1.Service](v, object.GetNamespace(), nil) {
			if workload.Selects(service, workload.PodLabels(object)) {
				ties = append(ties, workload.RefOf(service).String())
			}
		}
	}
	if governing := tree.Text(object.Object, "spec", "serviceName"); governing != "" {
		ties = append(ties, workload.KindService+"/"+governing)
	}
	for _, claim := range storage.ClaimsOf(v, object) {
		ties = append(ties, workload.KindClaim+"/"+claim)
	}
	return ties
}

// releaseOf is "" for an object that Helm has not installed.
func releaseOf(object *view.Object) string {
	if helmrelease.IsRecord(object) {
		return object.GetLabels()["name"]
	}
	return object.GetAnnotations()[workload.AnnotationHelmRelease]
}

// labelledAs returns the applications that an object's labels name, the widest first.
func labelledAs(object *view.Object) []string {
	const prefix = "app.kubernetes.io/"
	labels := object.GetLabels()
	if len(labels) == 0 && workload.RefOf(object).Plays(workload.Workload) {
		labels = workload.PodLabels(object)
	}
	names := []string{labels[prefix+"part-of"], cmp.Or(labels[prefix+"instance"], labels[prefix+"name"], labels["app"])}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// describe names an application after its release, its labels, its first Service or its first workload.
func (a *Application) describe(objects map[workload.Ref]*view.Object) {
	var wholes, names, services []string
	for _, ref := range a.Members {
		if release := releaseOf(objects[ref]); release != "" && !slices.Contains(a.Releases, release) {
			a.Releases = append(a.Releases, release)
		}
		if labelled := labelledAs(objects[ref]); len(labelled) > 0 {
			wholes, names = append(wholes, labelled[:len(labelled)-1]...), append(names, labelled[len(labelled)-1])
		}
		if ref.Plays(workload.Address) {
			services = append(services, ref.Name)
		}
	}
	slices.Sort(a.Releases)
	a.Name = slices.Concat(a.Releases, wholes, names, services, []string{a.Members[0].Name})[0]
}
