package workload

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/view"
)

// MeshKeys are the labels and annotations by which a Namespace puts its pods in a mesh.
var MeshKeys = []string{"istio-injection", "istio.io/rev", "istio.io/dataplane-mode", "linkerd.io/inject", "kuma.io/sidecar-injection"}

// ConfiningAnnotations are those by which a Namespace limits where its pods run, or who may call them.
var ConfiningAnnotations = []string{
	"scheduler.alpha.kubernetes.io/node-selector", "scheduler.alpha.kubernetes.io/tolerationsWhitelist", "openshift.io/node-selector",
	"config.linkerd.io/default-inbound-policy",
}

// PodSecurityPrefix begins the labels of Pod Security admission.
const PodSecurityPrefix = "pod-security.kubernetes.io/"

// Founding returns a Namespace that is as guarded as another, and then the objects that belong in it. It gets no
// other label, since policies elsewhere may grant access by those.
func Founding(v *view.View, like, name string) []*view.Object {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if source := view.Get[*corev1.Namespace](v, "", like); source != nil {
		guarding := func(all map[string]string) map[string]string {
			all = maps.Clone(all)
			maps.DeleteFunc(all, func(key, _ string) bool {
				return !strings.HasPrefix(key, PodSecurityPrefix) && !slices.Contains(MeshKeys, key) && !slices.Contains(ConfiningAnnotations, key) &&
					key != "scheduler.alpha.kubernetes.io/defaultTolerations"
			})
			return all
		}
		namespace.Labels, namespace.Annotations = guarding(source.Labels), guarding(source.Annotations)
	}
	objects := []*view.Object{view.Unstructured(namespace)}
	if source := v.Get(Ref{KindServiceAccount, DefaultServiceAccount}.In(like)); source != nil {
		settings := view.As[*corev1.ServiceAccount](Content(source))
		if settings.ObjectMeta = (metav1.ObjectMeta{Namespace: name, Name: DefaultServiceAccount}); settings.AutomountServiceAccountToken != nil || len(settings.ImagePullSecrets) > 0 {
			objects = append(objects, view.Unstructured(settings))
		}
	}
	for _, source := range slices.Concat(v.List(view.KindOf[*corev1.LimitRange](), like, nil), v.List(view.KindOf[*corev1.ResourceQuota](), like, nil)) {
		objects = append(objects, Written(source, name))
	}
	return objects
}

// IsFounding holds for an object that guards a whole namespace, and so stays when a move is rolled back.
func IsFounding(object *view.Object) bool {
	return slices.Contains([]string{"Namespace", "LimitRange", "ResourceQuota"}, object.GetKind()) ||
		RefOf(object) == Ref{KindServiceAccount, DefaultServiceAccount} || RefOf(object) == Ref{"NetworkPolicy", DefaultDeny}
}

// DefaultDeny names the NetworkPolicy that isolates all pods of a namespace that a move has created.
const DefaultDeny = "handover-default-deny"
