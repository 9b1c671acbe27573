package ownstate

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/references"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Judge tells the objects of some controllers from those of the other applications in their namespace.
type Judge struct {
	view        *view.View
	namespace   string
	controllers []Controller
	// releases are the controllers' Helm releases, and their instances.
	releases sets.Set[string]
	// usedByOthers is the configuration that the other workloads and any Ingress need.
	usedByOthers func() consumers.Usage
	// otherNames are those that only the other workloads go by.
	otherNames func() sets.Set[string]
}

// NewJudge takes workloads of one namespace, at least one.
func NewJudge(v *view.View, move *journal.Journal, workloads []*view.Object) *Judge {
	j := &Judge{view: v, namespace: workloads[0].GetNamespace(), controllers: Controllers(v, workloads), releases: sets.New("")}
	var leaving []string
	for _, object := range workloads {
		j.releases.Insert(object.GetAnnotations()[workload.AnnotationHelmRelease], object.GetLabels()[labelInstance], workload.PodLabels(object)[labelInstance])
		leaving = append(leaving, workload.RefOf(object).String())
	}
	j.usedByOthers = sync.OnceValue(func() consumers.Usage { return consumers.Needs(v.Aside(), move, j.namespace, leaving...) })
	j.otherNames = sync.OnceValue(func() sets.Set[string] {
		return namesOf(workload.InRole(v.Aside(), j.namespace, workload.Workload)...).Difference(namesOf(workloads...))
	})
	return j
}

const labelInstance = "app.kubernetes.io/instance"

// IsAnothers holds for an object that plainly belongs to another application: by its release or labels, to its pods
// or routes, or to an owner of a kind that the controllers do not reconcile.
func (j *Judge) IsAnothers(object *view.Object) bool {
	if !j.releases.Has(object.GetAnnotations()[workload.AnnotationHelmRelease]) || j.hasOtherOwner(object) {
		return true
	}
	// A custom resource is often labelled after the application that it describes.
	marked := workload.CleanMeta(object, "").Labels
	return object.GroupVersionKind().Group == "" && (!j.releases.Has(marked[labelInstance]) || j.isUsedByOthers(object) ||
		slices.ContainsFunc(identifying, func(key string) bool { return j.otherNames().Has(marked[key]) }))
}

func (j *Judge) isUsedByOthers(object *view.Object) bool {
	return len(j.usedByOthers()[workload.RefOf(object)]) > 0
}

func (j *Judge) hasOtherOwner(object *view.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return false
	}
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
	return !slices.ContainsFunc(j.controllers, func(c Controller) bool {
		return c.GetUID() == owner.UID || slices.ContainsFunc(survey.Kinds(j.view.Aside()), func(served survey.Served) bool {
			return served.GroupKind() == kind && WhyNotState(served) == "" && c.listsHere(served.Resource) && c.Writes(served.Resource)
		})
	})
}

// Found is an object that a controller reads from its own namespace.
type Found struct {
	*view.Object
	Kind survey.Served
	By   workload.Ref
	// Doubtful is set if it may be another application's all the same.
	Doubtful bool
}

// Theirs returns the controllers' own objects, custom resources first.
func (j *Judge) Theirs() []Found {
	all := map[types.UID]Found{}
	for _, c := range j.controllers {
		if len(c.local)+len(c.global) == 0 {
			continue
		}
		found, naming := j.resourcesOf(c)
		for _, f := range append(found, j.configurationOf(c, naming)...) {
			// Any pod may run as the account default, so its rights may be meant for another.
			f.Doubtful = f.Doubtful || workload.AccountOf(c.pod()) == workload.DefaultServiceAccount
			if known, seen := all[f.GetUID()]; !seen || known.Doubtful {
				all[f.GetUID()] = f
			}
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b Found) int {
		return cmp.Or(-cmp.Compare(a.Kind.Group, b.Kind.Group), workload.RefOf(a.Object).Compare(workload.RefOf(b.Object)))
	})
}

// resourcesOf takes the custom kinds that the pods list in their namespace. One that they only read, and read everywhere, they
// see from any namespace. naming also has what they reconcile outside all namespaces, such as a ClusterIssuer.
func (j *Judge) resourcesOf(c Controller) (found []Found, naming []*view.Object) {
	for _, kind := range survey.Kinds(j.view.Aside()) {
		resource := kind.Resource
		if !kind.Namespaced && !scheme.Scheme.IsGroupRegistered(kind.Group) && allows(c.global, listing, resource, "") && c.Writes(resource) {
			naming = append(naming, j.view.Aside().List(kind.GroupVersionKind, "", nil)...)
		}
		if kind.Group == "" || !c.listsHere(resource) || WhyNotState(kind) != "" || !c.Writes(resource) && allows(c.global, listing, resource, "") {
			continue
		}
		for _, object := range Objects(j.view, kind, j.namespace) {
			if !HasFinished(object) && !j.hasOtherOwner(object) && (c.Writes(resource) || !j.IsAnothers(object)) {
				found, naming = append(found, Found{Object: object, Kind: kind, By: workload.RefOf(c.Object)}), append(naming, object)
			}
		}
	}
	return found, append(naming, c.Object)
}

// configurationOf takes the Secrets and ConfigMaps, if the pods may read any.
func (j *Judge) configurationOf(c Controller, naming []*view.Object) (found []Found) {
	for _, kind := range survey.Kinds(j.view.Aside()) {
		namesSome := slices.ContainsFunc(c.local, func(rule rbacv1.PolicyRule) bool {
			return len(rule.ResourceNames) > 0 && slices.Contains(rule.Resources, kind.Resource.Resource)
		})
		if kind.Group == "" && WhyNotState(kind) == "" && (namesSome || allows(slices.Concat(c.local, c.global), reading, kind.Resource, "")) {
			found = append(found, j.markedAs(c, kind, naming)...)
		}
	}
	return found
}

// markedAs needs more than the right to list: any namespace is full of other applications' Secrets.
func (j *Judge) markedAs(c Controller, kind survey.Served, naming []*view.Object) (found []Found) {
	rules, resource, marks := slices.Concat(c.local, c.global), kind.Resource, marksOf(c)
	objects := slices.DeleteFunc(Objects(j.view, kind, j.namespace), func(object *view.Object) bool { return WhyNeverCopied(object) != "" })
	for _, link := range references.Outward(naming, objects) {
		if link.Certain {
			marks.named.Insert(link.To.GetName())
		}
	}
	isLocal := allows(c.local, listing, resource, "")
	for _, object := range objects {
		isNamed := allows(c.local, reading, resource, object.GetName()) || allows(rules, reading, resource, "") && marks.named.Has(object.GetName())
		isSought := allows(rules, listing, resource, "") && marks.selects(object) || isLocal && marks.hasOwnLabel(object)
		isAlike := isLocal && marks.isAlike(object, allows(c.local, writing, resource, ""))
		if isNamed || isSought && !j.isUsedByOthers(object) || isAlike && !j.IsAnothers(object) {
			found = append(found, Found{object, kind, workload.RefOf(c.Object), j.IsAnothers(object)})
		}
	}
	return found
}
