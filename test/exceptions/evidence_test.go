package exceptions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
	gw "example.com/handover/test/gatewaytest"
)

// auditOf returns the auditor's report on one namespace, which must name no invented user.
func auditOf(t *testing.T, namespace string) (report audit.Report) {
	t.Helper()
	result := auditor.Handover(t.Context(), "", "audit", "-n", namespace, "-o", "json")
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report), result.Stderr)
	assert.NotContains(t, result.Stdout, invented)
	return report
}

func authors(report audit.Report) (lines []string) {
	for _, entry := range report.History {
		lines = append(lines, string(entry.Action)+" by "+entry.By())
	}
	return lines
}

// awaitSettled waits for that many records that count. Only a creation that never happens takes longer to settle.
func awaitSettled(t *testing.T, namespace string, want int) {
	t.Helper()
	cluster.Eventually(t, "the records are settled", func(ctx context.Context) error {
		var list v1alpha1.ExceptionRecordList
		if err := c.Client.List(ctx, &list, client.MatchingLabels{v1alpha1.LabelNamespace: namespace}); err != nil {
			return err
		}
		counting := 0
		for _, record := range list.Items {
			if record.Status.Phase == v1alpha1.Admitted && record.Spec.Object.BaseResourceVersion != "" {
				return fmt.Errorf("%s is not", record.Name)
			}
			if record.Counts() {
				counting++
			}
		}
		if counting < want {
			return fmt.Errorf("they are %q", records(t, namespace))
		}
		return nil
	})
}

func manifestOf(t *testing.T, object any) string {
	t.Helper()
	encoded, err := json.Marshal(object)
	require.NoError(t, err)
	return string(encoded)
}

func TestInventedReviewsNeverChangeWhomAuditNames(t *testing.T) {
	holder := c.Namespace(t, "holder")
	taker, host, other := holder+"-taker", holder+".example.com", holder+".example.org"
	gateway := holder + "/edge"
	c.Apply(t, holder, manifestOf(t, gw.Gateway(gateway, "edge", "web HTTP 80")))
	for name, path := range map[string]string{"/web": "/", "/cart": "/cart"} {
		c.Apply(t, holder, manifestOf(t, gw.Ingress(holder+name, "nginx", host, path)))
	}
	c.Apply(t, holder, manifestOf(t, gw.HTTP(holder+"/web", gateway, other, "/", "/cart")))
	in := startInventor(t, taker)

	var want []string
	// write has a dry run give the inventor its review beforehand. Each write's is copied meanwhile, and replayed afterwards.
	write := func(user *cluster.Access, stdin, command string, entry ...string) {
		t.Helper()
		require.NoError(t, user.Kubectl(t.Context(), stdin, strings.Fields(command+" --dry-run=server")...).Err)
		before := in.recorded.Load()
		require.NoError(t, user.Kubectl(t.Context(), stdin, strings.Fields(command)...).Err)
		require.Greater(t, in.recorded.Load(), before, "an invented review got as far as a record: %s", command)
		want = append(want, entry...)
		awaitSettled(t, taker, len(want))
		in.replay()
		require.Equal(t, want, authors(auditOf(t, taker)), command)
	}
	namespace := &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: taker}}
	exception.Terms{Expires: time.Now().Add(time.Hour), Reason: "OPS-1", Hosts: []string{host}}.WriteTo(namespace)
	annotate, label := "annotate --overwrite namespace "+taker+" ", "label namespace "+taker+" "+policy.LabelException
	write(c.Access, manifestOf(t, namespace), "create -f -", "granted by admin")
	write(granter, "", annotate+policy.AnnotationHosts+"="+host+","+other, "granted by granter")
	tenant := tenantOf(t, taker)
	byTenant := " by " + taker
	write(tenant, "", annotate+policy.AnnotationReason+"=OPS-2", "changed"+byTenant)
	assert.Equal(t, fmt.Sprintf("admin, granter (added hosts %s) (reason by %s)", other, taker), auditOf(t, taker).Exceptions[0].Attribution())

	write(tenant, manifestOf(t, gw.Ingress(taker+"/web", "nginx", host, "/")), "apply -f -", "used"+byTenant)
	write(c.Access, manifestOf(t, gw.Ingress(taker+"/web", "nginx", host, "/cart")), "apply --server-side --force-conflicts -f -", "used by admin")
	write(tenant, manifestOf(t, gw.ListenerSet(taker+"/web", gateway, "own HTTP 80 "+other)), "create -f -", "used"+byTenant)
	route := gw.HTTP(taker+"/web", gateway, other, "/")
	write(tenant, manifestOf(t, route), "apply --server-side -f -", "used"+byTenant)
	route = gw.HTTP(taker+"/web", gateway, other, "/", "/cart")
	route.APIVersion += "beta1"
	write(tenant, manifestOf(t, route), "replace -f -", "used"+byTenant)

	shared := auditOf(t, holder)
	assert.Equal(t, want[3:], authors(shared), "the holder sees each use of its routes")
	assert.Equal(t, []string{"admin", "granter"}, shared.History[0].GrantedBy)
	assert.Equal(t, 1, shared.SelfGranted())
	assert.True(t, shared.History[1].SelfGranted)
	assert.Equal(t, "ListenerSet/"+taker+"/web", shared.History[2].Object)
	assert.Equal(t, []string{"admin", "granter"}, shared.History[2].GrantedBy)
	assert.Equal(t, []string{"notice route-takeover"}, findingsOn(shared, shared.History[2].Object))

	write(tenant, "", annotate+policy.AnnotationExpires+"=2020-01-01T00:00:00Z", "changed"+byTenant)
	// A tenant's edit of an expired exception is not kept, and nobody else can be made its author.
	write(tenant, "", annotate+policy.AnnotationReason+"=OPS-3")
	write(granter, "", annotate+policy.AnnotationExpires+"="+time.Now().Add(time.Hour).Format(time.RFC3339), "granted by granter")
	write(granter, "", label+"-", "revoked by granter")
	write(granter, "", label+"=true", "granted by granter")
	in.copies.Store(40)
	write(c.Access, "", "delete --wait=false namespace "+taker, "namespace-deleted by admin")
}

func reviewOf(t *testing.T, operation admissionv1.Operation, old, written *corev1.Namespace) admissionv1.AdmissionRequest {
	t.Helper()
	return admissionv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind{Version: "v1", Kind: "Namespace"}, Name: old.Name, Namespace: old.Name, Operation: operation,
		OldObject: runtime.RawExtension{Raw: []byte(manifestOf(t, old))}, Object: runtime.RawExtension{Raw: []byte(manifestOf(t, written))},
	}
}

func TestAnInventedWriteThatNeverHappensLeavesNothing(t *testing.T) {
	t.Parallel()
	name, in := c.Namespace(t, "quiet"), &inventor{t: t}
	grant(t, name, time.Hour)
	awaitRecords(t, name, "granted by granter: observed")
	stored := namespaceNamed(t, name)

	// Any edit would bear out a grant that claims there was none before it.
	bare := stored.DeepCopy()
	exception.Remove(bare)
	assert.Contains(t, in.send(reviewOf(t, admissionv1.Update, bare, stored), invented).Result.Message, "oldObject is not the object that is stored")
	guessed := stored.DeepCopy()
	guessed.UID = "guessed"
	in.send(reviewOf(t, admissionv1.Delete, guessed, nil), invented)
	assert.Zero(t, in.recorded.Load())

	in.send(reviewOf(t, admissionv1.Delete, stored, nil), invented)
	in.send(reviewOf(t, admissionv1.Update, stored, bare), invented)
	require.EqualValues(t, 2, in.recorded.Load())
	assert.Equal(t, []string{"granted by granter"}, authors(auditOf(t, name)))
	kubectl(t, "label", "namespace", name, "unrelated=edit")
	awaitRecords(t, name, "granted by granter: observed")
}

func TestTwoUsersForOneWriteAreDisputedIfNeitherIsProven(t *testing.T) {
	name, in := c.Namespace(t, "disputed"), &inventor{t: t}
	grant(t, name, time.Hour)
	replica.Proxy.OnRequest(func(request cluster.Request) cluster.Action {
		if request.Resource == "exceptionrecords" && request.DryRun {
			return cluster.Fail(http.StatusServiceUnavailable)
		}
		return cluster.Forward
	})
	t.Cleanup(func() { replica.Proxy.OnRequest(nil) })
	for range 2 {
		in.send(reviewOf(t, admissionv1.Delete, namespaceNamed(t, name), nil), "someone")
	}
	kubectl(t, "delete", "namespace", name, "--wait=false")
	awaitRecords(t, name, "granted by granter: observed", "namespace-deleted by someone: disputed", "namespace-deleted by admin: disputed")
	assert.Equal(t, []string{"granted by granter", "namespace-deleted by disputed: admin or someone"}, authors(auditOf(t, name)))
}

func TestAWriteIsConfirmedAfterTheAPIServerHasForgottenItsVersions(t *testing.T) {
	name := c.Namespace(t, "forgotten")
	replica.Proxy.OnRequest(func(request cluster.Request) cluster.Action {
		if request.Verb == "watch" && slices.Contains(request.HTTP.URL.Query()["fieldSelector"], "metadata.name="+name) {
			return cluster.Fail(http.StatusGone)
		}
		return cluster.Forward
	})
	t.Cleanup(func() { replica.Proxy.OnRequest(nil) })
	kubectl(t, "annotate", "namespace", name, policy.AnnotationReason+"=OPS-1", policy.AnnotationExpires+"="+time.Now().Add(time.Hour).Format(time.RFC3339))
	kubectl(t, "label", "namespace", name, policy.LabelException+"=true")
	awaitRecords(t, name, "granted by admin: observed")
}

func TestAGrantBesideAnotherHasItsOwnGranter(t *testing.T) {
	t.Parallel()
	holder, taker, host := rivals(t)
	handover(t, granter, "exception", "grant", taker, "--for", "1h", "--reason", "OPS-1", "--host", "other.example.com")
	move := exception.Terms{Expires: time.Now().Add(2 * time.Hour), Reason: exception.MoveReason + holder + "/web", Hosts: []string{host}, Peers: []string{holder}}
	require.NoError(t, exception.Ensure(t.Context(), c.Client, taker, move, time.Now()))
	c.Apply(t, taker, ingress(taker, host))
	awaitRecords(t, taker, "granted by granter: observed", "granted by admin: observed", "used by admin: observed")

	report := auditOf(t, taker)
	var grants []string
	for _, one := range report.Exceptions {
		grants = append(grants, one.Attribution()+": "+one.Hosts[0])
	}
	assert.Equal(t, []string{"granter: other.example.com", "admin: " + host}, grants)
	assert.Equal(t, []string{"admin"}, report.History[2].GrantedBy)
	assert.Regexp(t, `used \(self-granted\) +admin +Ingress/`+taker, handover(t, auditor, "audit", "-n", holder))
}

func TestEveryFormatSaysWhoRanTheAuditAndUnderWhichSettings(t *testing.T) {
	t.Parallel()
	about := runAudit(t).About
	assert.Equal(t, audit.About{RunBy: "auditor", Retention: "9600h", RulesFrom: "the cluster's settings", Rules: policy.DefaultSettings().Rules}, about)
	for format, want := range map[string][]string{
		"text": {`Run by +auditor\n`, `kept for +400 days \(9600h\)\n`, `Rules set to enforce +duplicate-ingress`},
		"csv":  {`run-by,,auditor,`, `retention,9600h,`, `\nrule,.*,duplicate-ingress,enforce,`},
		"html": {`Run by</th><td>auditor<`, `400 days \(9600h\)`, `Rules set to enforce</th><td>duplicate-ingress`},
	} {
		output := auditor.Handover(t.Context(), "", "audit", "-o", format).Stdout
		for _, pattern := range want {
			assert.Regexp(t, pattern, output, format)
		}
	}
	before := parseReport(t, auditBefore).About
	assert.Empty(t, before.Retention)
	assert.Equal(t, "the defaults, which may not be the cluster's", before.RulesFrom)
}
