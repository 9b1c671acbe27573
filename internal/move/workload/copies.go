package workload

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
)

// IsCopied is false for an object that each side has one of its own of.
func (s *Set) IsCopied(source *view.Object) bool {
	stays := KindOf(source).StaysBehind
	return (stays == nil || !stays(source)) && !s.IsMadeByPlatform(RefOf(source))
}

// Copy returns one object of the set as it belongs in another namespace.
func (s *Set) Copy(source *view.Object, namespace string) *view.Object {
	copied := Written(source, namespace)
	if adapt := KindOf(source).Adapt; adapt != nil {
		adapt(copied, source, s)
	}
	if RefOf(source).Plays(Workload) {
		s.inheritDefaultAccount(copied)
	}
	return copied
}

// Written returns an object as a person would write it for a namespace: with no status, and without the
// metadata of the server, of tools and of moves.
func Written(source *view.Object, namespace string) *view.Object {
	written := &view.Object{Object: maps.Clone(source.Object)}
	delete(written.Object, "status")
	written.Object["metadata"] = tree.Node{"name": source.GetName(), "namespace": namespace}
	written = written.DeepCopy()
	putBack(written, source)
	putBackOwners(written, source)
	clean := CleanMeta(source, namespace)
	tree.SetLabels(written.Object, clean.Labels, "metadata", "labels")
	tree.SetLabels(written.Object, clean.Annotations, "metadata", "annotations")
	return written
}

// CopyRoutes copies the routes that lead to the Services. The copy of an Ingress that has other routes too is
// named <ingress>-<service>, which leaves room for the other Services to follow.
func CopyRoutes(source *networkingv1.Ingress, services []string, namespace string) *networkingv1.Ingress {
	mine, rest := SplitIngress(source, services...)
	ingress := &networkingv1.Ingress{ObjectMeta: CleanMeta(&source.ObjectMeta, namespace), Spec: mine}
	relocate(ingress, source)
	backends := slices.DeleteFunc(kube.Backends(&mine), func(name string) bool { return !slices.Contains(services, name) })
	if HasRoutes(&rest) && len(backends) > 0 {
		ingress.Name = Shorten(ingress.Name+"-"+backends[0], validation.DNS1123SubdomainMaxLength)
	}
	return ingress
}

// relocate makes a copy's annotations suit its namespace, and name its source.
func relocate(copied, source metav1.Object) {
	annotations := copied.GetAnnotations()
	controller.Relocate(annotations, source.GetNamespace(), copied.GetNamespace())
	copied.SetAnnotations(annotations)
	Annotate(copied, policy.AnnotationMovedFrom, source.GetNamespace()+"/"+source.GetName())
}

// Shorten ends a name that is too long with a hash of all of it.
func Shorten(name string, most int) string {
	if len(name) <= most {
		return name
	}
	hash := fmt.Sprintf("-%.4x", sha256.Sum256([]byte(name)))
	return strings.TrimSuffix(name[:most-len(hash)], ".") + hash
}
