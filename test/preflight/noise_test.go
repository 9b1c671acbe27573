package preflight_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/preflight"
)

// printed returns the text of a plan, with the namespaces' names as the tests write them.
func (w *world) printed(code int, args ...string) string {
	w.Helper()
	result := c.Handover(w.Context(), "", append([]string{"plan", "--from", w.from, "--to", w.to}, args...)...)
	require.Equal(w, code, result.ExitCode, result.Stdout+result.Stderr)
	return strings.NewReplacer(w.from, "$FROM", w.to, "$TO").Replace(result.Stdout)
}

func TestAPlanSaysEachThingOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(service("$FROM/auth"+inRelease, authSpec) + ownAccount + reader("$FROM", "pods") +
		networkPolicy("$FROM/auth"+inRelease, authPods+"policyTypes: [Ingress, Egress]") +
		object("rbac.authorization.k8s.io/v1", "Role", "$FROM/proxy"+inRelease, "rules: [{apiGroups: [''], resources: [services], resourceNames: [auth], verbs: [get]}]") +
		widget("$FROM/scaler", "targets: [{kind: Deployment, name: auth}, {kind: Deployment, name: auth}]") +
		widget("$FROM/tuner", "target: {kind: Deployment, name: auth}"))

	short := w.printed(1, "auth")
	assert.True(t, strings.HasPrefix(short, `The move is blocked. Preflight: 2 blockers, 3 warnings.
Move Service $FROM/auth to namespace $TO.
Forwarding: alias, since a bridge needs Handover's webhook, which is not installed.

BLOCKER network-policy:NetworkPolicy/$FROM/auth
  found:  NetworkPolicy $FROM/auth limits the pods' ingress and egress, and no policy in $TO does.
`), short)
	assert.Contains(t, short, " also holds Role/proxy.", "the blockers have the policy, the other Role and its binding")
	assert.Contains(t, short, "\nWARNING reference: Widget $FROM/scaler stays behind, and names Deployment/auth (spec.targets[0].name). And 1 more: Widget/$FROM/tuner.\n")
	for _, left := range []string{preflight.Limits, "kubectl", "To pass one"} {
		assert.NotContains(t, short, left)
	}
	for _, shown := range []string{preflight.Limits, "kubectl create rolebinding"} {
		assert.Contains(t, w.printed(1, "auth", "--verbose"), shown)
	}

	var flags []string
	for _, f := range preflight.Blocking(w.plan(c.Access).Findings) {
		flags = append(flags, "--carry", f.Carry)
	}
	assert.Contains(t, w.printed(0, append(flags, "auth")...), "The move can go ahead. Preflight: 3 warnings.\n")
}

func TestVolumesShareALineAndAcceptedFindingsAreNoBlockers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.paste("kubectl delete service/auth deployment/auth --namespace $FROM")
	w.apply(store("replicas: 2", ""))
	w.runningPods(w.from, 2)
	w.paste("kubectl rollout status statefulset/db --namespace $FROM")

	short := w.printed(0, "--all", "--accept", "downtime")
	assert.Contains(t, short, "The move can go ahead. Preflight: 1 accepted.\nMove 1 worker of $FROM to namespace $TO.\n")
	assert.Contains(t, short, "\nVOLUME 2 Bound in $FROM, claims data-db-0 and data-db-1, original policy Delete\n")
	assert.Equal(t, 2, strings.Count(w.printed(0, "--all", "--accept", "downtime", "--verbose"), "\nVOLUME "))
}

func TestAMoveRepeatsNoNoteAndInventsNoChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(deployment("replicas: 1", "", "") + ingress("$FROM/auth", "ingressClassName: $APP") +
		object("apps/v1", "DaemonSet", "$FROM/agent", "spec: {selector: {matchLabels: {app: agent}}, "+
			"template: {metadata: {labels: {app: agent}}, spec: {tolerations: [{operator: Exists}], containers: [{name: main, image: agent}]}}}"))
	w.runningPods(w.from, 2)

	// Starting the DaemonSet's copy edits its template, which the API server counts in an annotation.
	begun := w.move("daemonset/agent", "--until", "deploy")
	require.NoError(t, begun.Err, begun.Stdout+begun.Stderr)
	assert.Equal(t, 1, strings.Count(begun.Stderr, "The profile of Ingress"), begun.Stderr)
	rest := w.move("daemonset/agent", "--verbose")
	require.NoError(t, rest.Err, rest.Stdout+rest.Stderr)
	assert.NotContains(t, begun.Stderr+rest.Stderr+rest.Stdout, "changed")
}
