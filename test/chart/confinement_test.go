package chart_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

func TestAGranterIsConfinedWithoutTheWebhook(t *testing.T) {
	objects := render(t, "{webhook: {enabled: false}, gatekeeper: {enabled: true}, roles: {allowedKeys: [example.com/edited-by]}}")
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GetName() != "handover-roles" && object.GetName() != "handover-granter"
	})
	require.NoError(t, c.ApplyObjects(t.Context(), objects...))
	defer func() {
		for _, object := range objects {
			assert.NoError(t, c.Client.Delete(t.Context(), object))
		}
	}()
	name := c.Namespace(t, "confined")
	require.NoError(t, c.Kubectl(t.Context(), "", "create", "rolebinding", "granter", "--clusterrole=handover-granter", "--user=granter", "--namespace", name).Err)
	granter := c.As(t, "granter")
	try := func(verb, pair string) cluster.Result {
		return granter.Kubectl(t.Context(), "", verb, "namespace", name, pair, "--dry-run=server")
	}
	cluster.Eventually(t, "another label is refused", func(context.Context) error {
		if refused := try("label", "team=a"); !strings.Contains(refused.Stderr, "and not team.") {
			return errors.New("it got: " + refused.Stdout + refused.Stderr)
		}
		return nil
	})
	assert.NoError(t, try("label", policy.LabelException+"=true").Err)
	assert.NoError(t, try("annotate", "example.com/edited-by=granter").Err)

	assert.Len(t, kindsOf(render(t, "roles: {confined: false}")), len(kindsOf(render(t, "{}")))-4, "without the two policies and their bindings")
}
