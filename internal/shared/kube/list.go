package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const pageSize = 500

// Each visits every object of a kind, holding one page at a time. The empty list names the kind, and gets the
// version from which a watch can take up:
//
//	kube.Each(ctx, c, &corev1.PodList{}, func(pod *corev1.Pod) error { ... }, client.InNamespace(ns))
func Each[T client.Object](ctx context.Context, c client.Reader, empty client.ObjectList, visit func(T) error, options ...client.ListOption) error {
	for token := ""; ; {
		page, _ := empty.DeepCopyObject().(client.ObjectList)
		err := c.List(ctx, page, append([]client.ListOption{client.Limit(pageSize), client.Continue(token)}, options...)...)
		if token = tokenAfterExpiry(err); token != "" {
			continue
		}
		if err != nil {
			return err
		}
		empty.SetResourceVersion(cmp.Or(empty.GetResourceVersion(), page.GetResourceVersion()))
		err = meta.EachListItem(page, func(item runtime.Object) error {
			object, ok := item.(T)
			if !ok {
				return fmt.Errorf("a %T holds %T, not %T", page, item, object)
			}
			return visit(object)
		})
		if token = page.GetContinue(); err != nil || token == "" {
			return err
		}
	}
}

// All returns every object of a kind, fetched in pages:
//
//	pods, err := kube.All[*corev1.Pod](ctx, c, &corev1.PodList{})
func All[T client.Object](ctx context.Context, c client.Reader, empty client.ObjectList, options ...client.ListOption) ([]T, error) {
	var all []T
	err := Each(ctx, c, empty, func(object T) error {
		all = append(all, object)
		return nil
	}, options...)
	return all, err
}

// tokenAfterExpiry returns the token that the API server offers when a list's snapshot was compacted.
// It carries on from the same key at a newer revision.
func tokenAfterExpiry(err error) string {
	var status apierrors.APIStatus
	if apierrors.IsResourceExpired(err) && errors.As(err, &status) {
		return status.Status().Continue
	}
	return ""
}
