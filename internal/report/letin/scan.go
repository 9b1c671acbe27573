package letin

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/overlap"
	"example.com/handover/policy"
)

// scan is one look at the cluster's routes, from the namespace that had the exception.
type scan struct {
	client   client.Reader
	now      time.Time
	finder   overlap.Finder
	uses     overlap.Uses
	recorded bool
	guests   []guest
	// metadata is that of every Ingress and route, as far as it is needed.
	metadata map[overlap.ID]*metav1.ObjectMeta
	backends map[client.ObjectKey]backend
	// attached holds the routes that name each ListenerSet as a parent.
	attached map[overlap.ID][]overlap.ID
}

// guest is an Ingress, a route or a ListenerSet of the namespace.
type guest struct {
	id     overlap.ID
	object client.Object
}

func read(ctx context.Context, c client.Reader, settings policy.Settings, namespace *corev1.Namespace, now time.Time) (*scan, error) {
	engine, err := policy.NewEngine(ctx, settings)
	if err != nil {
		return nil, err
	}
	index := policy.NewIndex()
	s := &scan{
		client: c, now: now, finder: overlap.Finder{Index: index, Engine: engine, Settings: settings},
		uses: overlap.Uses{}, metadata: map[overlap.ID]*metav1.ObjectMeta{}, backends: map[client.ObjectKey]backend{},
		attached: map[overlap.ID][]overlap.ID{},
	}
	err = kube.Each(ctx, c, &v1alpha1.ExceptionRecordList{}, func(record *v1alpha1.ExceptionRecord) error {
		// The record of the revocation alone does not show that the webhook saw what came before it.
		s.recorded = s.recorded || record.Counts() && (record.Spec.Action == v1alpha1.Granted || record.Spec.Action == v1alpha1.Used)
		s.uses.Add(record)
		return nil
	}, client.MatchingLabels{v1alpha1.LabelNamespace: namespace.Name})
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	add := func(object client.Object) error {
		s.add(object, namespace.Name)
		return nil
	}
	for _, list := range []client.ObjectList{&corev1.NamespaceList{}, &networkingv1.IngressClassList{}, &networkingv1.IngressList{}} {
		if err := kube.Each(ctx, c, list, add); err != nil {
			return nil, err
		}
	}
	for _, kind := range gatewayapi.Kinds() {
		if err := kind.Each(ctx, c, func(object client.Object) { s.add(object, namespace.Name) }); err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
	}
	if !s.recorded {
		index.SetNamespace(policy.NewNamespace(namespace))
	}
	return s, nil
}

func (s *scan) add(object client.Object, namespace string) {
	switch object := object.(type) {
	case *corev1.Namespace:
		// Another namespace's exception would claim the overlap for its own side.
		exception.Remove(object)
		s.finder.Index.SetNamespace(policy.NewNamespace(object))
	case *networkingv1.IngressClass:
		s.finder.Index.SetIngressClass(object.Name, object.Spec.Controller)
	default:
		id := s.put(object)
		s.metadata[id] = &metav1.ObjectMeta{
			Name: id.Name, CreationTimestamp: object.GetCreationTimestamp(), DeletionTimestamp: object.GetDeletionTimestamp(), Annotations: marksOf(object),
		}
		for _, set := range listenerSetsOf(object) {
			s.attached[set] = append(s.attached[set], id)
		}
		if _, claims := gatewayapi.Claimant(id.Kind); id.Namespace == namespace && (claims || id.Kind == overlap.KindIngress) {
			s.guests = append(s.guests, guest{id, object})
		}
	}
}

// put indexes an Ingress or an object of Gateway API, in place of any of its name.
func (s *scan) put(object client.Object) overlap.ID {
	if ingress, ok := object.(*networkingv1.Ingress); ok {
		read := s.finder.Index.ReadIngress(s.finder.Settings, ingress)
		s.finder.Index.SetIngress(read)
		return overlap.OfIngress(read).ID
	}
	read := policy.NewGatewayObject(object)
	s.finder.Index.SetGatewayObject(read)
	return overlap.ID{Kind: read.Kind, Ref: read.Ref}
}

func (s *scan) claimsOf(id overlap.ID) []policy.Route {
	index := s.finder.Index
	if id.Kind != overlap.KindIngress {
		return slices.Collect(index.RouteClaims(index.Namespace(id.Namespace), index.GatewayObject(id.Kind, id.Ref)))
	}
	if ingress := index.Ingress(id.Ref); ingress != nil {
		return slices.Clone(ingress.Routes)
	}
	return nil
}
