package move

import (
	"fmt"
	"strings"
)

// confined is the security context of a container that every Pod Security level admits.
const confined = "securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"

// gainDeployment names a Secret and a ConfigMap that need not exist, which are a way to the target's.
func gainDeployment(name, account, strategy string) string {
	tier := map[string]string{"auth": "front", "worker": "back"}[name]
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {strategy: {type: %[2]s}, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s, tier: %[3]s}}, spec: {serviceAccountName: %[4]s,
    volumes: [{name: extra, configMap: {name: extra-settings, optional: true}}],
    containers: [{name: main, image: "example.com/%[1]s:1", %[5]s, volumeMounts: [{name: extra, mountPath: /etc/extra}],
      envFrom: [{secretRef: {name: keys}}, {configMapRef: {name: settings}}, {secretRef: {name: extra-keys, optional: true}}]}]}}}}
`, name, strategy, tier, account, confined)
}

func gainPod(name, labels string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, labels: {%[2]s}}, spec: {containers: [{name: main, image: \"example.com/%[1]s:1\", %[3]s}]}}\n",
		name, labels, confined)
}

func gainSecret(name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: %[1]s}, stringData: {value: %[1]s}}\n", name)
}

func gainConfigMap(name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s}, data: {value: %[1]s}}\n", name)
}

func gainAccount(name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}, %s}\n", name, fields)
}

func gainRole(kind, name string, resources ...string) string {
	return fmt.Sprintf("---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, rules: [{apiGroups: [\"\"], verbs: [get], resources: [%s]}]}\n",
		kind, name, strings.Join(resources, ", "))
}

func gainBinding(kind, name, roleKind, role string, subjects ...string) string {
	return fmt.Sprintf("---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %s}, subjects: [%s]}\n",
		kind, name, roleKind, role, strings.Join(subjects, ", "))
}

func accountIn(namespace, name string) string {
	return fmt.Sprintf("{kind: ServiceAccount, namespace: %s, name: %s}", namespace, name)
}

func accountsOf(namespace string) string {
	return fmt.Sprintf("{kind: Group, name: \"system:serviceaccounts:%s\"}", namespace)
}

func gainPolicy(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}
