package preflight_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/view"
	"example.com/handover/test/cluster"
)

func (w *world) consumers(user *cluster.Access, args ...string) (consumers.Report, cluster.Result) {
	w.Helper()
	result := w.handover(user, "consumers", append(args, "-o", "json")...)
	var report consumers.Report
	require.NoError(w, json.Unmarshal([]byte(result.Stdout), &report), result.Stderr)
	return report, result
}

func caller(kind, where, container string) string {
	pods := "template: {metadata: {labels: {app: caller}}, spec: {containers: [{name: main, image: caller, " + container + "}]"
	if kind == "CronJob" {
		return object("batch/v1", kind, where, "spec: {schedule: '@daily', jobTemplate: {spec: {"+pods+", restartPolicy: Never}}}}}")
	}
	return object("apps/v1", kind, where, "spec: {selector: {matchLabels: {app: caller}}, "+pods+"}}}")
}

func TestConsumersAreListedByNamespaceAndOwner(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	address := w.input(c.Access).Selecting[0].Spec.ClusterIP
	w.apply(namespace("$OTHER annotations: {policy.example.com/contact: shop@example.com}") +
		caller("Deployment", "$OTHER/shop", "env: [{name: DSN, value: 'postgres://bob:hunter2@AUTH.$FROM.svc:5432'}]") +
		caller("CronJob", "$FROM/report", "args: [curl, 'http://auth/health']") +
		caller("CronJob", "$OTHER/namesake", "args: [curl, 'http://auth/health']") +
		configMap("$OTHER/nginx", "site.conf: 'proxy_pass http://"+address+";'") +
		secret("$OTHER/keys", "url: 'https://bob:hunter2@auth.$FROM'") +
		ingress("$OTHER/shop annotations: {nginx.ingress.kubernetes.io/auth-url: 'http://"+oldHost+"/verify'}", "") +
		service("$OTHER/login annotations: {policy.example.com/contact: login@example.com}", "type: ExternalName, externalName: "+oldHost+".") +
		httpRoute("$FROM/login", "backendRefs: [{name: auth, port: 80}]") +
		networking("DestinationRule", "$FROM/auth", "host: auth"))
	w.runningPods(w.other, 1) // It must be listed under its Deployment, once.

	report, result := w.consumers(c.Access, "--to", w.to)
	var rows []string
	for _, found := range report.Consumers {
		rows = append(rows, strings.Join([]string{found.Namespace, found.Owner, found.Object, found.Field, found.Found, found.Replacement}, " | "))
	}
	assert.Equal(t, w.names.Replace(`$FROM |  | CronJob/report | container main, command | auth | auth.$TO
$FROM |  | DestinationRule/auth | spec.host | auth | `+newHost+`
$FROM |  | HTTPRoute/login | backendRef | auth | namespace: $TO, with a ReferenceGrant there
$OTHER | login@example.com | Service/login | spec.externalName | `+oldHost+` | `+newHost+`
$OTHER | shop@example.com | ConfigMap/nginx | key site.conf | `+address+` | `+newHost+`
$OTHER | shop@example.com | Deployment/shop | container main, env DSN | AUTH.$FROM.svc | auth.$TO.svc
$OTHER | shop@example.com | Ingress/shop | annotation nginx.ingress.kubernetes.io/auth-url | `+oldHost+` | `+newHost+`
$OTHER | shop@example.com | Secret/keys | key url |  | `+newHost), strings.Join(rows, "\n"))
	assert.Empty(t, report.Unseen)
	assert.Equal(t, 1, result.ExitCode)

	table := w.handover(c.Access, "consumers")
	assert.Contains(t, table.Stdout, w.names.Replace("Found 8 references to $FROM/auth. This is configuration, not traffic"))
	assert.NotContains(t, table.Stdout+table.Stderr+result.Stdout+result.Stderr, "hunter2")

	report, _ = w.consumers(c.Access, "--skip-secrets")
	assert.Len(t, report.Consumers, 7)
}

func TestConsumersPassesOnlyIfItSawEverything(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	report, result := w.consumers(c.Access)
	assert.Empty(t, report.Consumers)
	assert.Zero(t, result.ExitCode)

	report, result = w.consumers(w.user("reader", anything("get, list"), w.from))
	assert.Empty(t, report.Consumers)
	assert.Contains(t, report.Unseen, view.Gap{Action: "list configmaps outside " + w.from, Reason: "forbidden"})
	assert.Equal(t, 1, result.ExitCode)
}

func TestConsumersOfAServiceThatDoesNotExist(t *testing.T) {
	t.Parallel()
	result := c.Handover(t.Context(), "", "consumers", "typo", "--from", "default")
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stderr, `reading Service default/typo: services "typo" not found`)
}
