package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// pollPeriod is how often a Runtime is asked about a Pod that is starting or ending.
const pollPeriod = 100 * time.Millisecond

// A Runtime really runs some Pods. Its methods are called again and again, and should not wait.
type Runtime interface {
	Runs(*corev1.Pod) bool
	// Ensure starts the Pod unless it has been started.
	Ensure(context.Context, *corev1.Pod) (address string, ready bool, err error)
	// Terminate asks the Pod to end, and kills it once grace has passed since the first call.
	Terminate(ctx context.Context, uid types.UID, grace time.Duration) (ended bool, err error)
}

// run reports what the Runtime says, until the Pod is ready.
func (k *kubelet) run(ctx context.Context, key string, pod *corev1.Pod) error {
	address, ready, err := k.runtime.Ensure(ctx, pod)
	if err != nil {
		return err
	}
	if !ready {
		k.queue.AddAfter(key, pollPeriod)
	}
	if pod.Status.PodIP == address && pod.Status.ContainerStatuses[0].Ready == ready {
		return nil
	}
	pod = pod.DeepCopy()
	setStarted(pod, address, ready, metav1.Now())
	_, err = k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// ended reports whether nothing of a deleted Pod runs any more.
func (k *kubelet) ended(ctx context.Context, key string, pod *corev1.Pod) (bool, error) {
	if !k.runs(pod) {
		return true, nil
	}
	ended, err := k.runtime.Terminate(ctx, pod.UID, time.Duration(*pod.DeletionGracePeriodSeconds)*time.Second)
	if !ended {
		k.queue.AddAfter(key, pollPeriod)
	}
	return ended, err
}

// kill ends a Pod that was deleted by force.
func (k *kubelet) kill(ctx context.Context, deleted any) {
	if pod, ok := deleted.(*corev1.Pod); ok && k.runs(pod) {
		_, _ = k.runtime.Terminate(ctx, pod.UID, 0)
	}
}

func (k *kubelet) runs(pod *corev1.Pod) bool { return k.runtime != nil && k.runtime.Runs(pod) }
