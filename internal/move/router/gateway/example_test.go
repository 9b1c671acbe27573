package gateway_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/test/program"
)

func example(t *testing.T, name string) (objects []client.Object) {
	content, err := os.ReadFile(filepath.Join(program.Root(), "examples", "gateway-api", "move", name))
	require.NoError(t, err)
	for document := range strings.SplitSeq(string(content), "---\n") {
		object := &view.Object{}
		require.NoError(t, yaml.Unmarshal([]byte(document), object))
		objects = append(objects, object)
	}
	return objects
}

func TestTheExampleEndsAsItSays(t *testing.T) {
	s := newScene(t, "", example(t, "before.yaml")...)
	s.Journal.Name, s.Journal.From, s.Journal.To = "auth-svc", "default", "authentication"
	s.Journal.SetMembers([]journal.Member{{Name: "auth-svc"}})
	require.Empty(t, s.move("").obstacles)
	for _, wanted := range example(t, "after.yaml") {
		key := view.KeyOf(wanted)
		stored := s.View.List(key.Kind, key.Namespace, nil)
		require.Len(t, stored, 1, key)
		assert.Equal(t, key.Name, stored[0].GetName())
		assert.Equal(t, view.Unstructured(wanted).Object["spec"], stored[0].Object["spec"], key)
	}
}
