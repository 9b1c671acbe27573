package exceptions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

func TestGrantAndListAgreeWithTheWebhooksSettings(t *testing.T) {
	t.Parallel()
	name := c.Namespace(t, "listed")
	tooLong := granter.Handover(t.Context(), "", "exception", "grant", name, "--for", "3d", "--reason", "OPS-1")
	assert.Equal(t, 1, tooLong.ExitCode)
	assert.Contains(t, tooLong.Stderr, "is more than 48h away")

	// Under the default settings, this would be listed as invalid.
	var granted exception.Held
	out := handover(t, granter, "exception", "grant", name, "--for", "1d12h", "--reason", "a\x1b[2J", "--host", "B.example.com., *.example.com", "-o", "json")
	require.NoError(t, json.Unmarshal([]byte(out), &granted))
	assert.Equal(t, []string{"*.example.com", "b.example.com"}, granted.Hosts)
	assert.WithinDuration(t, time.Now().Add(36*time.Hour), granted.Expires, cluster.Patience)
	for _, user := range []*cluster.Access{granter, auditor} {
		var listed struct{ Exceptions []exception.Held }
		require.NoError(t, json.Unmarshal([]byte(handover(t, user, "exception", "list", "-o", "json")), &listed))
		assert.Contains(t, listed.Exceptions, granted)
	}
	assert.Regexp(t, name+` +active \(35h left\) +\S+ +\*.example.com,b.example.com +\(any\) +a\\x1b\[2J\n`, handover(t, auditor, "exception", "list"))
	awaitSettled(t, name, 1)
	audited := slices.DeleteFunc(runAudit(t).Exceptions, func(e audit.Exception) bool { return e.Namespace != name })
	require.Len(t, audited, 1)
	assert.Equal(t, []any{granted, "granter"}, []any{audited[0].Held, audited[0].GrantedBy})

	narrower := granter.Handover(t.Context(), "", "exception", "grant", name, "--for", "1h", "--reason", "OPS-2")
	assert.Contains(t, narrower.Stderr, "Note: this replaces an exception that covered more")
	assert.NotContains(t, namespaceNamed(t, name).Annotations, policy.AnnotationHosts)
	assert.Equal(t, 2, auditor.Handover(t.Context(), "", "exception", "revoke", name).ExitCode)
	handover(t, granter, "exception", "revoke", name)
	assert.Equal(t, "Namespace "+name+" has no exception.\n", handover(t, granter, "exception", "revoke", name))
}

func TestAnApproverAppliesWhatADryRunPrints(t *testing.T) {
	t.Parallel()
	name := c.Namespace(t, "approved")
	c.Apply(t, name, fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {team: a}}}", name))
	reason := "yes: 'no'\n---\n\x1b#"
	manifest := handover(t, c.As(t, "nobody"), "exception", "grant", name, "--for", "1h", "--reason", reason, "--peer", "default", "--dry-run")
	assert.Empty(t, records(t, name))

	_, command, _ := strings.Cut(strings.Split(manifest, "\n")[1], "kubectl ")
	file := filepath.Join(t.TempDir(), "grant.yaml")
	require.NoError(t, os.WriteFile(file, []byte(manifest), 0o600))
	require.NoError(t, granter.Kubectl(t.Context(), "", append(strings.Fields(strings.TrimSuffix(command, "FILE")), file)...).Err)
	namespace := namespaceNamed(t, name)
	terms, active := exception.Active(namespace, time.Now())
	assert.True(t, active)
	assert.Equal(t, exception.Terms{Expires: terms.Expires, Reason: reason, Peers: []string{"default"}}, terms)
	assert.Equal(t, "a", namespace.Labels["team"])
}

func TestPruneSparesAnExceptionRenewedMeanwhile(t *testing.T) {
	t.Parallel()
	name := c.Namespace(t, "renewed")
	grant(t, name, time.Hour)
	seenEarlier := exception.Held{Namespace: name, Exception: policy.Exception{Status: policy.ExceptionExpired, Expires: time.Now().Add(-time.Hour)}}
	pruned, err := exception.Prune(t.Context(), granter.Client, []exception.Held{seenEarlier, {Namespace: "gone"}}, time.Now())
	require.NoError(t, err)
	assert.Empty(t, pruned)
	assert.Contains(t, namespaceNamed(t, name).Labels, policy.LabelException)
}

func TestAuditWorksBeforeTheWebhookIsInstalled(t *testing.T) {
	t.Parallel()
	report := parseReport(t, auditBefore)
	assert.Equal(t, "Note: the webhook is not installed, so the default settings apply.\n", auditBefore.Stderr)
	assert.Equal(t, []string{"violation duplicate-ingress"}, findingsOn(report, "Ingress/old/web"))
	assert.Equal(t, []string{"notice not-audited"}, findingsOn(report, "ExceptionRecord"))
	assert.Equal(t, []string{"notice not-audited"}, findingsOn(report, "Move"))
	assert.Len(t, report.Findings, 3)
}

func TestAuditFindsMovesAndWorkloadsOnEveryPage(t *testing.T) {
	t.Parallel()
	name := c.Namespace(t, "moving")
	for i := range 500 {
		filler := metav1.ObjectMeta{Namespace: name, Name: fmt.Sprint("a-", i)}
		require.NoError(t, c.Client.Create(t.Context(), &corev1.Service{ObjectMeta: filler, Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}))
	}
	c.Apply(t, name, "---\n{apiVersion: v1, kind: Service, metadata: {name: z}, spec: {type: ExternalName, externalName: gone.old.svc.cluster.local}}")
	require.NoError(t, c.Kubectl(t.Context(), "", "create", "deployment", "legacy", "--image=app", "--replicas=0", "-n", "default").Err)
	c.Apply(t, "", fmt.Sprintf("---\n{apiVersion: policy.example.com/v1alpha1, kind: Move, metadata: {name: %s.z.1, labels: {policy.example.com/move-from: %[1]s}}, "+
		"spec: {name: z, attempt: 1, selection: {names: [z]}, from: %[1]s, to: old, phase: rolling-back, state: {services: [{name: z}]}}}", name))

	report := runAudit(t)
	assert.Equal(t, []string{"warning externalname-target", "warning move-unfinished"}, findingsOn(report, "Service/"+name+"/z"))
	assert.Equal(t, []string{"warning default-namespace"}, findingsOn(report, "Deployment/default/legacy"))

	// A dump, as kubectl prints it, gives the same findings.
	dump := c.Kubectl(t.Context(), "", "get", "namespaces,ingresses,services,exceptionrecords,moves,deployments", "-A", "-o", "yaml", "--show-managed-fields")
	require.NoError(t, dump.Err)
	fromDump := parseReport(t, c.Handover(t.Context(), dump.Stdout, "audit", "-f", "-", "-o", "json"))
	for _, object := range []string{"Service/" + name + "/z", "Deployment/default/legacy", "Ingress/old/web"} {
		assert.Equal(t, findingsOn(report, object), findingsOn(fromDump, object))
	}
}

func TestAPartialAuditSaysWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	c.Apply(t, "default", `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: partial}, rules: [{apiGroups: ["", networking.k8s.io], resources: [namespaces, services, ingresses], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: partial}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: partial}, subjects: [{kind: User, name: partial}]}`)
	user := c.As(t, "partial")
	cluster.Eventually(t, "the binding works", func(ctx context.Context) error {
		return user.Client.List(ctx, &corev1.NamespaceList{}, client.Limit(1))
	})
	result := user.Handover(t.Context(), "", "audit", "-o", "json")
	assert.Equal(t, "Note: you may not read the webhook's settings, so the defaults apply.\n", result.Stderr)
	assert.True(t, slices.ContainsFunc(parseReport(t, result).Findings, func(f audit.Finding) bool {
		return f.Type == "not-audited" && f.Object == "ExceptionRecord" && f.Severity == audit.Warning
	}))
	assert.Equal(t, 2, c.As(t, "nobody").Handover(t.Context(), "", "audit").ExitCode)
}
