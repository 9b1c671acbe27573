package kubelet

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// hasVolumes reports whether each claim that the Pod names is Bound, to a volume that names the claim's UID in return.
// Like the kubelet, it asks the API server and no cache.
func (k *kubelet) hasVolumes(ctx context.Context, pod *corev1.Pod) (bool, error) {
	for _, source := range pod.Spec.Volumes {
		if source.PersistentVolumeClaim == nil {
			continue
		}
		claim, err := k.client.CoreV1().PersistentVolumeClaims(pod.Namespace).Get(ctx, source.PersistentVolumeClaim.ClaimName, metav1.GetOptions{})
		if err != nil || claim.Status.Phase != corev1.ClaimBound || claim.DeletionTimestamp != nil {
			return false, ignoreNotFound(err)
		}
		volume, err := k.client.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
		if err != nil || volume.Spec.ClaimRef == nil || volume.Spec.ClaimRef.UID != claim.UID {
			return false, ignoreNotFound(err)
		}
	}
	return true, nil
}

// retryWaiting looks again at the Pods that may have waited for a claim or a volume.
func (k *kubelet) retryWaiting(changed any) {
	var namespace string
	switch object := changed.(type) {
	case *corev1.PersistentVolumeClaim:
		namespace = object.Namespace
	case *corev1.PersistentVolume:
		if object.Spec.ClaimRef != nil {
			namespace = object.Spec.ClaimRef.Namespace
		}
	}
	for _, stored := range k.pods.List() {
		if pod, ok := stored.(*corev1.Pod); ok && pod.Namespace == namespace && pod.Status.PodIP == "" {
			k.enqueue(pod)
		}
	}
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
