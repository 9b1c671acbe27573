package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/mortal"
)

// podsOf is a workload of any kind but a CronJob.
func podsOf(kind, name, spec, container string) string {
	return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: %s, metadata: {name: %s, labels: {tier: back}}, spec: {%s selector: {matchLabels: {app: %[2]s}}, "+
		"template: {metadata: {labels: {app: %[2]s}}, spec: {tolerations: [{operator: Exists}], containers: [{%[4]s name: main, image: example.com/%[2]s:1}]}}}}\n", kind, name, spec, container)
}

func serviceOf(name, app, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {%s selector: {app: %s}, ports: [{name: http, port: 80}]}}\n", name, spec, app)
}

// Its pods have the labels of auth's, as in many charts. It is never due.
const cronJob = `---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: "0 0 29 2 *", jobTemplate: {spec: {template: {
  metadata: {labels: {app: auth}}, spec: {restartPolicy: Never, containers: [{name: main, image: example.com/report:1}]}}}}}}
`

var singletons = podsOf("Deployment", "leader", "strategy: {type: Recreate},", "") + cronJob

// applicationScene has every kind of workload. auth and cart call each other by bare name, and share an Ingress.
func applicationScene(tb testing.TB) *scene {
	s := emptyScene(tb, c)
	s.start("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {cart: 'http://cart'}}\n" +
		podsOf("Deployment", "auth", "", "envFrom: [{configMapRef: {name: settings}}],") + serviceOf("auth", "auth", "") + serviceOf("auth-metrics", "auth", "") +
		podsOf("StatefulSet", "cart", "replicas: 2,", "env: [{name: AUTH, value: 'http://auth'}],") + serviceOf("cart", "cart", "") +
		podsOf("Deployment", "mailer", "replicas: 2,", "") + podsOf("DaemonSet", "agent", "", "") + singletons +
		ingressOf("site", s.host, "/login=auth", "/cart=cart"))
	s.eventuallyRuns(s.from, wholeApplication)
	return s
}

var wholeApplication = map[string]int{"auth": 1, "cart": 2, "mailer": 2, "agent": 1, "leader": 1, "CronJob report": 1}

// running counts a namespace's pods by their label app, and the CronJobs that are not suspended.
func (s *scene) running(namespace string) map[string]int {
	var pods corev1.PodList
	var jobs batchv1.CronJobList
	require.NoError(s, s.Client.List(s.Context(), &pods, client.InNamespace(namespace)))
	require.NoError(s, s.Client.List(s.Context(), &jobs, client.InNamespace(namespace)))
	counts := map[string]int{}
	for _, pod := range pods.Items {
		counts[pod.Labels["app"]]++
	}
	for _, job := range jobs.Items {
		if !*job.Spec.Suspend {
			counts["CronJob "+job.Name]++
		}
	}
	return counts
}

func (s *scene) eventuallyRuns(namespace string, wanted map[string]int) {
	s.Helper()
	cluster.Eventually(s, fmt.Sprintf("%s runs %v", namespace, wanted), func(context.Context) error {
		if found := s.running(namespace); !maps.Equal(found, wanted) {
			return fmt.Errorf("it runs %v", found)
		}
		return nil
	})
}

func (s *scene) assertApplicationIn(namespace, idle string) {
	s.Helper()
	for _, name := range []string{"auth", "auth-metrics", "cart"} {
		s.assertReaches(serviceName(name, s.from), namespace)
		s.assertReaches(serviceName(name, s.to), namespace)
	}
	s.eventuallyRuns(namespace, wholeApplication)
	s.eventuallyRuns(idle, map[string]int{})
	assert.Len(s, s.ingress(namespace, "site").Spec.Rules[0].HTTP.Paths, 2, "the Ingress moves whole")
	assert.Nil(s, s.ingress(idle, "site"))
	s.assertNoException()
}

func TestAnApplicationMovesAndRollsBackAsOne(t *testing.T) {
	oneWay(t, "alias", func(t *testing.T, way string) {
		s := applicationScene(t)
		const lastRun = "2024-02-29T00:00:00Z"
		patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"lastScheduleTime":"`+lastRun+`"}}`))
		require.NoError(t, s.Client.Status().Patch(t.Context(), get[batchv1.CronJob](s, s.from, "report"), patch))

		s.expectOf("--all", 0, "move", "--forward", way)
		s.assertApplicationIn(s.to, s.from)
		assert.Equal(t, lastRun, get[batchv1.CronJob](s, s.to, "report").Status.LastScheduleTime.UTC().Format(time.RFC3339))
		assert.Contains(t, s.expectOf("cart", 0, "status").stdout, "handover rollback --all --from "+s.from)
		assert.Contains(t, s.expectOf("cart", 1, "rollback").stderr, "moved with others, and they stay together. Run: handover rollback --all")
		assert.Contains(t, s.expectOf("deploy/mailer", 1, "plan").stdout, "is part of another move, which is moved")

		assert.NotContains(t, s.expectOf("--all", 0, "rollback").stderr, "Warning: move-order")
		s.assertApplicationIn(s.from, s.to)
		s.expectOf("--all", 0, "move", "--forward", way)
		s.assertApplicationIn(s.to, s.from)
	})
}

func TestAnApplicationKilledAfterEachWriteRunsNoSingletonTwice(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start(workloadOf("auth", "example.com/auth:1") + workloadOf("cart", "example.com/cart:1") + singletons + ingressOf("auth", s.host, "/=auth"))
	s.eventuallyReaches(serviceName("cart", s.from), s.from)
	settings := migrate.Settings{Selection: journal.Selection{All: true}, From: s.from, To: s.to}
	settings.Timeout = model.Duration(cluster.Patience)
	cli := mortal.New(t, c, settings)
	died := func(write string) {
		old, fresh := s.running(s.from), s.running(s.to)
		for _, singleton := range []string{"leader", "CronJob report"} {
			require.Zero(t, min(old[singleton], fresh[singleton]), "%s runs twice after %s", singleton, write)
		}
		for _, name := range []string{"auth", "cart"} {
			answers, err := s.routingBy(s.Client).answers(t.Context(), serviceName(name, s.from))
			require.NoError(t, err)
			require.True(t, answers, "%s after %s", name, write)
		}
	}
	whole := map[string]int{"auth": 1, "cart": 1, "leader": 1, "CronJob report": 1}
	cli.DieAfterEachWrite(mortal.Move, journal.Moved, died)
	s.eventuallyRuns(s.to, whole)
	cli.DieAfterEachWrite(mortal.RollBack, journal.RolledBack, died)
	s.eventuallyRuns(s.from, whole)
	s.eventuallyRuns(s.to, map[string]int{})
}

func TestACronJobStartsOnlyOnceItsLastJobHasEnded(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.create(s.from, cronJob+"---\n{apiVersion: batch/v1, kind: Job, metadata: {name: report-29000000}, spec: {template: {metadata: {labels: {app: run}}, "+
		"spec: {restartPolicy: Never, containers: [{name: main, image: example.com/report:1}]}}}}")
	s.eventuallyRuns(s.from, map[string]int{"run": 1, "CronJob report": 1})

	assert.Contains(t, s.expectOf("cj/report", 1, "move", "--timeout=2s").stderr, "1 pod of CronJob "+s.from+"/report to end")
	assert.Empty(t, s.running(s.to))
	require.NoError(t, s.Client.Delete(t.Context(), get[batchv1.Job](s, s.from, "report-29000000"), client.PropagationPolicy("Background")))
	s.expectOf("cronjob/report", 0, "move")
	assert.Equal(t, map[string]int{"CronJob report": 1}, s.running(s.to))

	s.expectOf("cronjobs.batch/report", 0, "rollback")
	assert.Equal(t, map[string]int{"CronJob report": 1}, s.running(s.from))
	assert.Nil(t, get[batchv1.CronJob](s, s.to, "report"))
}

func TestMovingAllAgainNamesWhatHasComeSince(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.create(s.from, cronJob)
	s.expectOf("--all", 0, "move")
	s.create(s.from, strings.Replace(cronJob, "name: report", "name: late", 1))
	assert.Contains(t, s.expectOf("--all", 0, "move").stderr, "Move them by name: cronjob/late")
}

func TestAPurgeLeavesTheForwardersAndAWayToRemoveThem(t *testing.T) {
	t.Parallel()
	s := applicationScene(t)
	s.create(s.from, "{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated}}")
	s.expectOf("--all", 0, "move")
	s.expectOf("--all", 0, "cleanup", "--purge")

	left := s.Kubectl(t.Context(), "", "get", "-n", s.from, "-o", "name", "configmaps,services,deployments,statefulsets,daemonsets,cronjobs,ingresses")
	assert.Equal(t, "configmap/kube-root-ca.crt configmap/unrelated service/auth service/auth-metrics service/cart", strings.Join(strings.Fields(left.Stdout), " "))
	s.assertReaches(s.nameIn(s.from), s.to)

	s.expectOf("cart", 0, "cleanup", "--remove-alias")
	assert.Nil(t, s.service(s.from, "cart"))
	s.expectOf("--all", 0, "cleanup", "--to-alias")
	assert.Equal(t, corev1.ServiceTypeExternalName, s.service(s.from, "auth").Spec.Type)
	s.assertReaches(s.address, s.to)
	assert.Contains(t, s.expectOf("--all", 0, "status").stdout, "by alias: moved", "the record outlives a purge")
}

func TestAnApplicationMovesByCommits(t *testing.T) {
	t.Parallel()
	s, dir := applicationScene(t), t.TempDir()
	file := filepath.Join(t.TempDir(), "move.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "{version: 1, all: true, from: %s, to: %s}", s.from, s.to), 0o600))
	s.expectOf("-f "+file, 0, "plan", "--export", dir)
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	for _, folder := range folders {
		s.TakeStep(t, folder)
	}
	s.assertReaches(serviceName("cart", s.from), s.to)
	s.eventuallyRuns(s.to, wholeApplication)
	s.eventuallyRuns(s.from, map[string]int{})
}

func TestAPlanOfASetIsShortAndSaysTheVerdictFirst(t *testing.T) {
	t.Parallel()
	s := applicationScene(t)
	plan := func(code int, selection ...string) string {
		got := s.run("", slices.Concat([]string{"plan", "--from", s.from, "--to", s.to}, selection)...)
		require.Equal(t, code, got.code, got)
		return got.stdout + got.stderr
	}
	short := plan(0, "--all")
	assert.Regexp(t, `^The move can go ahead\..*\nMove 3 Services and 4 workers of `, short)
	assert.Regexp(t, `Deployment/auth +1 +auth,auth-metrics +Ingress/site +copied, then stopped here`, short)
	assert.Regexp(t, `CronJob/report +0 +- +- +stopped here, then started there`, short)
	assert.NotContains(t, short, "WARNING consumers", "the set names only itself")
	assert.NotContains(t, short, "Forwarding:", "a bridge is the default")
	assert.Less(t, strings.Count(short, "\n"), 25, short)

	blocked := plan(1, "deployment/auth")
	assert.Regexp(t, `^The move is blocked\.[^$]*BLOCKER sibling:Service/`+s.from+`/cart[^$]*WORKLOAD`, blocked)

	var chosen struct {
		Set struct {
			Services []string
			Workers  []struct{ Name string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(plan(0, "-l", "tier=back", "-o", "json")), &chosen))
	assert.Equal(t, "{[auth auth-metrics cart] [{agent} {leader} {mailer}]}", fmt.Sprint(chosen.Set))

	assert.Contains(t, plan(2, "-l", "tier=none"), "the selection has no Service or workload that could move")
	assert.Contains(t, plan(2, "auth", "deploy/nobody"), "Deployment "+s.from+"/nobody does not exist")
	assert.Contains(t, plan(2, "auth", "--all"), "choose what moves in one way")
	assert.Contains(t, plan(2, "--release", "none"), "has no deployed Helm release none")
}

func TestALoadBalancerGetsACounterpartAndIsHeldForDNS(t *testing.T) {
	t.Parallel()
	const oldIP, newIP = "127.0.0.3", "127.0.0.2" // The webhook's configuration names 127.0.0.1, and would be a consumer.
	s := emptyScene(t, c)
	s.start(podsOf("Deployment", "auth", "", "") + serviceOf("auth", "auth", "type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24],"))
	s.patch(s.service(s.from, "auth"), `{"metadata":{"annotations":{"external-dns.kubernetes.io/hostname":"`+s.host+`","metallb.io/loadBalancerIPs":"`+oldIP+`"}}}`)
	publish := func(namespace, ip string) {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"loadBalancer":{"ingress":[{"ip":"`+ip+`"}]}}}`))
		require.NoError(t, s.Client.Status().Patch(t.Context(), s.service(namespace, "auth"), patch))
	}
	publish(s.from, oldIP)
	z := startZone(t, s.host, oldIP)

	s.create(s.to, podsOf("Deployment", "auth", "", "")) // So that the short timeout meets no pod that is starting.
	cluster.Eventually(t, "the move waits for the address", func(context.Context) error {
		if got := s.expectOf("service/auth", 1, "move", "--timeout=3s"); !strings.Contains(got.stderr, "to get its load balancer's address") {
			return errors.New(got.stderr)
		}
		return nil
	})
	copied := s.service(s.to, "auth")
	assert.Equal(t, []string{"192.0.2.0/24"}, copied.Spec.LoadBalancerSourceRanges)
	assert.NotContains(t, copied.Annotations, "metallb.io/loadBalancerIPs")
	publish(s.to, newIP)
	s.expectOf("service/auth", 0, "move")

	cleanup := []string{"--remove-alias", "--dns-server", z.address}
	held := s.run("", slices.Concat(s.args("cleanup", "service/auth", "--timeout=1s"), cleanup)...)
	assert.Contains(t, held.stderr, "DNS to give "+newIP)
	require.NotNil(t, s.service(s.from, "auth"))
	z.point(newIP)
	s.expectOf("service/auth", 0, "cleanup", cleanup...)
	assert.Nil(t, s.service(s.from, "auth"))
}
