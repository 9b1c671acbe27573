package audit

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/manifest"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/internal/shared/overlap"
	"example.com/handover/policy"
)

// Inventory is what an audit keeps of a cluster.
type Inventory struct {
	index    *policy.Index
	settings policy.Settings
	created  map[overlap.ID]time.Time
	records  []*v1alpha1.ExceptionRecord
	bridged  []client.ObjectKey
	// forwarding are the Services that are marked as moving.
	forwarding []client.ObjectKey
	// aliases are those that moves made for neighbours.
	aliases []*policy.Service
	moves   []Move
	// withVolumes are the moves that list a volume.
	withVolumes []*journal.Journal
	// living are the namespaces that are not being deleted.
	living map[string]bool
	// noted are the findings that need no rule.
	noted []Finding
	// places are by Finding.Object, for objects from files.
	places map[string]*manifest.Object
}

func newInventory(settings policy.Settings) *Inventory {
	return &Inventory{
		settings: settings, index: policy.NewIndex(), created: map[overlap.ID]time.Time{}, living: map[string]bool{}, places: map[string]*manifest.Object{},
	}
}

func workloadKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		{Group: "apps", Version: "v1", Kind: "Deployment"},
		{Group: "apps", Version: "v1", Kind: "StatefulSet"},
		{Group: "apps", Version: "v1", Kind: "DaemonSet"},
		{Group: "batch", Version: "v1", Kind: "CronJob"},
	}
}

func (v *Inventory) add(object client.Object) {
	switch object := object.(type) {
	case *corev1.Namespace:
		v.index.SetNamespace(policy.NewNamespace(object))
		v.living[object.Name] = object.DeletionTimestamp == nil
	case *corev1.Service:
		v.index.SetService(policy.NewService(object))
		if _, marked := mark.MovingTo(object); marked && workload.Forwards(object) {
			v.forwarding = append(v.forwarding, client.ObjectKeyFromObject(object))
		}
		if workload.IsNeighbourAlias(object) {
			v.aliases = append(v.aliases, policy.NewService(object))
		}
		if bridge.Is(object) {
			v.bridged = append(v.bridged, client.ObjectKeyFromObject(object))
		}
	case *networkingv1.IngressClass: // These must come before the Ingresses.
		v.index.SetIngressClass(object.Name, object.Spec.Controller)
	case *networkingv1.Ingress:
		ingress := v.index.ReadIngress(v.settings, object)
		v.index.SetIngress(ingress)
		v.created[overlap.OfIngress(ingress).ID] = object.CreationTimestamp.Time
	case *v1alpha1.ExceptionRecord:
		v.records = append(v.records, object)
	case *corev1.ConfigMap:
		if journal.IsReleased(object) {
			j, err := journal.Import(object)
			v.addJournal(view.KeyOf(object).Path(), j, err)
		}
	case *view.Object:
		if object.GroupVersionKind() == journal.Kind {
			j, err := journal.Decode(object)
			v.addJournal(view.KeyOf(object).Path(), j, err)
		}
	case *metav1.PartialObjectMetadata:
		if object.Namespace == metav1.NamespaceDefault {
			v.noted = append(v.noted, Finding{Type: typeInDefault, Severity: Warning, Object: manifest.Name(object), Message: "it still lives in the namespace default."})
		}
	default:
		v.addGatewayObject(object)
	}
}
