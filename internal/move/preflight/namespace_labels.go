package preflight

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/text"
)

// meshKeys are the labels and annotations by which a Namespace puts its pods in a mesh.
var meshKeys = []string{"istio-injection", "istio.io/rev", "istio.io/dataplane-mode", "linkerd.io/inject", "kuma.io/sidecar-injection"}

const podSecurityEnforce = "pod-security.kubernetes.io/enforce"

// checkNamespaceLabels finds protection that the source Namespace gives and the target does not.
// It needs no dry run, so it also works before the target exists, and for meshes without sidecars.
func checkNamespaceLabels(m *move) {
	source := view.Get[*corev1.Namespace](m.view, "", m.From)
	target, seen := get[*corev1.Namespace](m, "", m.To)
	if source == nil || !seen {
		return
	}
	target = cmp.Or(target, &corev1.Namespace{})
	copyKeys := func(keys ...string) []string {
		var commands []string
		for _, key := range keys {
			if value := source.Labels[key]; value != "" {
				commands = append(commands, kubectl("label", "--overwrite", "namespace", m.To, key+"="+value))
			} else if target.Labels[key] != "" {
				commands = append(commands, kubectl("label", "namespace", m.To, key+"-"))
			}
			if value := source.Annotations[key]; value != "" {
				commands = append(commands, kubectl("annotate", "--overwrite", "namespace", m.To, key+"="+value))
			}
		}
		return m.inTarget(commands...)
	}

	if keys := enrolment(source); len(keys) > 0 && len(enrolment(target)) == 0 {
		m.report(Finding{
			Severity: Blocker, Subject: "mesh",
			Found:    fmt.Sprintf("%s is in a mesh, by %s, and %s is not.", m.From, text.Some(keys), m.To),
			Breaks:   "The new pods have no mesh identity: strict peers refuse them, and no mesh policy guards them.",
			Fix:      "Put the target in the mesh:",
			Commands: copyKeys(meshKeys...), // The target may opt out by a key that the source lacks.
		})
	}
	levels := []string{"baseline", "restricted"}
	if level := source.Labels[podSecurityEnforce]; slices.Index(levels, level) > slices.Index(levels, target.Labels[podSecurityEnforce]) {
		m.report(Finding{
			Severity: Warning, Subject: "pod-security",
			Found:    fmt.Sprintf("%s enforces the Pod Security level %s, and %s does not.", m.From, level, m.To),
			Breaks:   "The workload may later take privileges that it is refused today.",
			Fix:      "Enforce the same level:",
			Commands: copyKeys(podSecurityEnforce+"-version", podSecurityEnforce),
		})
	}
}

func enrolment(namespace *corev1.Namespace) []string {
	if setting(namespace, "istio-injection") == "disabled" && setting(namespace, "istio.io/dataplane-mode") == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(meshKeys), func(key string) bool {
		return slices.Contains([]string{"", "disabled", "none", "false"}, setting(namespace, key))
	})
}

func setting(namespace *corev1.Namespace, key string) string {
	return cmp.Or(namespace.Labels[key], namespace.Annotations[key])
}
