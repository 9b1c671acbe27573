package consumers

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/kube"
)

// workloads scans templates, and Pods too: one of an unfinished rollout, or of a kind that is not
// known here, holds what no template shows. A Pod is listed under the workload that made it.
func (s *search) workloads() {
	listedUnder := map[place]holder{}
	template := func(kind string, object metav1.Object, under holder, template *corev1.PodTemplateSpec) {
		listedUnder[place{kind, object.GetNamespace(), object.GetName()}] = under
		s.scanPod(under, template.Annotations, &template.Spec)
	}
	controller := func(kind string, object metav1.Object) holder {
		owner := metav1.GetControllerOfNoCopy(object)
		if owner == nil {
			return holderOf(kind, object)
		}
		key := place{owner.Kind, object.GetNamespace(), owner.Name}
		if name, ok := strings.CutSuffix(owner.Name, "-"+object.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Kind == "ReplicaSet" {
			key.kind, key.name = "Deployment", name
		}
		if under, known := listedUnder[key]; known {
			return under
		}
		return holder{place: key}
	}
	// The cluster must agree with a journal that a workload is idle. Any pods that remain are scanned on their own.
	unlessIdle := func(kind string, object metav1.Object, stopped bool, pods *corev1.PodTemplateSpec) {
		if !stopped || !s.left()[holderOf(kind, object).place] {
			template(kind, object, holderOf(kind, object), pods)
		}
	}

	for _, o := range survey.All[*appsv1.Deployment](s.view) {
		unlessIdle("Deployment", o, ptr.Deref(o.Spec.Replicas, 1) == 0, &o.Spec.Template)
	}
	for _, o := range survey.All[*appsv1.StatefulSet](s.view) {
		unlessIdle("StatefulSet", o, ptr.Deref(o.Spec.Replicas, 1) == 0, &o.Spec.Template)
	}
	for _, o := range survey.All[*appsv1.DaemonSet](s.view) {
		unlessIdle("DaemonSet", o, o.Spec.Template.Spec.NodeSelector[workload.LabelStopped] != "", &o.Spec.Template)
	}
	for _, o := range survey.All[*batchv1.CronJob](s.view) {
		unlessIdle("CronJob", o, ptr.Deref(o.Spec.Suspend, false), &o.Spec.JobTemplate.Spec.Template)
	}
	for _, o := range survey.All[*batchv1.Job](s.view) {
		if !kube.JobEnded(o) {
			template("Job", o, controller("Job", o), &o.Spec.Template)
		}
	}
	for _, pod := range survey.Where[*corev1.Pod](s.view, "status.phase!=Succeeded,status.phase!=Failed") {
		// Network plugins note a Pod's own address in its annotations.
		annotations := maps.Clone(pod.Annotations)
		maps.DeleteFunc(annotations, func(_, value string) bool { return pod.Status.PodIP != "" && strings.Contains(value, pod.Status.PodIP) })
		s.scanPod(controller("Pod", pod), annotations, &pod.Spec)
	}
}

func (s *search) scanPod(under holder, annotations map[string]string, spec *corev1.PodSpec) {
	if s.ignored[under.place] {
		return
	}
	s.scan(under, PodFields(annotations, spec))
	if len(s.left()) > 0 {
		for _, use := range workload.PodUses(workload.Ref{}, spec) {
			s.used[place{use.Kind, under.namespace, use.Name}] = true
		}
	}
}
