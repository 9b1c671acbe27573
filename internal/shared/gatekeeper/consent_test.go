package gatekeeper_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
	gw "example.com/handover/test/gatewaytest"
)

// Go has a library for selectors, and Rego has not.
func TestTheTemplateReadsAConsentAsTheEngineDoes(t *testing.T) {
	template, settings, guest := newAdapter(t), policy.DefaultSettings(), newNamespace("new")
	engine, err := policy.NewEngine(t.Context(), settings)
	require.NoError(t, err)
	guest.Labels = map[string]string{"env": "preview", "example.com/team": "web", "blank": ""}
	admitted := 0
	for _, selector := range []string{
		"env", "!env", "! other", "env=preview", "env == preview", "env!=preview", "other!=x", "env=prod", "blank=", "env=",
		"env in (qa, preview)", "env in(qa)", "env notin (qa,prod), example.com/team=web", "env in ()", "blank in (a,)", " env , blank ",
		"env,", ",env", "env,,blank", "env:preview", "env in (qa", "env in preview", "env>1", "env=pre view", "=x", "env=preview)", "{env: preview}", " ",
	} {
		holder := gw.Sharing(gw.Ingress("old/web", "nginx", "a.example.com", "/"), "with=third;paths=/x,/login;with-selector="+selector)
		w := write{operation: "CREATE", object: gw.Ingress("new/web", "nginx", "a.example.com", "/login"), stored: []client.Object{guest, holder}}
		verdict, err := engine.Judge(t.Context(), factsOf(settings, w), now)
		require.NoError(t, err)
		var want []string
		for _, finding := range verdict.Findings {
			want = append(want, "handover-deny "+finding.String())
		}
		assert.Equal(t, want, template.messages(t, settings, w), selector)
		admitted += 1 - len(want)
	}
	assert.Equal(t, 10, admitted)
}
