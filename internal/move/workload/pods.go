package workload

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

// Pods is how a kind of workload starts and stops its pods.
type Pods struct {
	// Template is the path to the pod template.
	Template []string
	// Scale is how many pods the workload asks for, and SetScale changes that. At zero it is stopped.
	Scale    func(workload *view.Object) int32
	SetScale func(workload *view.Object, n int32)
	// OnOrOff is set for a kind that has no count of its own. Its scale is 0 or 1.
	OnOrOff bool
	// Batch is set for a kind whose pods serve no Service, whatever their labels.
	Batch bool
	// Alone, if set, holds for a workload that cannot run beside its copy.
	Alone func(workload *view.Object) bool
	// Bookmark, if set, is the field of the status from which the other side takes up the work.
	Bookmark string
	// Progress returns what the workload's controller last reported.
	Progress func(workload *view.Object) Progress
}

// Progress is how far a workload's pods have got.
type Progress struct {
	Wanted, Available int32
	// Jobs counts those that are under way, with or without a pod.
	Jobs int
	// Observed is set once the controller has seen the latest spec, and RolledOut once every pod runs it.
	Observed, RolledOut bool
	// Trouble is the controller's reason for having too few pods, and Failed is set once it has given up.
	Trouble string
	Failed  bool
	// Outdated is set while some pods run another template, and Paused if its owner is holding the template back.
	Outdated, Paused bool
}

// ScaleOf is how many pods a workload asks for. One that does not exist asks for none.
func ScaleOf(workload *view.Object) int32 {
	if workload == nil {
		return 0
	}
	return KindOf(workload).Pods.Scale(workload)
}

// SetScale makes a workload ask for n pods.
func SetScale(workload *view.Object, n int32) { KindOf(workload).Pods.SetScale(workload, n) }

func replicas(workload *view.Object) int32 { return count(workload, "replicas") }

func setReplicas(workload *view.Object, n int32) {
	tree.Set(workload.Object, int64(n), "spec", "replicas")
}

// WhyAlone says why a workload's spec keeps it from running beside its copy, or returns "".
func WhyAlone(workload *view.Object) string {
	switch kind := KindOf(workload).Pods; {
	case HoldsNodePorts(workload):
		return "it holds a port on each Node"
	case kind.Alone == nil || !kind.Alone(workload):
		return ""
	case kind.Batch:
		return "it runs on a schedule"
	}
	return "it has the Recreate strategy"
}

// HoldsNodePorts holds for a workload whose copy could not start beside it on a Node. On the host's network, a program
// holds its ports whether or not the spec lists them.
func HoldsNodePorts(workload *view.Object) bool {
	pod := TemplateOf(workload).Spec
	return pod.HostNetwork || slices.ContainsFunc(pod.Containers, func(container corev1.Container) bool {
		return slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
	})
}

// TrialPod returns a Pod such as a workload would create, for a dry run.
func TrialPod(workload *view.Object) *corev1.Pod {
	template := TemplateOf(workload)
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		GenerateName: workload.GetName() + "-", Namespace: workload.GetNamespace(), Labels: template.Labels, Annotations: template.Annotations,
	}}
	for _, claim := range tree.Items(workload.Object, "spec", "volumeClaimTemplates") {
		volume := corev1.Volume{Name: tree.Text(claim, "metadata", "name")}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: fmt.Sprintf("%s-%s-%d", volume.Name, workload.GetName(), FirstOrdinal(workload))}
		pod.Spec.Volumes = append(slices.DeleteFunc(pod.Spec.Volumes, func(other corev1.Volume) bool { return other.Name == volume.Name }), volume)
	}
	return pod
}

// Serves reports whether a workload's pods are a Service's endpoints.
func Serves(workload *view.Object, service *corev1.Service) bool {
	return !KindOf(workload).Pods.Batch && Selects(service, PodLabels(workload))
}

// PodLabels returns the labels of a workload's pods.
func PodLabels(workload *view.Object) map[string]string {
	return tree.Labels(templateIn(workload), "metadata", "labels")
}

// TemplateOf returns a workload's pod template.
func TemplateOf(workload *view.Object) *corev1.PodTemplateSpec {
	template := &corev1.PodTemplateSpec{}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(templateIn(workload), template) // One that cannot be read starts no pod.
	return template
}

func templateIn(workload *view.Object) tree.Node {
	return tree.Child(workload.Object, KindOf(workload).Pods.Template...)
}

// PodsOf returns the workload's pods that have not ended.
func PodsOf(v *view.View, workload *view.Object) []*corev1.Pod {
	selector := tree.Labels(workload.Object, "spec", "selector", "matchLabels")
	return slices.DeleteFunc(view.List[*corev1.Pod](v, workload.GetNamespace(), selector), func(pod *corev1.Pod) bool {
		return HasEnded(pod) || OwnerOf(pod) != RefOf(workload)
	})
}

// HasEnded holds for a pod that will not run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Selects reports whether a Service sends traffic to pods with these labels.
func Selects(service *corev1.Service, podLabels map[string]string) bool {
	return !Forwards(service) && view.HasLabels(podLabels, service.Spec.Selector)
}

// SelectedPods returns the pods that a Service selects and that have not ended.
func SelectedPods(v *view.View, service *corev1.Service) []*corev1.Pod {
	if Forwards(service) {
		return nil
	}
	return slices.DeleteFunc(view.List[*corev1.Pod](v, service.Namespace, service.Spec.Selector), HasEnded)
}

// ServicesOf returns a namespace's Services that select pods like a workload's. A StatefulSet's may be selected one
// by one, by their names or roles.
func ServicesOf(v *view.View, namespace string, workload *view.Object) (found []*corev1.Service) {
	index := view.Derived(v, Ref{Kind: KindService}.In(namespace), "selectors", func(all []*view.Object) view.Index {
		selector := func(service *view.Object) map[string]string { return tree.Labels(service.Object, "spec", "selector") }
		return view.NewIndex(slices.DeleteFunc(slices.Clone(all), func(service *view.Object) bool { return len(selector(service)) == 0 }), selector)
	})
	if KindOf(workload).Pods.Batch {
		return nil
	}
	selecting := index.Selecting(PodLabels(workload))
	if workload.GetKind() == KindStatefulSet {
		for _, pod := range PodsOf(v.Aside(), workload) {
			selecting = append(selecting, index.Selecting(pod.Labels)...)
		}
	}
	for _, object := range selecting {
		if service := view.Shared[*corev1.Service](object); !Forwards(service) && !slices.Contains(found, service) {
			found = append(found, service)
		}
	}
	return found
}

// OwnerOf returns the workload that made a pod, or else its controller, or else the pod itself.
func OwnerOf(pod *corev1.Pod) Ref {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return Ref{KindPod, pod.Name}
	}
	// A Deployment or a Rollout names each ReplicaSet after itself and the template's hash, and a CronJob each Job after the minute.
	for kind, label := range map[string]string{KindDeployment: appsv1.DefaultDeploymentUniqueLabelKey, "Rollout": "rollouts-pod-template-hash"} {
		if name, hashed := strings.CutSuffix(owner.Name, "-"+pod.Labels[label]); hashed && owner.Kind == "ReplicaSet" {
			return Ref{kind, name}
		}
	}
	if name, timed := strings.CutSuffix(strings.TrimRight(owner.Name, "0123456789"), "-"); timed && owner.Kind == "Job" {
		return Ref{"CronJob", name}
	}
	return Ref{owner.Kind, owner.Name}
}

// Matches reports whether a label selector, which matches nothing when nil, matches the labels.
func Matches(selector *metav1.LabelSelector, set map[string]string) bool {
	if selector == nil || !view.HasLabels(set, selector.MatchLabels) { // Parsing is slow, and most do not match.
		return false
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(set))
}

// inheritDefaultAccount writes into the template what its pods got from the default ServiceAccount, since the
// one in the new namespace belongs to others too.
func (s *Set) inheritDefaultAccount(copied *view.Object) {
	account, pod := s.Get(Ref{KindServiceAccount, DefaultServiceAccount}), TemplateOf(copied).Spec
	if account == nil || AccountOf(&pod) != DefaultServiceAccount {
		return
	}
	account = s.withoutPlatformSecrets(account)
	for field, unset := range map[string]bool{
		"imagePullSecrets": len(pod.ImagePullSecrets) == 0, "automountServiceAccountToken": pod.AutomountServiceAccountToken == nil,
	} {
		if value, found := account.Object[field]; found && unset {
			tree.Set(copied.Object, value, slices.Concat(KindOf(copied).Pods.Template, []string{"spec", field})...)
		}
	}
}

// AccountOf names the ServiceAccount that pods run as.
func AccountOf(pod *corev1.PodSpec) string {
	return cmp.Or(pod.ServiceAccountName, DefaultServiceAccount)
}

// SameTemplate reports whether two workloads of one kind start the same pods.
func SameTemplate(a, b *view.Object) bool {
	return reflect.DeepEqual(tree.Child(Content(a).Object, KindOf(a).Pods.Template...), tree.Child(Content(b).Object, KindOf(b).Pods.Template...))
}
