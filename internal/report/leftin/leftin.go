// Package leftin lists what remains in a namespace that is being emptied.
package leftin

import (
	"cmp"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/applications"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/bridge"
)

// Report is what a namespace holds, apart from what Kubernetes puts there.
type Report struct {
	Namespace string `json:"namespace"`
	// Empty is set when nothing is left and nothing went unseen.
	Empty      bool        `json:"empty"`
	Left       []Object    `json:"left"`
	Forwarders []Forwarder `json:"forwarders"`
	Unseen     []view.Gap  `json:"unseen"`
}

// Object is something that is left.
type Object struct {
	// Kind has its API group, as in Deployment.apps.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Dependents counts the objects that would go with it, which are not listed.
	Dependents int    `json:"dependents"`
	Note       string `json:"note,omitempty"`
	// Applications are those that it belongs to, as survey names them.
	Applications []string `json:"applications,omitempty"`
}

// Forwarder is a Service that only sends its callers to a Service in another namespace.
type Forwarder struct {
	Service string `json:"service"`
	// By is alias or bridge, and To is namespace/name.
	By string `json:"by"`
	To string `json:"to"`
}

// Find reads every kind that the server lists. The view's client must come from survey.NewClient.
func Find(v *view.View, namespace string) (Report, error) {
	// A misspelt name would pass for an empty namespace.
	ctx, c := v.Client()
	if err := c.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{}); err != nil && !apierrors.IsForbidden(err) {
		return Report{}, err
	}
	v = v.Aside()
	objects, quiet := survey.Everything(v, namespace), v.Aside()
	report := sortOut(namespace, objects, applications.BelongingsOf(quiet, namespace, applications.Group(quiet, namespace)))
	report.Unseen = append([]view.Gap{}, v.Gaps()...)
	report.Empty = len(report.Left)+len(report.Unseen) == 0
	return report, nil
}

func sortOut(namespace string, objects []*unstructured.Unstructured, belongings applications.Belongings) Report {
	report := Report{Namespace: namespace, Left: []Object{}, Forwarders: []Forwarder{}}
	objects = slices.DeleteFunc(withoutEndpoints(objects), func(object *unstructured.Unstructured) bool {
		forwarder, forwards := asForwarder(object)
		if forwards {
			report.Forwarders = append(report.Forwarders, forwarder)
		}
		return forwards || isLapsedLease(object) || survey.IsInEveryNamespace(object) || namespace == corev1.NamespaceDefault && isService(object) && object.GetName() == "kubernetes"
	})
	for root, dependents := range roots(objects) {
		report.Left = append(report.Left, Object{Kind: kindOf(root), Name: root.GetName(), Dependents: dependents, Note: noteOn(root), Applications: belongings.Of(root)})
	}
	slices.SortFunc(report.Left, func(a, b Object) int { // What belongs to none comes last.
		return cmp.Or(min(1, len(b.Applications))-min(1, len(a.Applications)), slices.Compare(a.Applications, b.Applications), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return report
}

func kindOf(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String()
}

// isLapsedLease holds for what a leader leaves when it stops. Nothing ever deletes that, and it holds nothing.
func isLapsedLease(object *unstructured.Unstructured) bool {
	if kindOf(object) != "Lease.coordination.k8s.io" {
		return false
	}
	spec := view.As[*coordinationv1.Lease](object).Spec
	return spec.RenewTime != nil && time.Since(spec.RenewTime.Time) > time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0))*time.Second
}

func isService(object *unstructured.Unstructured) bool { return kindOf(object) == "Service" }

// asForwarder is false for a bridge that also selects pods of its own.
func asForwarder(object *unstructured.Unstructured) (Forwarder, bool) {
	service := &corev1.Service{}
	if !isService(object) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, service) != nil {
		return Forwarder{}, false
	}
	if target, bridged := bridge.Requested(bridge.Remembered(service)); bridged {
		return Forwarder{service.Name, "bridge", target.String()}, len(service.Spec.Selector) == 0
	}
	labels := strings.Split(service.Spec.ExternalName, ".")
	if service.Spec.Type != corev1.ServiceTypeExternalName || len(labels) < 4 || labels[2] != "svc" {
		return Forwarder{}, false
	}
	return Forwarder{service.Name, "alias", labels[1] + "/" + labels[0]}, labels[1] != service.Namespace
}

func noteOn(object *unstructured.Unstructured) string {
	switch {
	case object.GetDeletionTimestamp() != nil:
		return "being deleted"
	case journal.IsReleased(object):
		return "the journal of a move"
	case helmrelease.IsRecord(object):
		return "Helm's record of release " + object.GetLabels()["name"]
	}
	return ""
}
