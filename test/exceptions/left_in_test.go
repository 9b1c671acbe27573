package exceptions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/report/audit"
	"example.com/handover/test/cluster"
)

const rollouts = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: rollouts.argoproj.io},
  spec: {group: argoproj.io, scope: Namespaced, names: {kind: Rollout, plural: rollouts},
    versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

func TestLeftInListsEveryKindUntilOnlyForwardersRemain(t *testing.T) {
	t.Parallel()
	definitions, err := cluster.DecodeObjects(rollouts)
	require.NoError(t, err)
	require.NoError(t, c.ApplyObjects(t.Context(), definitions...))
	name := c.Namespace(t, "emptied")
	rest := deployment("web") + object("Pod", "debug", "spec: "+podSpec) + object("Secret", "key", "stringData: {key: hunter2}") +
		object("Service", "web", "spec: {selector: {app: web}, ports: [{port: 80}]}") + ingress(name, name+".example.com") +
		"{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: canary}}\n---\n"
	c.Apply(t, name, rest+object("Service", "auth", "spec: {type: ExternalName, externalName: kubernetes.default.svc.cluster.local}"))
	c.Apply(t, name, "---\n"+`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lapsed}, spec: {leaseDurationSeconds: 15, renewTime: "2020-01-01T00:00:00.000000Z"}}`)
	await := func(exitCode int, want string) {
		cluster.Eventually(t, "audit prints\n"+want, func(ctx context.Context) error {
			result := c.Handover(ctx, "", "audit", "--left-in", name)
			if got := regexp.MustCompile(` +`).ReplaceAllString(result.Stdout, " "); result.ExitCode != exitCode || strings.ReplaceAll(got, " \n", "\n") != want {
				return fmt.Errorf("it exits %d with\n%s%s", result.ExitCode, result.Stdout, result.Stderr)
			}
			return nil
		})
	}
	const forwarders = "\nFORWARDER BY TO\nService/auth alias default/kubernetes\n"
	await(1, "Namespace "+name+` still holds 6 objects.

APPLICATION KIND NAME NOTE
canary Rollout.argoproj.io canary
web Deployment.apps web with 2 dependents
web Service web
- Ingress.networking.k8s.io web
- Pod debug
- Secret key
`+forwarders)
	assert.Contains(t, c.Handover(t.Context(), "", "audit", "--left-in", name, "-o", "csv").Stdout, "\nleft,"+name+",Deployment.apps,web,2,,web\n")

	require.NoError(t, c.Kubectl(t.Context(), rest, "delete", "-n", name, "-f", "-").Err)
	await(0, "Namespace "+name+" is empty, apart from what Kubernetes puts there and 1 forwarder.\n"+forwarders)

	partial := auditor.Handover(t.Context(), "", "audit", "--left-in", name)
	assert.Equal(t, 1, partial.ExitCode)
	assert.Regexp(t, `(?s)not all of it could be read.*secrets.* \(forbidden\)`, partial.Stdout)
	misspelt := c.Handover(t.Context(), "", "audit", "--left-in", "absent")
	assert.Equal(t, 2, misspelt.ExitCode)
	assert.Contains(t, misspelt.Stderr, "not found")
	assert.NotContains(t, c.Handover(t.Context(), "", "audit", "--left-in", "default").Stdout, "kubernetes")
}

func TestAuditNarrowsToEitherSideOfAFinding(t *testing.T) {
	t.Parallel()
	for _, side := range []string{"default", "old"} {
		report := parseReport(t, auditor.Handover(t.Context(), "", "audit", "-n", side, "-o", "json"))
		assert.Contains(t, fmt.Sprint(report.Findings), "old.example.com/ (class nginx) is already served", side)
	}
	var clean audit.Report
	require.NoError(t, json.Unmarshal([]byte(handover(t, auditor, "audit", "-n", c.Namespace(t, "clean"), "-o", "json")), &clean))
	assert.Empty(t, clean.Findings)
	assert.Empty(t, clean.History)
	assert.Contains(t, auditor.Handover(t.Context(), "", "audit", "-n", "absent").Stderr, `there is no namespace "absent"`)
}
