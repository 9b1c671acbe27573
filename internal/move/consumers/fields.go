package consumers

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/references"
	"example.com/handover/internal/move/view"
)

// Field is a piece of text in an object.
type Field = references.Field

// PodFields returns the text in a Pod, or a Pod template, that can hold a host name.
func PodFields(annotations map[string]string, spec *corev1.PodSpec) []Field {
	fields := annotationFields("pod annotation ", annotations)
	for _, alias := range spec.HostAliases {
		fields = append(fields, Field{Path: "hostAliases", Value: alias.IP})
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			fields = append(fields, containerFields(&containers[i])...)
		}
	}
	return fields
}

func containerFields(c *corev1.Container) []Field {
	in := "container " + c.Name + ", "
	fields := []Field{{Path: in + "command", Value: strings.Join(slices.Concat(c.Command, c.Args), " ")}}
	for _, variable := range c.Env {
		fields = append(fields, Field{Path: in + "env " + variable.Name, Key: variable.Name, Value: variable.Value})
	}
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if probe != nil {
			fields = append(fields, actionFields(in+"probe", probe.Exec, probe.HTTPGet, probe.TCPSocket)...)
		}
	}
	if c.Lifecycle != nil {
		for _, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				fields = append(fields, actionFields(in+"lifecycle hook", hook.Exec, hook.HTTPGet, nil)...)
			}
		}
	}
	return fields
}

func actionFields(path string, exec *corev1.ExecAction, get *corev1.HTTPGetAction, dial *corev1.TCPSocketAction) []Field {
	switch {
	case exec != nil:
		return []Field{{Path: path, Value: strings.Join(exec.Command, " ")}}
	case get != nil:
		return []Field{{Path: path, Key: "host", Value: get.Host}}
	case dial != nil:
		return []Field{{Path: path, Key: "host", Value: dial.Host}}
	}
	return nil
}

// ConfigMapFields returns a ConfigMap's values.
func ConfigMapFields(configMap *corev1.ConfigMap) []Field {
	return append(mapFields("key ", configMap.Data), mapFields("key ", configMap.BinaryData)...)
}

// SecretFields returns a Secret's values.
func SecretFields(secret *corev1.Secret) []Field { return mapFields("key ", secret.Data) }

func annotationFields(prefix string, annotations map[string]string) []Field {
	return slices.DeleteFunc(mapFields(prefix, annotations), func(field Field) bool {
		// These repeat an earlier version of the object, or are Handover's own bookkeeping.
		return field.Key == corev1.LastAppliedConfigAnnotation || strings.HasPrefix(field.Key, ownPrefix)
	})
}

func mapFields[V string | []byte](prefix string, values map[string]V) []Field {
	var fields []Field
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fields = append(fields, Field{Path: prefix + key, Key: key, Value: string(values[key])})
	}
	return fields
}

// MeshFields returns every string in the spec of an Istio object, apart from label values.
func MeshFields(object *view.Object) []Field {
	return slices.DeleteFunc(references.Walk("spec", object.Object["spec"]), func(field Field) bool {
		return strings.Contains(lowerASCII(field.Path), "labels.")
	})
}
