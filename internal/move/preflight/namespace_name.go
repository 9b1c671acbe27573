package preflight

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/ownstate"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

var (
	// namespaceSetting matches a flag or variable that names a namespace of any sort, such as a metric's.
	namespaceSetting = regexp.MustCompile(`(?i)namespace|(^|[._-])ns$|^-n$`)
	// kubernetesSetting matches those among them that plainly mean one of Kubernetes.
	kubernetesSetting = regexp.MustCompile(`(?i)^-*(namespaces?|n)$|watch|leader|lease|lock|elect|kube|k8s|pod|operator|controller|system|release`)
)

// checkNamespaceName finds the old namespace's name where the pods are told which namespace to use. The copy keeps it.
func checkNamespaceName(m *move) {
	for _, c := range ownstate.Controllers(m.view, m.In(workload.Workload)) {
		w := podsOfWorkload(c.Object)
		// A binding that names the new account keeps the old namespace open to it.
		bindings, _ := m.bindings()
		isRefused := c.HasLocalRights() && w.account() != workload.DefaultServiceAccount &&
			!slices.ContainsFunc(bindings.of(m.To, w.account()), func(binding *rbacv1.RoleBinding) bool { return binding.Namespace == m.From })
		for list, containers := range map[string][]corev1.Container{"initContainers": w.Template.Spec.InitContainers, "containers": w.Template.Spec.Containers} {
			for at, container := range containers {
				if m.isCopied(w) {
					judgeNamespaceName(m, w, container, fmt.Sprintf("/%s/spec/%s/%d", strings.Join(workload.KindOf(w.Object).Pods.Template, "/"), list, at), isRefused)
				}
			}
		}
	}
}

func judgeNamespaceName(m *move, w podSet, c corev1.Container, path string, isRefused bool) {
	var names []string
	settings, isSure := slices.DeleteFunc(append(ownstate.Settings(&c), m.variablesFrom(c)...), func(s ownstate.Setting) bool { return !m.namesOld(w, c, s) }), false
	for _, s := range settings {
		names, isSure = append(names, s.Name), isSure || kubernetesSetting.MatchString(s.Name) || m.From != metav1.NamespaceDefault
	}
	if len(settings) == 0 {
		return
	}
	f := Finding{
		Severity: Warning, Subject: subject(w.Object),
		Found:  fmt.Sprintf("Container %s of %s is given the name %s in %s.", c.Name, named(w.Object), m.From, text.Some(distinct(names))),
		Breaks: fmt.Sprintf("If that means its own namespace, the copy goes on using %s.", m.From),
		Fix:    "If it does, take the name from the pod's metadata.namespace, here and in the manifests.",
	}
	if isRefused && isSure {
		f.Severity, f.Breaks = Blocker, fmt.Sprintf("The copy goes on using %s, where the API server refuses it: the pods' Role follows them to %s.", m.From, m.To)
		f.Fix = "Take the name from the pod's metadata.namespace, here and in the manifests. If a chart writes it there, you may accept this finding, and upgrade the release right after the move."
	}
	if patch := downwardPatch(c, path, m.From, settings); patch != "" {
		f.Commands = []string{kubectl(patchArgs(view.KeyOf(w.Object).Resource(), keyOf(w.Object), patch)...)}
	}
	m.report(f)
}

// namesOld needs the setting to say that it takes a namespace, or its value to go on with the name of a moving object.
// The word default is in many a setting by chance.
func (m *move) namesOld(w podSet, c corev1.Container, s ownstate.Setting) bool {
	if name, isPath := strings.CutPrefix(s.Value, m.From+"/"); isPath {
		return slices.ContainsFunc(m.Objects(), func(object *view.Object) bool { return object.GetName() == name })
	}
	if !namespaceSetting.MatchString(s.Name) || !slices.Contains(strings.Split(s.Value, ","), m.From) || m.From == metav1.NamespaceDefault && !kubernetesSetting.MatchString(s.Name) {
		return false
	}
	if s.List != "env" || len(m.followingClaims(w.Ref)) == 0 {
		return true
	}
	c.Env = slices.Clone(c.Env) // The check node-name asks for the old name to be spelled out where a node is named after it.
	c.Env[s.Index] = ownNamespaceIn(s.Name)
	return nameFromNamespace(c, m.scriptsOf(w, c)) == ""
}

// variablesFrom returns the variables that a container takes from ConfigMaps.
func (m *move) variablesFrom(c corev1.Container) (all []ownstate.Setting) {
	data := func(name string) map[string]string {
		return cmp.Or(view.Shared[*corev1.ConfigMap](m.Get(workload.Ref{Kind: workload.KindConfigMap, Name: name})), &corev1.ConfigMap{}).Data
	}
	for _, source := range c.EnvFrom {
		if ref := source.ConfigMapRef; ref != nil {
			for key, value := range data(ref.Name) {
				all = append(all, ownstate.Setting{Name: source.Prefix + key, Value: value})
			}
		}
	}
	for at, variable := range c.Env {
		if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
			all = append(all, ownstate.Setting{Name: variable.Name, Value: data(from.ConfigMapKeyRef.Name)[from.ConfigMapKeyRef.Key], List: "env", Index: at})
		}
	}
	return all
}

func ownNamespaceIn(variable string) corev1.EnvVar {
	return corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}}
}

// downwardPatch returns a JSON patch for the container at path, or "" if a setting is part of a script, a list or a ConfigMap.
func downwardPatch(c corev1.Container, path, namespace string, settings []ownstate.Setting) string {
	const variable = "OWN_NAMESPACE"
	var patch []tree.Node
	needsVariable := false
	for _, s := range settings {
		at, words := fmt.Sprintf("%s/%s/%d", path, s.List, s.Index), map[string][]string{"command": c.Command, "args": c.Args}[s.List]
		switch rest, begins := strings.CutPrefix(s.Value, namespace); {
		case s.List == "env" && s.Value == namespace:
			patch = append(patch, tree.Node{"op": "replace", "path": at, "value": ownNamespaceIn(s.Name)})
		case words != nil && begins && !strings.Contains(rest, ",") && (words[s.Index] == s.Value || words[s.Index] == s.Name+"="+s.Value):
			patch, needsVariable = append(patch, tree.Node{"op": "replace", "path": at, "value": strings.TrimSuffix(words[s.Index], s.Value) + "$(" + variable + ")" + rest}), true
		default:
			return ""
		}
	}
	if needsVariable && len(c.Env) == 0 {
		patch = append(patch, tree.Node{"op": "add", "path": path + "/env", "value": []corev1.EnvVar{ownNamespaceIn(variable)}})
	} else if needsVariable && !slices.ContainsFunc(c.Env, func(other corev1.EnvVar) bool { return other.Name == variable }) {
		patch = append(patch, tree.Node{"op": "add", "path": path + "/env/-", "value": ownNamespaceIn(variable)})
	}
	encoded, _ := json.Marshal(patch) // It holds only strings and API types.
	return string(encoded)
}
