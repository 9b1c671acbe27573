package ownstate

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
)

// WhyNotState says why no object of a kind can be a controller's own state, or returns "".
func WhyNotState(kind survey.Served) string {
	switch group := kind.Group; {
	case !kind.Namespaced:
		return "it has no namespace, so it need not move"
	case group == "" && (kind.Kind == workload.KindSecret || kind.Kind == workload.KindConfigMap):
		return ""
	case workload.KindNamed(kind.Kind) != nil || kind.Kind == workload.KindIngress || kind.Kind == workload.KindClaim || survey.IsRouteKind(kind.GroupKind()):
		return "such objects move with their Services and workloads, or not at all"
	case group == rbacv1.GroupName || kind.Kind == "NetworkPolicy" || strings.HasSuffix(group, ".istio.io"):
		return "what grants or limits access is translated by --carry"
	case scheme.Scheme.IsGroupRegistered(group) || group == gatewayapi.Group || survey.IsDerived(kind.GroupKind()):
		return "only Secrets, ConfigMaps and a controller's custom resources can be its state"
	}
	return ""
}

// Objects lists a kind. Of Secrets it reads only the metadata, since Helm's records are many and large.
func Objects(v *view.View, kind survey.Served, namespace string) []*view.Object {
	list := func() []*view.Object { return v.List(kind.GroupVersionKind, namespace, nil) }
	if kind.Kind == workload.KindSecret {
		list = func() []*view.Object { return v.Names(kind.GroupVersionKind, namespace) }
	}
	return slices.DeleteFunc(list(), func(object *view.Object) bool { return object.GetDeletionTimestamp() != nil })
}

// WhyNeverCopied says why an object is only ever good in its own namespace, or returns "".
func WhyNeverCopied(object *view.Object) string {
	switch marks := object.GetAnnotations(); {
	case strings.HasPrefix(object.GetName(), "sh.helm.release.") || object.GetLabels()["owner"] == "helm":
		return "it is a record of Helm's"
	case marks[corev1.ServiceAccountNameKey] != "" || marks["openshift.io/internal-registry-auth-token.service-account"] != "":
		return "it holds a ServiceAccount's token"
	case marks["control-plane.alpha.kubernetes.io/leader"] != "":
		return "it is the lock of an election"
	case survey.IsInEveryNamespace(object) || journal.IsReleased(object):
		return "each namespace has its own"
	}
	return ""
}

// HasFinished holds for a resource that stands for one run, such as a Workflow or a Restore, once that has ended. Only
// its status says so, and a copy has none.
func HasFinished(object *view.Object) bool {
	return object != nil && slices.ContainsFunc([]string{"completionTime", "completionTimestamp", "finishedAt"}, func(field string) bool {
		return tree.Text(object.Object, "status", field) != ""
	})
}

// RunBy returns the workloads, Jobs and Pods that an object owns, and that have not stopped.
func RunBy(v *view.View, object *view.Object) (running []workload.Ref) {
	namespace := object.GetNamespace()
	for _, other := range workload.InRole(v, namespace, workload.Workload) {
		if survey.IsOwnedBy(other, object) && workload.ScaleOf(other) > 0 {
			running = append(running, workload.RefOf(other))
		}
	}
	for _, job := range view.List[*batchv1.Job](v, namespace, nil) {
		if survey.IsOwnedBy(job, object) && job.Status.Active > 0 {
			running = append(running, workload.Ref{Kind: "Job", Name: job.Name})
		}
	}
	for _, pod := range view.List[*corev1.Pod](v, namespace, nil) {
		if survey.IsOwnedBy(pod, object) && !workload.HasEnded(pod) {
			running = append(running, workload.Ref{Kind: "Pod", Name: pod.Name})
		}
	}
	return running
}

// DataOf names a claim, or a workload that keeps data, that an object owns. The object's copy would start empty.
func DataOf(v *view.View, object *view.Object) string {
	for _, kind := range []schema.GroupVersionKind{view.KindOf[*corev1.PersistentVolumeClaim](), view.KindOf[*appsv1.StatefulSet]()} {
		for _, other := range v.List(kind, object.GetNamespace(), nil) {
			if (kind.Kind == workload.KindClaim || workload.KeepsData(other)) && survey.IsOwnedBy(other, object) {
				return workload.RefOf(other).String()
			}
		}
	}
	return ""
}
