package preflight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/workload"
)

var (
	// nameSetting matches a variable, key or flag that names a node or its cluster, and then its value. An address that a
	// node only advertises is none: the old name still leads to it.
	nameSetting = regexp.MustCompile(`(?i)((?:[\w.-]*(?:node|cluster|member|replica|broker)[._-]*(?:name|id)|(?:etcd|emqx)_name|(?:^|\s)--?s?name))["']?(?:\s*[=:]\s*|[ \t]+)((?:\$\([^)\n]*\)|` + "`[^`\n]*`" + `|\S)+)`)
	// ownNamespace matches what a script reads its namespace from. A pod's full host name holds it too.
	ownNamespace = regexp.MustCompile(`serviceaccount/namespace|hostname (-f|--fqdn)\b`)
	assignment   = regexp.MustCompile(`(?m)\b(\w+)=(.*)$`)
	variable     = regexp.MustCompile(`\$[({]?(\w+)`)
)

// checkNodeNames finds a program that would come up under another name than the one that its data was written under.
func checkNodeNames(m *move) {
	for _, w := range m.Workloads {
		if len(m.followingClaims(w.Ref)) == 0 || !m.isCopied(w) {
			continue
		}
		for _, c := range slices.Concat(w.Template.Spec.InitContainers, w.Template.Spec.Containers) {
			setting := nameFromNamespace(c, m.scriptsOf(w, c))
			if setting == "" || !slices.ContainsFunc(c.VolumeMounts, w.isOfClaim) {
				continue
			}
			f := Finding{
				Severity: Blocker, Subject: subject(w.Object),
				Found:  fmt.Sprintf("Container %s of %s builds %s from its namespace.", c.Name, named(w.Object), setting),
				Breaks: "Under another name it may ignore its data, or be refused by its peers.",
				Fix:    fmt.Sprintf("Write that name with %s spelled out, here and in the manifests for %s. The old host names keep working through the bridge.", m.From, m.To),
			}
			if f.Final = strings.HasPrefix(setting, "RABBITMQ_"); f.Final {
				f.Breaks = "RabbitMQ keeps its data under its node name, so it would start empty."
			} else {
				f.Fix += " If the data does not depend on the name, accept this finding."
			}
			m.report(f)
		}
	}
}

// isOfClaim holds for the mount of a claim, or of a StatefulSet's template for one, which the pod template does not list.
func (w podSet) isOfClaim(mount corev1.VolumeMount) bool {
	return !slices.ContainsFunc(w.Template.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.Name == mount.Name && volume.PersistentVolumeClaim == nil
	})
}

// scriptsOf returns a container's command line, and the files of the ConfigMaps that it mounts.
func (m *move) scriptsOf(w podSet, c corev1.Container) []string {
	scripts := []string{strings.Join(slices.Concat(c.Command, c.Args), " ")}
	mounted := corev1.PodSpec{Volumes: slices.DeleteFunc(slices.Clone(w.Template.Spec.Volumes), func(volume corev1.Volume) bool {
		return !slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name })
	})}
	uses := workload.PodUses(w.Ref, &mounted)
	for _, configMap := range typed[*corev1.ConfigMap](m.Set) {
		if slices.ContainsFunc(uses, func(use workload.Use) bool { return use.Ref == workload.RefOf(configMap) }) {
			for _, field := range consumers.ConfigMapFields(configMap) {
				scripts = append(scripts, field.Value)
			}
		}
	}
	return scripts
}

// nameFromNamespace returns the setting by which a container names itself after its namespace, or "".
func nameFromNamespace(c corev1.Container, scripts []string) string {
	var settings []string
	// A variable that is set again has by then given its first value to those that expand it.
	derived, expanded := map[string]bool{}, map[string]bool{}
	isDerived := func(value string) bool {
		return ownNamespace.MatchString(value) || slices.ContainsFunc(variable.FindAllStringSubmatch(value, -1), func(use []string) bool { return derived[use[1]] })
	}
	for _, env := range c.Env {
		from := env.ValueFrom
		for _, use := range variable.FindAllStringSubmatch(env.Value, -1) {
			expanded[use[1]] = derived[use[1]]
		}
		derived[env.Name] = expanded[env.Name] || isDerived(env.Value) || from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace"
		settings = append(settings, env.Name+"=$"+env.Name)
	}
	for _, set := range assignment.FindAllStringSubmatch(strings.Join(scripts, "\n"), -1) {
		derived[set[1]] = derived[set[1]] || isDerived(set[2])
	}
	for _, setting := range nameSetting.FindAllStringSubmatch(strings.Join(append(settings, scripts...), "\n"), -1) {
		if isDerived(setting[2]) {
			return strings.TrimSpace(setting[1])
		}
	}
	// Without a node name, RabbitMQ then takes the pod's full host name.
	isNamed := slices.ContainsFunc(c.Env, func(env corev1.EnvVar) bool {
		return env.Name == "RABBITMQ_NODENAME" || env.Name == "RABBITMQ_NODE_NAME"
	})
	if slices.Contains(c.Env, corev1.EnvVar{Name: "RABBITMQ_USE_LONGNAME", Value: "true"}) && !isNamed && len(c.EnvFrom) == 0 {
		return "RABBITMQ_NODENAME"
	}
	return ""
}
