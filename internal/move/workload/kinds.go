// Package workload holds the table of kinds that a move copies. It finds what moves together, and makes the
// copies that belong in another namespace. It never writes.
package workload

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
)

// Kinds lists what a move copies, in the order of creation. A Service precedes its pods, so that they get
// its environment variables.
func Kinds() []*Kind {
	return []*Kind{&serviceAccounts, &configMaps, &secrets, &services, &deployments, &statefulSets, &daemonSets, &cronJobs, &rollouts, &autoscalers, &budgets}
}

// Role says how the objects of a kind come to be part of a move.
type Role int

const (
	// Configuration is what another object names.
	Configuration Role = iota
	// Address is a Service, which the user names.
	Address
	// Workload runs pods. A Service selects them, or the user names it.
	Workload
	// Companion applies to a workload, and is left idle with it.
	Companion
)

// Kind is all that a move knows of one kind of object. Each function is optional unless it says otherwise.
type Kind struct {
	schema.GroupVersionKind
	// ShortName is kubectl's.
	ShortName string
	// AddOn is set for a kind that Kubernetes lacks. Whoever may not list it is taken to have none.
	AddOn bool
	Role  Role
	// Pods is required of a Workload.
	Pods *Pods
	// AppliesTo and Selector are required of a Companion. Selector gives labels that it asks of the pods, among others.
	Selector  func(object *view.Object) map[string]string
	AppliesTo func(object *view.Object, workload Ref, podLabels map[string]string) bool
	// Uses lists what an object without pods names in its namespace.
	Uses func(object *view.Object) []Use

	// StaysBehind holds for an object that must not be copied.
	StaysBehind func(source *view.Object) bool
	// Adapt changes a plain copy of source to suit another namespace.
	Adapt func(copied, source *view.Object, set *Set)

	// LocalSpec are the fields of the spec that each side decides for itself. An update keeps them.
	LocalSpec []string
	// Local removes what else belongs to the cluster or to the move, and so differs between the sides. The rest is compared.
	Local func(object *view.Object)
	// KeepLocal puts that back into an object that has been brought up to date.
	KeepLocal func(updated, stored *view.Object)
	// Fixed are the fields, with dots between their parts, that the API server lets nobody change.
	Fixed []string
	// Unfit says why someone else's object cannot be adopted in place of wanted, or returns "". Without it, the two
	// must be alike apart from their labels and annotations.
	Unfit func(stored, wanted *view.Object) string
}

// Needs lists what an object of the kind names in its namespace.
func (k *Kind) Needs(object *view.Object) []Use {
	switch {
	case k.Pods != nil:
		return PodUses(RefOf(object), &TemplateOf(object).Spec)
	case k.Uses != nil:
		return k.Uses(object)
	}
	return nil
}

// KindNamed returns nil for a kind that a move does not copy.
func KindNamed(name string) *Kind {
	for _, kind := range Kinds() {
		if kind.Kind == name {
			return kind
		}
	}
	return nil
}

// KindOf is KindNamed for an object.
func KindOf(object *view.Object) *Kind { return KindNamed(object.GetKind()) }

// RefOf names an object, typed or not.
func RefOf(object client.Object) Ref {
	if kind := object.GetObjectKind().GroupVersionKind().Kind; kind != "" {
		return Ref{Kind: kind, Name: object.GetName()}
	}
	return Ref{Kind: reflect.TypeOf(object).Elem().Name(), Name: object.GetName()} // The client leaves TypeMeta empty.
}

// Plays reports whether r is of a kind that a move copies, in one of these roles.
func (r Ref) Plays(roles ...Role) bool {
	kind := KindNamed(r.Kind)
	return kind != nil && slices.Contains(roles, kind.Role)
}

// In names the object in a namespace. r must be of a kind that a move copies.
func (r Ref) In(namespace string) view.Key {
	return view.Key{Kind: KindNamed(r.Kind).GroupVersionKind, Namespace: namespace, Name: r.Name}
}

// typedUnfit adapts a comparison of Go types.
func typedUnfit[T client.Object](differs func(stored, wanted T) string) func(stored, wanted *view.Object) string {
	return func(stored, wanted *view.Object) string { return differs(view.As[T](stored), view.As[T](wanted)) }
}

func unless(same bool, difference string) string {
	if same {
		return ""
	}
	return difference
}

// Ref names an object in a namespace that the context gives.
type Ref struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// Compare orders by kind and then by name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Name, other.Name))
}

// The kinds that a move copies or looks for.
const (
	KindService        = "Service"
	KindDeployment     = "Deployment"
	KindStatefulSet    = "StatefulSet"
	KindIngress        = "Ingress"
	KindConfigMap      = "ConfigMap"
	KindSecret         = "Secret"
	KindServiceAccount = "ServiceAccount"
	KindAutoscaler     = "HorizontalPodAutoscaler"
	KindBudget         = "PodDisruptionBudget"
	KindClaim          = "PersistentVolumeClaim"
	KindPod            = "Pod"
)
