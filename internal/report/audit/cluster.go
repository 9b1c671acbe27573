package audit

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/standing"
	"example.com/handover/policy"
)

// FromCluster reads a cluster a page at a time. It must be allowed to list Namespaces, Ingresses
// and Services. Whatever else it may not list becomes a finding, so that a partial audit is not clean.
func FromCluster(ctx context.Context, c client.Reader, settings policy.Settings) (*Inventory, error) {
	v := newInventory(settings)
	read := func(list client.ObjectList, options ...client.ListOption) error {
		return kube.Each(ctx, c, list, func(object client.Object) error {
			v.add(object)
			return nil
		}, options...)
	}
	if err := v.tolerate("IngressClass", read(&networkingv1.IngressClassList{})); err != nil {
		return nil, err
	}
	for _, list := range []client.ObjectList{&corev1.NamespaceList{}, &networkingv1.IngressList{}, &corev1.ServiceList{}} {
		if err := read(list); err != nil {
			return nil, fmt.Errorf("reading the cluster: %w", err)
		}
	}
	v.noted = append(v.noted, v.deadAliases()...)
	if err := v.readGatewayAPI(ctx, c); err != nil {
		return nil, err
	}
	if err := v.tolerate("ExceptionRecord", read(&v1alpha1.ExceptionRecordList{})); err != nil {
		return nil, err
	}
	moves := &unstructured.UnstructuredList{}
	moves.SetGroupVersionKind(journal.Kind.GroupVersion().WithKind("MoveList"))
	if err := read(moves); err == nil {
		v.noted = append(v.noted, v.unrecorded()...)
	} else if err := v.tolerate(journal.Kind.Kind, err); err != nil {
		return nil, err
	}
	if err := v.readVolumes(ctx, c); err != nil {
		return nil, err
	}
	drift, err := standing.Bridges(ctx, c, v.bridged)
	v.noted = append(v.noted, drift...)
	if err := v.tolerate("EndpointSlice", err); err != nil {
		return nil, err
	}
	for _, kind := range workloadKinds() {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := kube.Each(ctx, c, list, func(workload *metav1.PartialObjectMetadata) error {
			workload.SetGroupVersionKind(kind)
			v.add(workload)
			return nil
		}, client.InNamespace(metav1.NamespaceDefault))
		if err := v.tolerate(kind.Kind, err); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (v *Inventory) tolerate(kind string, err error) error {
	switch {
	case apierrors.IsForbidden(err):
		v.noted = append(v.noted, Finding{Type: standing.TypeNotAudited, Severity: Warning, Object: kind, Message: err.Error()})
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		v.noted = append(v.noted, Finding{Type: standing.TypeNotAudited, Severity: Notice, Object: kind, Message: "this kind is not installed in the cluster."})
	case err != nil:
		return fmt.Errorf("listing %ss: %w", kind, err)
	}
	return nil
}
