package preflight

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkImages finds where the copy, or the pipeline's next run, would start other code than runs now.
func checkImages(m *move) {
	for _, w := range m.Workloads {
		for _, container := range w.Template.Spec.Containers {
			if drift := imageDrift(w, &container, m.podsOf(w)); drift != "" {
				m.report(Finding{
					Severity: Warning, Subject: subject(w.Object),
					Found:  fmt.Sprintf("Container %s of %s asks for %s, but %s.", container.Name, named(w.Object), container.Image, drift),
					Breaks: "The new pods may run other code than the old, so the move would be an upgrade too.",
					Fix:    "Finish any rollout, and pin the image that should run in the manifest, best by digest.",
				})
			}
		}
	}
}

func imageDrift(w podSet, want *corev1.Container, pods []*corev1.Pod) string {
	var digests []string
	for i := range pods {
		// A mirror's webhook may rewrite the registry, so only what follows it is compared.
		if image := imageOf(&pods[i].Spec, want.Name); image != "" && path.Base(image) != path.Base(want.Image) {
			return fmt.Sprintf("Pod %s runs %s", pods[i].Name, image)
		}
		for _, status := range pods[i].Status.ContainerStatuses {
			if _, digest, ok := strings.Cut(status.ImageID, "@"); ok && status.Name == want.Name {
				digests = append(digests, digest)
			}
		}
	}
	var applied struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	if json.Unmarshal([]byte(w.Object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied) == nil {
		if image := imageOf(&applied.Spec.Template.Spec, want.Name); image != "" && image != want.Image {
			return "the manifest last applied has " + image
		}
	}
	name := path.Base(want.Image)
	switch digests = distinct(digests); {
	case strings.Contains(name, "@"):
	case len(digests) > 1:
		return "its pods run " + text.Some(digests)
	case len(digests) == 1 && (strings.HasSuffix(name, ":latest") || !strings.Contains(name, ":")):
		return "that tag may have moved since its pods pulled " + digests[0]
	}
	return ""
}

func imageOf(pod *corev1.PodSpec, container string) string {
	for i := range pod.Containers {
		if pod.Containers[i].Name == container {
			return pod.Containers[i].Image
		}
	}
	return ""
}

func (m *move) podsOf(w podSet) []*corev1.Pod {
	return slices.DeleteFunc(workload.PodsOf(m.view, w.Object), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}
