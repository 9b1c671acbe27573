package preflight

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// checkVolumeSecrets finds the Secrets by which a volume is mounted, resized or deleted. Its references cannot be changed.
func checkVolumeSecrets(m *move) {
	for _, data := range m.following() {
		for _, secret := range secretsOf(data.volume) {
			ref := workload.Ref{Kind: workload.KindSecret, Name: secret.Name}
			f := Finding{Severity: Blocker, Subject: ref.In(m.From).Path()}
			switch {
			case secret.Namespace == m.From:
				f.Found = fmt.Sprintf("%s needs %s, and that reference cannot be changed.", named(data.volume), ref.In(m.From))
				f.Breaks = fmt.Sprintf("Once that Secret or the namespace %s is deleted, the volume cannot be used.", m.From)
				f.Fix = "Keep both for as long as the volume lasts, and accept this finding. Cleanup leaves the Secret, but helm uninstall may not."
			case secret.Namespace == "" && m.Get(ref) == nil && m.view.Get(ref.In(m.To)) == nil:
				f.Found = fmt.Sprintf("%s needs Secret %s in its pods' namespace, and %s has none.", named(data.volume), secret.Name, m.To)
				f.Breaks, f.Fix = "The new pods cannot mount the volume.", "Copy it there."
				if source, _ := get[*corev1.Secret](m, m.From, secret.Name); source != nil {
					f.Commands = m.inTarget(m.copyCommand("secret", &source.ObjectMeta, secret.Name))
				}
			default:
				continue
			}
			m.report(f)
		}
	}
}

// secretsOf leaves the namespace empty where it is that of the pod.
func secretsOf(volume *corev1.PersistentVolume) (secrets []policy.Ref) {
	add := func(namespace, name string) {
		if name != "" {
			secrets = append(secrets, policy.Ref{Namespace: namespace, Name: name})
		}
	}
	tree.Each("spec", view.Unstructured(volume).Object["spec"], func(field string, object tree.Node) {
		if field == "azureFile" {
			add(tree.Text(object, "secretNamespace"), tree.Text(object, "secretName"))
		} else if strings.HasSuffix(strings.ToLower(field), "secretref") {
			add(tree.Text(object, "namespace"), tree.Text(object, "name"))
		}
	})
	const forDeletion = "volume.kubernetes.io/provisioner-deletion-secret-"
	add(volume.Annotations[forDeletion+"namespace"], volume.Annotations[forDeletion+"name"])
	return secrets
}
