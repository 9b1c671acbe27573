package audit

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/manifest"
	"example.com/handover/policy"
)

type moveInFile struct {
	metav1.PartialObjectMetadata
	Spec json.RawMessage `json:"spec"`
}

// Kinds returns what an audit reads from files.
func Kinds() []manifest.Kind {
	kinds := append(manifest.PolicyKinds(), manifest.Kind{
		GroupVersionKind: v1alpha1.GroupVersion().WithKind("ExceptionRecord"),
		New:              func() client.Object { return &v1alpha1.ExceptionRecord{} },
	}, manifest.Kind{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("ConfigMap"), Namespaced: true,
		New: func() client.Object { return &corev1.ConfigMap{} },
	}, manifest.Kind{GroupVersionKind: journal.Kind, New: func() client.Object { return &moveInFile{} }})
	for _, kind := range workloadKinds() {
		kinds = append(kinds, manifest.Kind{GroupVersionKind: kind, Namespaced: true, New: func() client.Object { return &metav1.PartialObjectMetadata{} }})
	}
	return kinds
}

// FromFiles takes the objects for all that a cluster holds. Of two with one name, the later counts.
func FromFiles(objects []manifest.Object, settings policy.Settings) *Inventory {
	inventory := newInventory(settings)
	for _, w := range manifest.Warnings(objects) {
		message := strings.ReplaceAll(w.Message, "\n", " ")
		inventory.noted = append(inventory.noted, Finding{Type: w.Type, Severity: Warning, Object: w.Object, Message: message, File: w.File, Line: w.Line})
	}
	for i, object := range objects {
		if class, is := object.Object.(*networkingv1.IngressClass); is {
			inventory.add(class)
		}
		if move, is := object.Object.(*moveInFile); is {
			objects[i].Object = &view.Object{Object: tree.Decoded[tree.Node](move)}
		}
		if object.Object.GetName() == "" {
			object.Object.SetName(object.Object.GetGenerateName() + "(" + object.String() + ")")
		}
		inventory.places[manifest.Name(object.Object)] = &objects[i]
	}
	for i, object := range objects {
		if inventory.places[manifest.Name(object.Object)] == &objects[i] {
			inventory.add(object.Object)
		}
	}
	return inventory
}

// locate gives findings the position of their object, and drops those that only a placeholder has caused.
func (v *Inventory) locate(findings []Finding) []Finding {
	for i, finding := range findings {
		if object := v.places[finding.Object]; object != nil && finding.File == "" {
			findings[i].File, findings[i].Line = object.File, object.Line
		}
	}
	return slices.DeleteFunc(findings, func(finding Finding) bool {
		object := v.places[finding.Object]
		return object != nil && object.Misleads(policy.Rule(finding.Type))
	})
}
