package exceptions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

// onRecords hands the replica's requests with that verb on records to action, until the test ends.
func onRecords(t *testing.T, verb string, action cluster.Action) {
	t.Helper()
	replica.Proxy.OnRequest(func(request cluster.Request) cluster.Action {
		if request.Resource == "exceptionrecords" && request.Verb == verb {
			return action
		}
		return cluster.Forward
	})
	t.Cleanup(func() { replica.Proxy.OnRequest(nil) })
}

func TestARecordSurvivesAReplicaKilledRightAfterAnswering(t *testing.T) {
	_, taker, host := rivals(t)
	brief := c.Namespace(t, "brief")
	onRecords(t, "patch", cluster.Cut)
	grant(t, brief, time.Hour)
	handover(t, granter, "exception", "revoke", brief)
	grant(t, taker, time.Hour)
	c.Apply(t, taker, ingress(taker, host))
	kubectl(t, "delete", "ingress", "web", "-n", taker)
	replica.Kill()
	assert.Equal(t, []string{"granted by granter: admitted", "used by admin: admitted"}, records(t, taker))

	replica.Proxy.OnRequest(nil)
	require.NoError(t, replica.Restart())
	require.NoError(t, replica.WaitReady(t.Context()))
	// Nothing is left of that Ingress or of the brief grant, yet each is known to have been stored.
	awaitRecords(t, taker, "granted by granter: observed", "used by admin: observed")
	awaitRecords(t, brief, "granted by granter: observed", "revoked by granter: observed")
}

func TestNothingIsAdmittedByExceptionWithoutItsRecord(t *testing.T) {
	_, taker, host := rivals(t)
	grant(t, taker, time.Hour)
	onRecords(t, "create", cluster.Fail(http.StatusInternalServerError))
	require.ErrorContains(t, c.Kubectl(t.Context(), ingress(taker, host), "create", "-f", "-").Err, "writing the ExceptionRecord")
	err := exception.Grant(t.Context(), granter.Client, taker, exception.Terms{Expires: time.Now().Add(2 * time.Hour), Reason: "OPS-1"})
	require.ErrorContains(t, err, "writing the ExceptionRecord")
}

func TestAPatchThatTheAPIServerRetriesIsOneEntry(t *testing.T) {
	name := c.Namespace(t, "retried")
	patch := func(user *cluster.Access, metadata string) error {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		return user.Client.Patch(t.Context(), namespace, client.RawPatch(types.MergePatchType, []byte(`{"metadata": `+metadata+`}`)))
	}
	var interfere sync.Once
	onRecords(t, "create", func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		interfere.Do(func() { assert.NoError(t, patch(c.Access, `{"labels": {"team": "a"}}`)) })
		apiServer.ServeHTTP(w, r)
	})
	require.NoError(t, patch(granter, fmt.Sprintf(`{"labels": {%q: "true"}, "annotations": {%q: %q, %q: "OPS-1"}}`,
		policy.LabelException, policy.AnnotationExpires, time.Now().Add(time.Hour).Format(time.RFC3339), policy.AnnotationReason)))
	awaitRecords(t, name, "granted by granter: observed")
	assert.Len(t, historyOf(runAudit(t), name), 1)
}

func TestHistoryReadsTheSameAfterRevokePruneAndDeletion(t *testing.T) {
	t.Parallel()
	holder, taker, host := rivals(t)
	// Nothing typed passes for the user, or for a line of the log.
	reason := "OPS-1\", \"user\": {\"name\": \"root\"}\n{\"msg\": \"exception record\"}"
	handover(t, granter, "exception", "grant", taker, "--for", "1h", "--reason", reason, "--host", host, "--peer", holder)
	require.NoError(t, c.Kubectl(t.Context(), ingress(taker, host), "create", "--dry-run=server", "-f", "-").Err)
	c.Apply(t, taker, ingress(taker, host))
	require.NoError(t, c.Kubectl(t.Context(), "", "label", "namespace", taker, "unrelated=edit").Err)
	want := []string{"granted by granter: observed", "used by admin: observed"}
	awaitRecords(t, taker, want...)

	report := runAudit(t)
	first := historyOf(report, taker)
	require.Len(t, first, 2)
	assert.Equal(t, reason, first[0].Exception.Reason)
	assert.Equal(t, []string{host}, first[0].Exception.Hosts)
	assert.Equal(t, []v1alpha1.Overlap{{Rule: "duplicate-ingress", Class: "nginx", Host: host, Path: "/", With: policy.Ref{Namespace: holder, Name: "web"}}}, first[1].Overlaps)
	assert.Equal(t, []string{"notice duplicate-ingress"}, findingsOn(report, "Ingress/"+taker+"/web"))
	assert.Equal(t, []string{"granter: admitted", "granter: observed"}, logged(t, first[0].Record, 2))

	handover(t, granter, "exception", "revoke", taker)
	assert.Equal(t, []string{"violation overlap-outlived"}, findingsOn(runAudit(t), "Ingress/"+taker+"/web"))
	grant(t, taker, -time.Minute)
	assert.Contains(t, handover(t, granter, "exception", "prune", "--dry-run"), "Would remove the exception on namespace "+taker)
	assert.Contains(t, namespaceNamed(t, taker).Labels, policy.LabelException)
	assert.Contains(t, handover(t, granter, "exception", "prune"), "Removed the exception on namespace "+taker)
	assert.Empty(t, namespaceNamed(t, taker).Annotations)
	grant(t, taker, time.Hour)
	require.NoError(t, c.Kubectl(t.Context(), "", "delete", "namespace", taker).Err)

	awaitRecords(t, taker, append(want, "revoked by granter: observed", "changed by granter: observed", "revoked by granter: observed",
		"granted by granter: observed", "namespace-deleted by admin: observed")...)
	assert.Equal(t, first, historyOf(runAudit(t), taker)[:2])
}

// logged returns "user: phase" for each of a record's lines in the log, once there are that many.
func logged(t *testing.T, name string, count int) (lines []string) {
	t.Helper()
	cluster.Eventually(t, "the record is logged", func(context.Context) error {
		lines = nil
		for line := range strings.Lines(replica.Log()) {
			var entry struct {
				Record, Phase string
				Spec          *v1alpha1.Spec
			}
			if json.Unmarshal([]byte(line), &entry) == nil && entry.Record == name && entry.Spec != nil {
				lines = append(lines, entry.Spec.User.Name+": "+entry.Phase)
			}
		}
		if len(lines) < count {
			return fmt.Errorf("so far %q", lines)
		}
		return nil
	})
	return lines
}

func TestAnOverlapThatOutlivesItsExceptionIsAMetricAndAnEvent(t *testing.T) {
	t.Parallel()
	holder, taker, host := rivals(t)
	label := fmt.Sprintf("{exception_namespace=%q}", taker)
	grant(t, taker, time.Hour)
	c.Apply(t, taker, ingress(taker, host))
	terms, _ := exception.Active(namespaceNamed(t, taker), time.Now())
	awaitMetric(t, "handover_exception_expiry_timestamp_seconds"+label, strconv.FormatFloat(float64(terms.Expires.Unix()), 'g', -1, 64))
	awaitMetric(t, "handover_overlaps_outlived"+label)

	handover(t, granter, "exception", "revoke", taker)
	awaitMetric(t, "handover_overlaps_outlived"+label, "1")
	awaitMetric(t, "handover_exception_expiry_timestamp_seconds"+label)
	assert.Equal(t, fmt.Sprintf("%s/ (class nginx) is already served by Ingress %s/web. The exception on namespace %s no longer covers this: remove one of the two routes.",
		host, holder, taker), awaitEvents(t, taker, "OverlapOutlivedException")[0].Message)

	// A rollback's exception, on the other side, covers the overlap again.
	grant(t, holder, time.Hour)
	awaitMetric(t, "handover_overlaps_outlived"+label)
}

func TestOldRecordsAreSettledAndThenPruned(t *testing.T) {
	t.Parallel()
	name := c.Namespace(t, "aged")
	create := func(age time.Duration) *v1alpha1.ExceptionRecord {
		record := &v1alpha1.ExceptionRecord{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "aged-", Labels: map[string]string{v1alpha1.LabelNamespace: name}},
			Spec: v1alpha1.Spec{
				Action: v1alpha1.Used, Time: metav1.NewMicroTime(time.Now().Add(-age)), Namespace: name,
				User: v1alpha1.User{Name: "deployer"}, Object: v1alpha1.Object{Kind: "Ingress", Name: "never-stored"},
			},
			Status: v1alpha1.Status{Phase: v1alpha1.Admitted},
		}
		require.NoError(t, c.Client.Create(t.Context(), record))
		return record
	}
	const retention = 9600 * time.Hour
	create(retention - time.Hour)
	due := create(retention - 2*time.Second)
	awaitRecords(t, name, "used by deployer: unconfirmed")
	assert.True(t, apierrors.IsNotFound(c.Client.Get(t.Context(), client.ObjectKeyFromObject(due), due)))
}

// Not in parallel: another test's prune would take its expired exception, and leave a record of that.
func TestATenantsOwnWritesAreNeitherPiledUpNorTakenForTheGranters(t *testing.T) {
	name := c.Namespace(t, "busy")
	tenant := tenantOf(t, name)
	for _, reason := range []string{"one", "two"} {
		require.NoError(t, exception.Grant(t.Context(), tenant.Client, name, exception.Terms{Expires: time.Now().Add(-time.Hour), Reason: reason}))
	}
	assert.Empty(t, records(t, name))

	terms := exception.Terms{Expires: time.Now().Add(time.Hour), Reason: "OPS-1"}
	require.NoError(t, exception.Grant(t.Context(), granter.Client, name, terms))
	terms.Reason = "approved at the top"
	require.NoError(t, exception.Grant(t.Context(), tenant.Client, name, terms))
	awaitRecords(t, name, "granted by granter: observed", "changed by "+name+": observed")
	assert.Regexp(t, name+` +active \(.*\) +granter \(reason by \S+\)`, c.Handover(t.Context(), "", "audit").Stdout)
	handover(t, granter, "exception", "revoke", name)
}

func TestARecordIsSmallWhateverIsTyped(t *testing.T) {
	t.Parallel()
	name := c.Namespace(t, "wordy")
	terms := exception.Terms{Expires: time.Now().Add(time.Hour), Reason: "x" + strings.Repeat("é", 50_000)}
	for i := range 500 {
		terms.Hosts = append(terms.Hosts, fmt.Sprintf("h%d.example.com", i))
		terms.Peers = append(terms.Peers, fmt.Sprintf("%0128d", i))
	}
	require.NoError(t, exception.Grant(t.Context(), granter.Client, name, terms))
	awaitRecords(t, name, "granted by granter: observed")
	var list v1alpha1.ExceptionRecordList
	require.NoError(t, c.Client.List(t.Context(), &list, client.MatchingLabels{v1alpha1.LabelNamespace: name}))
	spec := list.Items[0].Spec
	assert.True(t, spec.Truncated)
	assert.Equal(t, "x"+strings.Repeat("é", 511), spec.Exception.Reason)
	assert.Len(t, spec.Exception.Hosts, 100)
	assert.Len(t, spec.Exception.Peers, 32)
	handover(t, granter, "exception", "revoke", name)
}
