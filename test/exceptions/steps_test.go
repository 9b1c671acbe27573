package exceptions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/test/cluster"
)

// handover runs the CLI, which must succeed, and returns its output.
func handover(t *testing.T, user *cluster.Access, args ...string) string {
	t.Helper()
	result := user.Handover(t.Context(), "", args...)
	require.NoError(t, result.Err, result.Stdout)
	return result.Stdout
}

// rivals returns a namespace that holds a host, another that wants it, and the host.
func rivals(t *testing.T) (holder, taker, host string) {
	t.Helper()
	holder, taker = c.Namespace(t, "holder"), c.Namespace(t, "taker")
	host = holder + ".example.com"
	c.Apply(t, holder, ingress(holder, host))
	return holder, taker, host
}

func grant(t *testing.T, namespace string, lifetime time.Duration) {
	t.Helper()
	require.NoError(t, exception.Grant(t.Context(), granter.Client, namespace, exception.Terms{Expires: time.Now().Add(lifetime), Reason: "OPS-1"}))
}

func namespaceNamed(t *testing.T, name string) *corev1.Namespace {
	t.Helper()
	namespace, err := c.Clientset.CoreV1().Namespaces().Get(t.Context(), name, metav1.GetOptions{})
	require.NoError(t, err)
	return namespace
}

// records returns "action by user: phase" for each of a namespace's records that is meant to last, oldest first.
func records(t *testing.T, namespace string) []string {
	t.Helper()
	var list v1alpha1.ExceptionRecordList
	require.NoError(t, c.Client.List(t.Context(), &list, client.MatchingLabels{v1alpha1.LabelNamespace: namespace}))
	var lines []string
	for _, record := range list.Items {
		if !record.ShortLived() {
			lines = append(lines, fmt.Sprintf("%s by %s: %s", record.Spec.Action, record.Spec.User.Name, record.Status.Phase))
		}
	}
	return lines
}

func awaitRecords(t *testing.T, namespace string, want ...string) {
	t.Helper()
	cluster.Eventually(t, fmt.Sprintf("the records are %q", want), func(context.Context) error {
		if got := records(t, namespace); !slices.Equal(got, want) {
			return fmt.Errorf("they are %q", got)
		}
		return nil
	})
}

func awaitMetric(t *testing.T, series string, want ...string) {
	t.Helper()
	cluster.Eventually(t, fmt.Sprintf("%s is %q", series, want), func(ctx context.Context) error {
		got, err := replica.Metrics(ctx, series)
		for i := range got {
			got[i] = got[i][len(series)+1:]
		}
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("it is %q", got)
		}
		return err
	})
}

func parseReport(t *testing.T, result cluster.Result) audit.Report {
	t.Helper()
	require.Equal(t, 1, result.ExitCode, "the old duplicate is always found: %s", result.Stderr)
	var report audit.Report
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report))
	return report
}

func runAudit(t *testing.T) audit.Report {
	t.Helper()
	result := auditor.Handover(t.Context(), "", "audit", "-o", "json")
	require.Empty(t, result.Stderr)
	report := parseReport(t, result)
	// Some tests mark a Service by hand, which then has no Move.
	require.False(t, slices.ContainsFunc(report.Findings, func(f audit.Finding) bool { return f.Type == "not-audited" && !strings.HasPrefix(f.Object, "Service/") }), "%+v", report.Findings)
	return report
}

// findingsOn returns "severity type" for each finding on an object.
func findingsOn(report audit.Report, object string) []string {
	var lines []string
	for _, finding := range report.Findings {
		if finding.Object == object {
			lines = append(lines, string(finding.Severity)+" "+finding.Type)
		}
	}
	return lines
}

func historyOf(report audit.Report, namespace string) []audit.Entry {
	return slices.DeleteFunc(slices.Clone(report.History), func(entry audit.Entry) bool { return entry.Namespace != namespace })
}
