package ownstate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Setting is a flag or a variable of a container.
type Setting struct {
	// Name has a flag's dashes.
	Name, Value string
	// List is "command", "args" or "env", and Index the place there that holds the value.
	List  string
	Index int
}

// Settings returns a container's flags, those in a script too, and its variables.
func Settings(c *corev1.Container) (all []Setting) {
	awaitsValue := false
	for at, item := range slices.Concat(c.Command, c.Args) {
		place := Setting{List: "command", Index: at}
		if at >= len(c.Command) {
			place = Setting{List: "args", Index: at - len(c.Command)}
		}
		for word := range strings.FieldsSeq(item) {
			name, value, joined := strings.Cut(word, "=")
			isFlag := strings.HasPrefix(word, "-")
			if place.Name, place.Value = name, strings.Trim(value, `"';`); isFlag || joined && !awaitsValue {
				all = append(all, place)
			} else if awaitsValue {
				place.Name, place.Value = all[len(all)-1].Name, strings.Trim(word, `"';`)
				all[len(all)-1] = place
			}
			awaitsValue = isFlag && !joined
		}
	}
	for at, variable := range c.Env {
		all = append(all, Setting{variable.Name, variable.Value, "env", at})
	}
	return all
}

func (c Controller) settings() (all []Setting) {
	for i := range c.pod().Containers {
		all = append(all, Settings(&c.pod().Containers[i])...)
	}
	return all
}

// watchesOwnNamespace holds for an operator that takes WATCH_NAMESPACE, or the like, from its pod.
func (c Controller) watchesOwnNamespace() bool {
	return slices.ContainsFunc(c.pod().Containers, func(container corev1.Container) bool {
		return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool {
			from := variable.ValueFrom
			return strings.Contains(variable.Name, "WATCH") && from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace"
		})
	})
}
