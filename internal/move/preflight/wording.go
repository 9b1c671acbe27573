package preflight

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/consumers"
)

// subject names an object in a finding's key, and named in its sentences.
func subject(kind string, object metav1.Object) string {
	return kind + "/" + qualifiedName(object)
}

func named(kind string, object metav1.Object) string { return kind + " " + qualifiedName(object) }

func qualifiedName(object metav1.Object) string {
	return strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

func placeOf(consumer consumers.Consumer) string {
	kind, name, _ := strings.Cut(consumer.Object, "/")
	return named(kind, &metav1.ObjectMeta{Namespace: consumer.Namespace, Name: name})
}

func subjectOf(consumer consumers.Consumer) string {
	return strings.Replace(placeOf(consumer), " ", "/", 1)
}
