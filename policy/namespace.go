package policy

import (
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Namespace is what the rules read of a Namespace.
type Namespace struct {
	Name    string
	contact string
	typed   typedException
	// labels is nil for a Namespace that is unknown.
	labels *labels.Set
}

// typedException holds an exception's keys as they were typed; nil is an absent key.
// Only Rego interprets them.
type typedException struct {
	Label   *string `json:"label"`
	Expires *string `json:"expires"`
	Reason  *string `json:"reason"`
	Hosts   *string `json:"hosts"`
	Paths   *string `json:"paths"`
	Peers   *string `json:"peers"`
	// Further is kept without the label too, so that the rules see a write that would bring it into force.
	Further *string `json:"further,omitempty"`
}

// NewNamespace returns a Namespace's contact, exception and labels.
func NewNamespace(object *corev1.Namespace) Namespace {
	namespace := Namespace{Name: object.Name, contact: object.Annotations[AnnotationContact], labels: new(labels.Set(maps.Clone(object.Labels)))}
	if label := lookup(object.Labels, LabelException); label != nil {
		namespace.typed = typedException{
			Label:   label,
			Expires: lookup(object.Annotations, AnnotationExpires),
			Reason:  lookup(object.Annotations, AnnotationReason),
			Hosts:   lookup(object.Annotations, AnnotationHosts),
			Paths:   lookup(object.Annotations, AnnotationPaths),
			Peers:   lookup(object.Annotations, AnnotationPeers),
		}
	}
	namespace.typed.Further = lookup(object.Annotations, AnnotationFurtherGrants)
	return namespace
}

// mostPeers is no less than the number of peers that the exception's grants list.
func (n Namespace) mostPeers() (most int) {
	for _, list := range []*string{n.typed.Peers, n.typed.Further} {
		if list != nil {
			most += strings.Count(*list, ",") + 1
		}
	}
	return most
}

// Labelled reports whether the Namespace wears the exception label, whatever that amounts to.
func (n Namespace) Labelled() bool { return n.typed.Label != nil }

// SameException reports whether both carry the same exception, letter for letter, or none.
func (n Namespace) SameException(other Namespace) bool {
	return reflect.DeepEqual(n.typed, other.typed)
}

func lookup(values map[string]string, key string) *string {
	if value, ok := values[key]; ok {
		return &value
	}
	return nil
}
