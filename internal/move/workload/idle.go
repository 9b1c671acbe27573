package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"example.com/handover/internal/move/view"
)

// IsIdle holds for a workload that asks for no pod: it is stopped, or a DaemonSet that matches no Node.
func IsIdle(workload *view.Object) bool {
	kind := KindOf(workload).Pods
	if ScaleOf(workload) == 0 || !kind.OnOrOff || kind.Batch {
		return ScaleOf(workload) == 0
	}
	progress := kind.Progress(workload)
	return progress.Observed && progress.Wanted == 0
}

// Backing is the pods that a Service has or is to get, ready or not. It is empty for an idle Service.
type Backing []*corev1.PodSpec

// BackingOf looks at Pods as well as templates, since a container may have been injected.
func BackingOf(v *view.View, service *corev1.Service) (all Backing) {
	for _, object := range Behind(v, service.Namespace, []*corev1.Service{service}) {
		if !IsIdle(object) {
			all = append(all, &view.Decoded(object, TemplateOf).Spec)
		}
	}
	for _, pod := range SelectedPods(v, service) {
		if pod.DeletionTimestamp == nil {
			all = append(all, &pod.Spec)
		}
	}
	return all
}

// Serves reports whether Kubernetes gives a port of the Service any endpoint. A named one needs a container that has the name.
func (b Backing) Serves(port corev1.ServicePort) bool {
	hasPort := func(container corev1.Container) bool {
		return slices.ContainsFunc(container.Ports, func(own corev1.ContainerPort) bool {
			return own.Name == port.TargetPort.StrVal && own.Protocol == port.Protocol
		})
	}
	return slices.ContainsFunc(b, func(pod *corev1.PodSpec) bool {
		return port.TargetPort.Type != intstr.String || slices.ContainsFunc(pod.Containers, hasPort) || slices.ContainsFunc(pod.InitContainers, hasPort)
	})
}
