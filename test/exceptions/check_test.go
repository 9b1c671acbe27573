package exceptions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
)

func TestCheckSaysTheSameOfflineAndByDryRun(t *testing.T) {
	t.Parallel()
	holder, taker, host := rivals(t)
	dump := c.Kubectl(t.Context(), "", "get", "ingresses", "-n", holder, "-o", "json")
	against := filepath.Join(t.TempDir(), "cluster.json")
	require.NoError(t, os.WriteFile(against, []byte(dump.Stdout), 0o600))

	manifests := ingress(taker, host) + dump.Stdout + fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: self}, spec: {type: ExternalName, externalName: self.%s.svc.cluster.local}}
---
{apiVersion: v1, kind: Service, metadata: {generateName: plain-}, spec: {ports: [{port: 80}]}}
`, taker)
	offline := c.Handover(t.Context(), manifests, "check", "-n", taker, "-f", "-", "--against", against)
	online := c.Handover(t.Context(), manifests, "check", "-n", taker, "-f", "-", "--cluster")
	assert.Equal(t, 1, online.ExitCode, online.Stderr)
	assert.Contains(t, online.Stdout, "<stdin>:1: denied: Ingress/"+taker+"/web: duplicate-ingress: ")
	assert.Contains(t, online.Stdout, "4 objects checked: 2 violations, 0 warnings.")
	assert.Equal(t, offline.Stdout, online.Stdout)

	grant(t, taker, time.Hour)
	excepted := c.Handover(t.Context(), ingress(taker, host), "check", "-f", "-", "--cluster")
	require.NoError(t, excepted.Err)
	assert.Regexp(t, "^<stdin>:1: warning: Ingress/"+taker+"/web: duplicate-ingress: .* Admitted by the exception", excepted.Stdout)
	var stored networkingv1.IngressList
	require.NoError(t, c.Client.List(t.Context(), &stored, client.InNamespace(taker)))
	assert.Empty(t, stored.Items)
	assert.Len(t, records(t, taker), 1, "only the grant")
}

func TestCheckByDryRunNeverPassesWhatWasNotJudged(t *testing.T) {
	t.Parallel()
	assert.Equal(t, 2, checkBefore.ExitCode)
	assert.Contains(t, checkBefore.Stderr, "Handover's rules are not in force there")

	name := c.Namespace(t, "dry")
	fine := ingress(name, name+".example.com")
	for _, step := range []struct {
		manifest, said string
		exitCode       int
	}{
		{fine, "1 object checked: 0 violations, 0 warnings.\n", 0},
		{ingress(name, "Not_A_Host"), `denied: Ingress/` + name + `/web: api-server: Ingress.networking.k8s.io "web" is invalid`, 1},
		{ingress("missing", "a.example.com"), `namespaces "missing" not found; a dry run needs the namespace`, 2},
	} {
		result := c.Handover(t.Context(), step.manifest, "check", "--cluster", "-f", "-")
		assert.Equal(t, step.exitCode, result.ExitCode)
		assert.Contains(t, result.Stdout+result.Stderr, step.said)
	}
	forbidden := auditor.Handover(t.Context(), fine, "check", "--cluster", "-f", "-")
	assert.Equal(t, 2, forbidden.ExitCode)
	assert.Contains(t, forbidden.Stderr, `cannot patch resource "ingresses"`)
}

func TestAPlaceholderHidesNothingFromADryRun(t *testing.T) {
	t.Parallel()
	_, taker, host := rivals(t)
	const route = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: %s}, spec: {rules: [{host: '%s', http: {paths: [
  {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: %s}}}},
  {path: '%s', pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}`
	const excepted = `{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s: "true"}, annotations: {%s: '%s', %s: '%s'}}}`
	farOff := time.Now().AddDate(0, 0, 400).UTC().Format(time.RFC3339)
	exception := func(expires, reason string) string {
		return fmt.Sprintf(excepted, taker, policy.LabelException, policy.AnnotationExpires, expires, policy.AnnotationReason, reason)
	}
	for manifest, rule := range map[string]policy.Rule{
		fmt.Sprintf(route, taker, host, "$PORT", "/a"):    policy.RuleDuplicateIngress,
		fmt.Sprintf(route, taker, host, "80", "/{{ a }}"): policy.RuleDuplicateIngress,
		exception(farOff, "ask <oncall>"):                 policy.RuleExceptionInvalid,
		exception("${EXPIRES}", "OPS-1"):                  policy.RuleExceptionInvalid,
	} {
		result := c.Handover(t.Context(), manifest, "check", "--cluster", "-f", "-")
		assert.Regexp(t, "denied: [^ ]+: "+string(rule), result.Stdout, manifest)
		assert.Equal(t, 1, result.ExitCode, result.Stderr)
	}

	result := c.Handover(t.Context(), fmt.Sprintf(route, taker, "a.${DOMAIN}", "80", "/a"), "check", "--cluster", "-f", "-")
	assert.Contains(t, result.Stderr, "is not judged: the cluster refuses it with its placeholders")
	assert.Contains(t, result.Stdout, "--var DOMAIN=VALUE")
	assert.Zero(t, result.ExitCode, result.Stderr)
}
