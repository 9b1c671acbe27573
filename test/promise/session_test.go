package promise

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// session runs the built CLI, and notes what a script could rely on.
type session struct {
	*testing.T
	facts Facts
}

// run notes the exit code of a command in a situation, and the fields of its JSON. flags are split at spaces.
func (s session) run(command, situation, flags string, more ...string) {
	s.Helper()
	args := slices.Concat(strings.Fields(command), strings.Fields(flags), more, []string{"-o", "json"})
	result := c.Handover(s.Context(), "", args...)
	_, failure, _ := strings.Cut(result.Stderr, "error: ")
	s.Logf("handover %s: exit %d %s", strings.Join(args, " "), result.ExitCode, failure)
	s.facts.Add(fmt.Sprintf("%s exit code, %s", command, situation), strconv.Itoa(result.ExitCode))
	if result.Stdout != "" {
		addJSON(s.T, s.facts, command, result.Stdout)
	}
}

func (s session) kubectl(line string) {
	s.Helper()
	require.NoError(s, c.Kubectl(s.Context(), "", strings.Fields(line)...).Err)
}

// noteKeys notes which kinds now carry Handover's labels and annotations.
func (s session) noteKeys() {
	for _, kind := range []schema.GroupVersionKind{
		{Version: "v1", Kind: "Namespace"}, {Version: "v1", Kind: "Service"},
		{Group: "apps", Version: "v1", Kind: "Deployment"}, {Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"},
		{Group: "policy.example.com", Version: "v1alpha1", Kind: "ExceptionRecord"},
	} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind)
		require.NoError(s, c.Client.List(s.Context(), &list))
		for _, object := range list.Items {
			for place, keys := range map[string]map[string]string{"label": object.Labels, "annotation": object.Annotations} {
				for key := range keys {
					if strings.HasPrefix(key, keyPrefix) {
						s.facts.Add(fmt.Sprintf("%s %s on a %s", place, key, kind.Kind), "written")
					}
				}
			}
		}
	}
}

func addJSON(t *testing.T, facts Facts, command, output string) {
	var document any
	if assert.NoError(t, json.Unmarshal([]byte(output), &document), "%s -o json printed: %s", command, output) {
		addFields(facts, command+" -o json ", document)
	}
}

func addFields(facts Facts, path string, value any) {
	kind := "null"
	switch value := value.(type) {
	case map[string]any:
		kind = "object"
		for key, field := range value {
			addFields(facts, path+"."+key, field)
		}
	case []any:
		kind = "array"
		for _, item := range value {
			addFields(facts, path+"[]", item)
		}
	case string:
		kind = "string"
	case float64:
		kind = "number"
	case bool:
		kind = "boolean"
	}
	facts.Add(strings.TrimSpace(path), kind)
}
