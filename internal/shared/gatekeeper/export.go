// Package gatekeeper puts Handover's rules into Gatekeeper's objects, and reads those that a cluster has.
package gatekeeper

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"example.com/handover/policy"
	"example.com/handover/rego"
)

// Options are the chart values that bear on Gatekeeper.
type Options struct {
	Settings policy.Settings
	// GranterGroups are the groups whose members may grant an exception.
	GranterGroups []string
	// AuditOnly keeps the rules out of admission, for a cluster that has Handover's webhook.
	AuditOnly bool
}

// DefaultGranterGroups returns the groups of a cluster's administrators.
func DefaultGranterGroups() []string { return []string{"system:masters", "kubeadm:cluster-admins"} }

// Bundle is the objects to install.
type Bundle struct {
	Template *unstructured.Unstructured `json:"template"`
	SyncSet  *unstructured.Unstructured `json:"syncSet"`
	// RouteSyncSet is of use only where Gateway API is installed.
	RouteSyncSet *unstructured.Unstructured `json:"routeSyncSet"`
	// Guards keep writes from going round Gatekeeper's webhook.
	Guards []*unstructured.Unstructured `json:"guards"`
	// Constraints can be created only after Gatekeeper has made their kind from the Template.
	Constraints []*unstructured.Unstructured `json:"constraints"`
}

// Objects returns the objects in the order in which to create them.
func (b Bundle) Objects() []*unstructured.Unstructured {
	return slices.Concat([]*unstructured.Unstructured{b.Template, b.SyncSet, b.RouteSyncSet}, b.Guards, b.Constraints)
}

// Export returns the same objects as the chart's templates/gatekeeper.yaml.
func Export(options Options) (Bundle, error) {
	if err := options.Settings.Validate(); err != nil {
		return Bundle{}, err
	}
	var bundle Bundle
	if err := yaml.UnmarshalStrict([]byte(rego.GatekeeperObjects()), &bundle); err != nil {
		return Bundle{}, err
	}
	if options.AuditOnly {
		bundle.Guards = nil
	}
	err := addRules(bundle.Template)
	for _, constraint := range bundle.Constraints {
		err = errors.Join(err, configure(constraint, options))
	}
	return bundle, err
}

type templateTargets struct {
	Targets []target `json:"targets"`
}

type target struct {
	Target string `json:"target"`
	Code   []code `json:"code"`
}

type code struct {
	Engine string `json:"engine"`
	Source source `json:"source"`
}

type source struct {
	Version string   `json:"version"`
	Rego    string   `json:"rego"`
	Libs    []string `json:"libs"`
}

func addRules(template *unstructured.Unstructured) error {
	modules := rego.Gatekeeper()
	rules := code{Engine: "Rego", Source: source{Version: "v1", Rego: modules.Entry, Libs: modules.Libs}}
	targets := &templateTargets{[]target{{Target: "admission.k8s.gatekeeper.sh", Code: []code{rules}}}}
	return addFields(template, targets, "spec")
}

type parameters struct {
	GranterGroups []string        `json:"granterGroups"`
	Settings      policy.Settings `json:"settings"`
}

type enforcement struct {
	Action string         `json:"enforcementAction"`
	Scoped []scopedAction `json:"scopedEnforcementActions,omitempty"`
}

type scopedAction struct {
	Action string             `json:"action"`
	Points []enforcementPoint `json:"enforcementPoints"`
}

type enforcementPoint struct {
	Name string `json:"name"`
}

func configure(constraint *unstructured.Unstructured, options Options) error {
	// Lists are never null: kubectl apply reads null as a deletion.
	settings := options.Settings
	settings.SameControllerClasses = append([][]string{}, settings.SameControllerClasses...)
	settings.SameDataPlane = append([][]string{}, settings.SameDataPlane...)
	settings.SharedPaths = append([]policy.SharedPath{}, settings.SharedPaths...)
	if settings.Controllers == nil {
		settings.Controllers = map[string]string{}
	}
	settings.DedicatedLoadBalancerClasses = append([]string{}, settings.DedicatedLoadBalancerClasses...)
	err := addFields(constraint, &parameters{append([]string{}, options.GranterGroups...), settings}, "spec", "parameters")
	if err != nil || !options.AuditOnly {
		return err
	}
	action, _, err := unstructured.NestedString(constraint.Object, "spec", "enforcementAction")
	scoped := scopedAction{action, []enforcementPoint{{"audit.gatekeeper.sh"}, {"gator.gatekeeper.sh"}}}
	return errors.Join(err, addFields(constraint, &enforcement{actionScoped, []scopedAction{scoped}}, "spec"))
}

// addFields sets the fields of a struct under path, and keeps the others there.
func addFields(object *unstructured.Unstructured, fields any, path ...string) error {
	values, err := runtime.DefaultUnstructuredConverter.ToUnstructured(fields)
	for name, value := range values {
		err = errors.Join(err, unstructured.SetNestedField(object.Object, value, append(slices.Clone(path), name)...))
	}
	return err
}
