package preflight

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// subject names an object in a finding's key, and named in its sentences.
func subject(object client.Object) string { return keyOf(object).Path() }

func named(object client.Object) string { return keyOf(object).String() }

// keyOf is view.KeyOf for any Go type. It has no group or version.
func keyOf(object client.Object) view.Key {
	return plainKey(workload.RefOf(object).Kind, object.GetNamespace(), object.GetName())
}

func plainKey(kind, namespace, name string) view.Key {
	return view.Key{Kind: schema.GroupVersionKind{Kind: kind}, Namespace: namespace, Name: name}
}

// placeOf names the object that holds a consumer.
func placeOf(consumer consumers.Consumer) view.Key {
	kind, name, _ := strings.Cut(consumer.Object, "/")
	return plainKey(kind, consumer.Namespace, name)
}
