package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryWayToGiveAFileHasTheLimits(t *testing.T) {
	aliases := "apiVersion: v1\nkind: Service\nmetadata: {name: s}\na: &a " + strings.Repeat("x", 1e6) + "\nb: [" + strings.Repeat("*a,", 4000) + "]\n"
	wide := fmt.Sprintf("apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: r}\nspec:\n  hostnames: [%s]\n  parentRefs: [%s]\n",
		strings.Repeat("a.example.com,", 3000), strings.Repeat("{name: g},", 3000))
	deep := "apiVersion: v1\nkind: Service\nmetadata: {name: s}\na: " + strings.Repeat("[", 300) + strings.Repeat("]", 300)
	manifests := []string{
		"check -f k/big.yaml", "check -f k", "check -f - < k/big.yaml", "check -f web.yaml --against k/big.yaml", "check -k k", "audit -f k/big.yaml", "audit -k k",
	}
	all := append([]string{"check -f web.yaml --settings k/big.yaml", "audit -f web.yaml --settings k/big.yaml", "plan -f k/big.yaml"}, manifests...)
	for limit, c := range map[string]struct {
		content string
		lines   []string
	}{
		"YAML aliases expand past the limit of 8 MiB for one object":    {aliases, all},
		"nested deeper than the limit of 256 levels":                    {deep, all},
		"spec.hostnames has 3000 items, past Gateway API's limit of 16": {wide, manifests},
		"larger than the limit of":                                      {aliases + "c: " + strings.Repeat("x", 8<<20), all},
	} {
		tree{"k/big.yaml": c.content, "k/kustomization.yaml": "resources: [big.yaml]", "web.yaml": ingressOn("a", "a.example.com")}.enter(t)
		for _, line := range c.lines {
			got := transcript(t, line)
			assert.Contains(t, got, limit, line)
			assert.True(t, strings.HasSuffix(got, "exit 2\n"), got)
		}
	}
}

func TestAliasesAreBoundedWhereverKustomizeWouldExpandThem(t *testing.T) {
	var doublings strings.Builder
	for i := 1; i < 60; i++ {
		fmt.Fprintf(&doublings, ", a%d: &a%[1]d [*a%d, *a%[2]d]", i, i-1)
	}
	bomb := "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, a0: &a0 [x, x]" + doublings.String() + "}"
	for _, kustomization := range []string{
		"patches: [{patch: '" + bomb + "'}]", "patchesStrategicMerge: ['" + bomb + "']", "transformers: ['" + bomb + "']", "transformers: [plugin.yaml]", bomb,
	} {
		tree{
			"k/kustomization.yaml": kustomization,
			"k/plugin.yaml":        "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, patch: '" + bomb + "'}",
		}.enter(t)
		assert.Contains(t, runOffline(t, "check -k k").stderr, "YAML aliases expand past the limit", kustomization)
	}
}

func TestCheckKeepsANamespaceToItsBudget(t *testing.T) {
	tree{
		"web.yaml":   ingressOn("a", "a.example.com"),
		"small.yaml": "{webhook: {namespaceBudget: 1Ki}, policy: {rules: {duplicate-ingress: off}}}",
		"wrong.yaml": "webhook: {namespaceBudget: lots}",
	}.enter(t)
	assert.Regexp(t, `web.yaml:\d: namespace a would need 2Ki of the webhook's memory .*, and its budget is 1Ki(?s:.*)exit 2`, transcript(t, "check -f web.yaml --settings small.yaml"))
	assert.Contains(t, transcript(t, "check -f web.yaml --settings wrong.yaml"), "wrong.yaml: webhook.namespaceBudget must be a quantity such as 64Mi")
}
