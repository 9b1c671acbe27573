package preflight

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkNamespaceLabels finds protection that the source Namespace gives and the target does not.
func checkNamespaceLabels(m *move) {
	source := view.Get[*corev1.Namespace](m.view, "", m.From)
	target, seen := get[*corev1.Namespace](m, "", m.To)
	if source == nil || !seen {
		return
	}
	if target = cmp.Or(target, &corev1.Namespace{}); len(m.founding) > 0 {
		tryFounding(m)
	}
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
			Commands: copyKeys(workload.MeshKeys...), // The target may opt out by a key that the source lacks.
		})
	}
	source = withDefaultLevel(m, source, target)
	if weaker := weakerPodSecurity(source, target); weaker != "" {
		m.report(Finding{
			Severity: Blocker, Subject: "pod-security",
			Found:  fmt.Sprintf("%s enforces the Pod Security level %s, and %s does not.", m.From, weaker, m.To),
			Breaks: "The workload may later take privileges that it is refused today.",
			Fix:    "Enforce the same level:", Commands: copyKeys(podSecurityEnforce+"-version", podSecurityEnforce),
		})
	}
	for _, key := range workload.ConfiningAnnotations {
		if value := source.Annotations[key]; value != "" && value != target.Annotations[key] {
			m.report(Finding{
				Severity: Blocker, Subject: key,
				Found:  fmt.Sprintf("%s confines its pods by the annotation %s=%s, and %s does not.", m.From, key, value, m.To),
				Breaks: "The new pods may run on Nodes, or take calls, that are closed to the old.",
				Fix:    "Confine them alike:", Commands: copyKeys(key),
			})
		}
	}
}

// tryFounding is for a mover whom the chart's policy lets create only a bare Namespace.
func tryFounding(m *move) {
	if m.ByCommits || m.foundsBare() {
		return
	}
	ctx, c := m.view.Client()
	if err := c.Create(ctx, m.founding[0].DeepCopy(), client.DryRunAll); err != nil && stage.IsAdmissionRefusal(err) {
		m.report(Finding{
			Severity: Blocker, Final: true, Subject: "create",
			Found:  fmt.Sprintf("You may not create %s with the labels and annotations that guard %s: %v", m.To, m.From, err),
			Breaks: "A bare namespace would be less guarded than the old one.",
			Fix:    "Ask an administrator to run:", Commands: m.inTarget(),
		})
	}
}

func enrolment(namespace *corev1.Namespace) []string {
	if setting(namespace, "istio-injection") == "disabled" && setting(namespace, "istio.io/dataplane-mode") == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(workload.MeshKeys), func(key string) bool {
		return slices.Contains([]string{"", "disabled", "none", "false"}, setting(namespace, key))
	})
}

func setting(namespace *corev1.Namespace, key string) string {
	return cmp.Or(namespace.Labels[key], namespace.Annotations[key])
}
