package move

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/mortal"
	"example.com/handover/test/program"
)

func TestAMovedReleaseUpgradesToWhatAFreshInstallMakes(t *testing.T) {
	eachHelm(t, func(t *testing.T, helm string) {
		for name, values := range map[string][]string{"with a claim": {withClaim}, "with a subchart and a policy": {"withCart=true", "withPolicy=true"}} {
			if !*full && (helm == helm3) != (name == "with a claim") {
				continue
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				r := newRelease(t, helm, append(values, withRights, "tag=2")...)
				given, volumes := r.must(r.from, "get", "values", "shop"), r.volumesIn(r.from)
				r.move()
				assert.Equal(t, []string{"shop deployed shop-1.0.0"}, r.listed(r.to))
				assert.Equal(t, given, r.must(r.to, "get", "values", "shop"))
				assert.Contains(t, r.namesIn(r.to), "ConfigMap/flags")

				r.must(r.to, "upgrade", "shop", "testdata/chart", "--reuse-values", "--set=debug=false")
				r.awaitRollouts()
				r.requireServedBy(r.to)
				r.assertNoHookRan()
				assert.Equal(t, volumes, r.volumesIn(r.to))
				assert.Equal(t, 1, strings.Count(r.do("status").stdout, "Refused:"), "one line says that a rollback would undo the upgrade")
				upgraded := r.contents("", r.to)

				r.do("cleanup")
				r.requireServedBy(r.to)
				forwarders := slices.DeleteFunc(r.namesIn(r.to), func(name string) bool { return !strings.HasPrefix(name, "Service/") })
				assert.Equal(t, forwarders, r.namesIn(r.from))
				assert.Zero(t, r.recordsIn(r.from))
				cleaned := r.contents("", r.to)

				r.do("cleanup", "--remove-alias", "--accept=consumers")
				r.must(r.to, "uninstall", "shop", "--no-hooks", "--wait")
				require.Empty(t, r.contents("", r.to), "what the release does not own")
				r.install(r.to, "debug=false", "key="+r.key)
				fresh := r.contents("", r.to)
				assert.Equal(t, fresh, cleaned)
				assert.Subset(t, upgraded, fresh, "until the cleanup, there is also what joins the two sides")
			})
		}
	})
}

func (r *releaseScene) volumesIn(namespace string) (names []string) {
	for _, claim := range r.claimsIn(namespace) {
		names = append(names, claim.Spec.VolumeName)
	}
	return names
}

func TestNoFailedOrStaleRunOfHelmHarmsAMovedRelease(t *testing.T) {
	eachHelm(t, func(t *testing.T, helm string) {
		r := newRelease(t, helm, withRights, "list=true")
		r.upgrade(r.from, "tag=2")
		r.move()
		before := r.identities("", r.from, r.to)
		for _, kind := range []string{"ConfigMap", "Ingress"} {
			assert.Contains(t, r.failAtomically(r.to, kind), "has been rolled back")
			assert.Equal(t, before, r.identities("", r.from, r.to))
			assert.Equal(t, "2", r.tagIn(r.to))
			r.requireServedBy(r.to)
		}

		r.upgrade(r.to, "tag=3")
		stale := func() {
			assert.Error(t, r.try(r.from, r.pipeline("tag=stale")...).Err)
			assert.Error(t, r.try(r.from, "rollback", "shop").Err)
			assert.Error(t, r.try(r.from, "rollback", "shop", "1").Err)
			r.failAtomically(r.from, "Ingress")
		}
		r.assertUnchangedBy("a stale pipeline", stale)
		r.assertUnchangedBy("the uninstall", func() { r.must(r.from, "uninstall", "shop") })
		assert.Empty(t, r.listed(r.from))
		r.assertUnchangedBy("a stale pipeline after the uninstall", stale)
		r.do("cleanup")
		r.assertUnchangedBy("a stale pipeline after the cleanup", stale)
		r.do("status")
		r.requireServedBy(r.to)
		r.assertNoHookRan()
	})
}

// The commands are those of "A Helm release" and of "Helm and GitOps" in the manual of a0377e9.
func TestTheReleasedManualsHelmCommandsWork(t *testing.T) {
	t.Parallel()
	t.Run("a release", func(t *testing.T) {
		oneHelm(t, helm3, func(t *testing.T, helm string) {
			r := newRelease(t, helm, withRights, "withCart=true")
			r.do("move", "--carry", "rbac")
			r.upgrade(r.to, "tag=2")
			r.do("status")
			r.must(r.from, "uninstall", "shop")
			r.do("cleanup", "--purge")
			r.requireServedBy(r.to)
			r.eventuallyReaches(serviceName("cart", r.from), r.to)
			assert.Equal(t, "2", r.tagIn(r.to))
			assert.Equal(t, []string{"Service/auth", "Service/cart"}, r.namesIn(r.from))
		})
	})
	t.Run("a Service", func(t *testing.T) {
		oneHelm(t, helm4, func(t *testing.T, helm string) {
			r := newRelease(t, helm)
			r.expect(0, "move", "--forward=alias")
			r.upgrade(r.to, "tag=2")
			r.must(r.from, "uninstall", "shop")
			r.requireServedBy(r.to)
			r.assertNoHookRan()
			assert.Equal(t, "2", r.tagIn(r.to))
			r.expect(0, "cleanup")
			r.requireServedBy(r.to)
		})
	})
}

func TestAReleaseRollsBackAndMovesAgainThoughItsTargetIsUninstalled(t *testing.T) {
	eachHelm(t, func(t *testing.T, helm string) {
		for when, usual := range map[string]string{"before the rollback": helm4, "after it": helm3, "never": helm3} {
			if !*full && helm != usual {
				continue
			}
			t.Run(when, func(t *testing.T) {
				t.Parallel()
				r := newRelease(t, helm, withRights)
				r.move()
				r.upgrade(r.to, "tag=2")
				if when == "before the rollback" {
					r.try(r.to, "uninstall", "shop", "--no-hooks") // It fails, since the webhook guards the new Service.
					require.Nil(t, r.deployment(r.to, "auth"))
					require.Nil(t, get[rbacv1.ClusterRole](r.scene, "", r.from))
					r.eventuallyNone(r.to, &corev1.PodList{})
					assert.Contains(t, r.expectOf("--release shop", 1, "rollback", "--accept=differences").stderr, "--accept rights")
					require.Nil(t, get[rbacv1.ClusterRole](r.scene, "", r.from))
					r.do("rollback", "--accept=differences,rights")
				} else {
					r.do("rollback", "--accept=differences")
				}
				r.requireServedBy(r.from)
				if when == "after it" {
					r.assertUnchangedBy("the uninstall", func() { r.must(r.to, "uninstall", "shop") })
				}
				r.upgrade(r.from, "tag=3")
				r.requireServedBy(r.from)

				r.move("--accept=differences")
				r.assertUnchangedBy("a rollback to what the first move left", func() { r.try(r.to, "rollback", "shop") })
				r.requireServedBy(r.to)
				r.upgrade(r.to, "tag=4", "debug=false")
				r.requireServedBy(r.to)
				assert.Equal(t, "4", r.tagIn(r.to))
				assert.NotContains(t, fmt.Sprint(r.contents("", r.to)), "example.com/debug")
			})
		}
	})
}

// requireBackWithHelm ends a test of a rollback. Helm may change all that the rollback wrote, and delete it.
func (r *releaseScene) requireBackWithHelm() {
	r.Helper()
	r.do("cleanup", "--remove-alias", "--purge")
	assert.Empty(r, r.namesIn(r.to))
	assert.Zero(r, r.recordsIn(r.to))
	r.upgrade(r.from, "tag=last", "debug=false")
	r.requireServedBy(r.from)
	assert.NotContains(r, fmt.Sprint(r.contents("", r.from)), "debug")
	assert.NotContains(r, r.must(r.from, "uninstall", "shop"), "kept")
	assert.Equal(r, []string{"ConfigMap/delete-hook-ran"}, r.namesIn(r.from))
	assert.Empty(r, r.namesIn(""))
	assert.Zero(r, r.recordsIn(r.from))
}

func (r *releaseScene) mortal(way string) *mortal.CLI {
	settings := migrate.Settings{Selection: journal.Selection{Release: r.name}, From: r.from, To: r.to, Forward: way}
	settings.Timeout, settings.Carry, settings.Accept = model.Duration(modelPatience), []string{"rbac", "network-policy"}, []string{"downtime", "differences", "rights"}
	return mortal.New(r, c, settings)
}

// nth chooses a write among those that count. Some are sent side by side.
func nth(n int, counts func(cluster.Request) bool) func(cluster.Request) bool {
	var count atomic.Int64
	return func(write cluster.Request) bool { return counts(write) && int(count.Add(1)) == n }
}

// isToARecord holds for any new Secret too, whose name is not in the request's path.
func isToARecord(write cluster.Request) bool {
	return write.Resource == "secrets" && (write.Verb == "create" || strings.HasPrefix(write.Name, "sh.helm."))
}

// died holds after each write: the pods that serve have their rights, only their side may have the release, and
// Helm on a side without it fails before it writes.
func (r *releaseScene) died(write string) {
	r.Log("died after", write)
	serving, err := r.reaches(r.Context(), r.address)
	require.NoError(r, err)
	require.NotEmpty(r, serving)
	for _, namespace := range serving {
		r.requireRights(namespace)
	}
	if !*full && !regexp.MustCompile(` (secrets|services) `).MatchString(write) {
		return
	}
	for _, namespace := range []string{r.from, r.to} {
		if len(r.manifest(namespace)) > 0 {
			require.Equal(r, []string{namespace}, serving, "%s has the release", namespace)
		} else {
			require.NotContains(r, r.failAtomically(namespace, "ConfigMap"), "Not_Valid", "Helm writes in %s, which lacks the release", namespace)
		}
	}
}

func TestAReleaseKilledAfterEveryWriteMovesAndComesBackWithItsHistory(t *testing.T) {
	oneHelm(t, helm4, func(t *testing.T, helm string) {
		r := newRelease(t, helm, withRights)
		r.upgrade(r.from, "tag=2")
		history, contents, entries, cli := r.history(r.from), r.contents("", r.from), r.manifest(r.from), r.mortal("bridge")
		require.Empty(t, cli.DieAfter(0, mortal.MoveUntil("switch-ingress")))
		cli.DieAfterEachWrite(mortal.Move, journal.Moved, r.died)
		r.requireServedBy(r.to)
		assert.ElementsMatch(t, entries, r.manifest(r.to))

		cli.DieAfterEachWrite(mortal.RollBack, journal.RolledBack, r.died)
		assert.Equal(t, history, r.history(r.from))
		assert.Equal(t, contents, r.contents("", r.from))
		r.requireBackWithHelm()
	})
}

// Without -full, only the first write to a record on each side is the last.
func TestAReleaseKilledAfterEachWriteInTurnRollsBack(t *testing.T) {
	oneHelm(t, helm3, func(t *testing.T, helm string) {
		r := newRelease(t, helm, withRights)
		history, contents, cli := r.history(r.from), r.contents("", r.from), r.mortal("bridge")
		for n := 1; !t.Failed(); n++ {
			require.Empty(t, cli.DieAfter(0, mortal.MoveUntil("switch-ingress")))
			write := cli.DieAt(nth(n, func(write cluster.Request) bool {
				return isToARecord(write) && write.Verb == "create" || *full && write.Resource != "moves"
			}), mortal.Move)
			r.died(write)
			require.Empty(t, cli.DieAfter(0, mortal.RollBack))
			r.requireServedBy(r.from)
			assert.Equal(t, history, r.history(r.from), write)
			assert.Zero(t, r.recordsIn(r.to), write)
			assert.Subset(t, r.contents("", r.from), contents, write)
			if write == "" || !*full && n == 2 {
				require.True(t, n > 2 || write != "", "a record is added on each side")
				break
			}
		}
		r.requireBackWithHelm()
	})
}

func TestAChartWithItsOwnNamespaceMovesAndNeitherIsDeleted(t *testing.T) {
	oneHelm(t, helm4, func(t *testing.T, helm string) {
		r := plannedRelease(modelScene(t), helm, "withNamespace=true")
		r.giveNamespaceToHelm()
		r.installed().move()
		assert.Contains(t, r.manifest(r.to), "Namespace/"+r.to)
		assert.NotContains(t, r.manifest(r.to), "Namespace/"+r.from)
		requireBoth := func(serving string) {
			t.Helper()
			require.Nil(t, r.namespace(r.from).DeletionTimestamp)
			require.Nil(t, r.namespace(r.to).DeletionTimestamp)
			r.requireServedBy(serving)
		}
		assert.Contains(t, r.failAtomically(r.to, "Ingress"), "has been rolled back")
		requireBoth(r.to)

		r.do("rollback")
		r.must(r.to, "uninstall", "shop")
		r.upgrade(r.from)
		requireBoth(r.from)

		r.move()
		r.upgrade(r.to, "tag=2")
		assert.Equal(t, "shop", r.namespace(r.to).Labels["team"])
		r.must(r.from, "uninstall", "shop")
		r.do("cleanup")
		requireBoth(r.to)
	})
}

// giveNamespaceToHelm lets release shop adopt the old Namespace.
func (s *scene) giveNamespaceToHelm() {
	s.patch(s.namespace(s.from), `{"metadata":{"labels":{"app.kubernetes.io/managed-by":"Helm"},`+
		`"annotations":{"meta.helm.sh/release-name":"shop","meta.helm.sh/release-namespace":"`+s.from+`"}}}`)
}

// unrendered is what the first upgrade in the target does not render again, and others depend on.
const unrendered = `---
{apiVersion: v1, kind: Namespace, metadata: {name: "{{ .Release.Namespace }}-jobs"}}
{{- if .Values.tried }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: tried}}
{{- end }}
{{- if .Values.debug }}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: bare}, spec: {podSelector: {matchLabels: {app: bare}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: support},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: support}]}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: legacy}, spec: {ingressClassName: traefik, rules: [{host: "legacy.{{ .Values.host }}",
  http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: legacy, port: {number: 80}}}}]}}]}}
{{- end }}
`

func TestAnUpgradeAndACleanupKeepWhatOthersDependOn(t *testing.T) {
	oneHelm(t, helm4, func(t *testing.T, helm string) {
		r := plannedRelease(modelScene(t), helm, "namespaceOverride=ID")
		r.extra = unrendered
		r.create(r.from, serviceOf("legacy", "bare", "")+"---\n{apiVersion: v1, kind: Pod, metadata: {name: bare, labels: {app: bare}}, spec: {containers: [{name: main, image: example.com/bare:1}]}}")
		require.Error(t, r.installed().try(r.from, r.pipeline("tried=true", "broken=Ingress")...).Err)
		assert.Contains(t, r.move().stderr, "in its values, as namespaceOverride")
		r.assertUnchangedBy("values that name the old namespace", func() { assert.Error(t, r.try(r.to, r.pipeline("tag=stale")...).Err) })

		r.must(r.to, "upgrade", "shop", "testdata/chart", "--reuse-values", "--set=tag=2,debug=false")
		assert.Equal(t, "2", r.tagIn(r.to))
		assert.Zero(t, *r.deployment(r.from, "auth").Spec.Replicas)
		assert.Contains(t, r.namesIn(r.to), "ConfigMap/tried")
		r.do("cleanup")
		r.requireServedBy(r.to)
		assert.Nil(t, r.namespace(r.from+"-jobs").DeletionTimestamp)
		assert.Equal(t, []string{"Ingress/legacy", "NetworkPolicy/bare", "RoleBinding/support", "Service/auth", "Service/legacy"}, r.namesIn(r.from))
	})
}

func TestAClaimThatIsNamedAfterItsNamespaceBlocksARelease(t *testing.T) {
	t.Parallel()
	r := plannedRelease(modelScene(t), helm4)
	r.extra = provisionedClaim(`"{{ .Release.Namespace }}-files"`)
	assert.Contains(t, fmt.Sprint(r.installed().blockers("--release shop", "release-data")), r.from+"-files of release shop has its namespace in its name.")
}

func TestAReleaseWhoseInstallFailedMovesAndAFailedUpgradeLeavesItsRoute(t *testing.T) {
	installModelGateway(t)
	oneHelm(t, helm3, func(t *testing.T, helm string) {
		r := plannedRelease(modelScene(t), helm)
		r.extra = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Valid, annotations: {helm.sh/hook: post-install}}}\n" +
			modelHTTPRoute("api", `auth, namespace: "{{ .Release.Namespace }}"`, r.host)
		require.Error(t, r.try(r.from, r.pipeline()...).Err)
		require.Equal(t, []string{"shop failed shop-1.0.0"}, r.listed(r.from))
		r.key = r.keyIn(r.from)
		r.started().expect(0, "move", "--weights=100")

		assert.Contains(t, r.failAtomically(r.to, "Ingress"), "has been rolled back")
		r.requireServedBy(r.to)
		backends := r.Kubectl(t.Context(), "", "get", "httproute/api", "--namespace", r.to, "--output=jsonpath={.spec.rules[*].backendRefs[*]}")
		require.NoError(t, backends.Err)
		assert.Contains(t, backends.Stdout, `"name":"auth"`)
		assert.NotContains(t, backends.Stdout, r.from)
	})
}

func TestAnIdleServiceMovesWithItsRelease(t *testing.T) {
	oneHelm(t, helm4, func(t *testing.T, helm string) {
		r := newRelease(t, helm, "withIdle=true")
		r.move()
		assert.Subset(t, r.manifest(r.to), []string{"Deployment/reports", "Service/reports", "Ingress/reports"})
		r.upgrade(r.to, "tag=2")
		reports := r.deployment(r.to, "reports").Spec
		assert.Equal(t, "example.com/reports:2", reports.Template.Spec.Containers[0].Image)
		assert.Zero(t, *reports.Replicas)
		r.do("cleanup")
		assert.Equal(t, []string{"Service/auth", "Service/reports"}, r.namesIn(r.from))
		r.patch(r.deployment(r.to, "reports"), `{"spec":{"replicas":1}}`)
		r.eventuallyReaches(serviceName("reports", r.from), r.to)
	})
}

func TestOneServiceLeavesAReleaseAndThenTheRest(t *testing.T) {
	oneHelm(t, helm3, func(t *testing.T, helm string) {
		r := newRelease(t, helm, withRights, "withCart=true")
		r.expectOf("cart", 0, "move")
		assert.ElementsMatch(t, []string{"Deployment/cart", "Service/cart"}, r.manifest(r.to))
		assert.Subset(t, r.manifest(r.from), []string{"Deployment/auth", "ClusterRole/" + r.from})
		r.assertUnchangedBy("a failed run in the target", func() { r.failAtomically(r.to, "ConfigMap") })
		r.assertUnchangedBy("one without what the old release has outside its namespace", func() {
			got := r.try(r.to, append(r.pipeline("rights=", "host=", "broken=ConfigMap"), "--atomic", "--timeout=30s")...)
			assert.Contains(t, got.Stderr, "has been rolled back")
		})
		r.requireServedBy(r.from)

		r.move()
		r.upgrade(r.to, "tag=2")
		r.assertUnchangedBy("the uninstall", func() { r.must(r.from, "uninstall", "shop") })
		first := r.do("cleanup")
		r.expectOf("cart", 0, "cleanup")
		if strings.Contains(first.stderr, "run this again") {
			r.do("cleanup")
		}
		r.requireServedBy(r.to)
		r.eventuallyReaches(serviceName("cart", r.from), r.to)
		r.eventuallyRuns(r.to, map[string]int{"auth": 1, "cart": 1, "mailer": 1})
		assert.Equal(t, []string{"Service/auth", "Service/cart"}, r.namesIn(r.from))
	})
}

func TestAServiceThatHasLeftAReleaseOutlivesItsUpgradeAndUninstall(t *testing.T) {
	oneHelm(t, helm4, func(t *testing.T, helm string) {
		r := newRelease(t, helm, "withCart=true")
		r.expectOf("cart", 0, "move")
		r.expectOf("cart", 0, "rollback")
		assert.NotContains(t, r.must(r.from, "get", "manifest", "shop"), "resource-policy")
		assert.Empty(t, r.listed(r.to))

		r.expectOf("cart", 0, "move")
		r.upgrade(r.from, "withCart=false", "tag=2")
		r.requireServedBy(r.from)
		r.must(r.from, "uninstall", "shop")
		require.NotNil(t, r.service(r.from, "cart"))
		r.eventuallyReaches(serviceName("cart", r.from), r.to)
	})
}

func TestAReleaseThatIsAlreadyInTheTargetKeepsItsRecord(t *testing.T) {
	oneHelm(t, helm4, func(t *testing.T, helm string) {
		r := newRelease(t, helm, withRights)
		r.install(r.to, "host=", "rights=", "key="+r.key) // The old release has the Ingress's host and the ClusterRole.
		values, entries := r.must(r.to, "get", "values", "shop"), r.manifest(r.to)
		r.move()
		assert.Equal(t, values, r.must(r.to, "get", "values", "shop"))
		assert.ElementsMatch(t, append(entries, "Ingress/auth", "Role/auth", "RoleBinding/auth", "ClusterRole/"+r.from, "ClusterRoleBinding/"+r.from), r.manifest(r.to))

		r.do("rollback")
		r.requireServedBy(r.from)
		assert.Equal(t, values, r.must(r.to, "get", "values", "shop"), "the rollback leaves what it found")
		r.eventuallyRuns(r.to, map[string]int{"auth": 1})

		r.move()
		assert.Contains(t, r.failAtomically(r.to, "Ingress"), "has been rolled back")
		r.requireServedBy(r.to)
		r.upgrade(r.to, "host=", "rights=")
		r.requireServedBy(r.to)
		r.upgrade(r.to, "debug=false")
		assert.NotContains(t, fmt.Sprint(r.contents(r.to)), "debug")
		r.must(r.from, "uninstall", "shop")
		r.do("cleanup")
		r.requireServedBy(r.to)
	})
}

func TestAReleaseMovesOnToAThirdNamespace(t *testing.T) {
	oneHelm(t, helm3, func(t *testing.T, helm string) {
		first := newRelease(t, helm, withRights)
		first.move()
		second := *first
		second.scene = &scene{TB: t, Cluster: c, user: first.user, from: first.to, to: c.Namespace(t, "third")}
		modelDeleteLater(t, second.to)
		second.started()
		second.move()
		second.upgrade(second.to, "tag=2", "debug=false")
		assert.NotContains(t, fmt.Sprint(second.contents(second.to)), "debug")
		for _, r := range []*releaseScene{first, &second} {
			r.assertUnchangedBy("a stale pipeline", func() { assert.Error(t, r.try(r.from, r.pipeline()...).Err) })
			r.must(r.from, "uninstall", "shop")
			second.requireServedBy(second.to)
		}
		for _, r := range []*releaseScene{first, &second} {
			cleaned := r.do("cleanup")
			second.requireServedBy(second.to)
			assert.Equal(t, []string{"Service/auth"}, r.namesIn(r.from), cleaned)
		}
		found, err := routing{c.Client, []string{first.from, second.from, second.to}}.leadsTo(t.Context(), first.address)
		require.NoError(t, err)
		assert.Equal(t, []string{second.to}, found)
	})
}

// No helm-controller runs. Helm installs the release as it would, and the record is then put where it would keep it.
func TestAReleaseMovesFromWhereFluxKeepsItsRecord(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"the HelmRelease's namespace", "storageNamespace"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			s := emptyScene(t, bareCluster(t))
			home := s.Namespace(t, "flux")
			r := plannedRelease(s, helm4, `labels.helm\.toolkit\.fluxcd\.io/name=shop`, `labels.helm\.toolkit\.fluxcd\.io/namespace=`+home)
			r.name = s.from + "-shop"
			storage, selection, spec := home, "--release "+r.name, "suspend: true, targetNamespace: "+s.from
			if where == "storageNamespace" {
				storage, selection = s.Namespace(t, "records"), "auth"
				spec += ", storageNamespace: " + storage
			}
			s.define("helm.toolkit.fluxcd.io", "v2", "HelmRelease", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop, namespace: "+home+"}, spec: {"+spec+"}}")
			record := get[corev1.Secret](r.installed().scene, s.from, "sh.helm.release.v1."+r.name+".v1")
			require.NoError(t, s.Client.Delete(t.Context(), record))
			record.ObjectMeta = metav1.ObjectMeta{Namespace: storage, Name: record.Name, Labels: record.Labels}
			require.NoError(t, s.Client.Create(t.Context(), record))
			history, entries := r.history(storage), r.manifest(storage)

			moved := s.expectOf(selection, 0, "move")
			assert.Contains(t, moved.stderr, "is suspended, and will upgrade the old release when it is resumed.")
			for _, line := range []string{"releaseName: " + r.name, "targetNamespace: " + s.to, "storageNamespace: " + s.to} {
				assert.Contains(t, moved.stdout, line)
			}
			assert.Empty(t, r.manifest(storage))
			assert.ElementsMatch(t, entries, r.manifest(s.to))
			s.expectOf(selection, 0, "rollback")
			assert.Equal(t, history, r.history(storage))
			assert.Zero(t, r.recordsIn(s.to))

			s.expectOf(selection, 0, "move")
			r.upgrade(s.to, "tag=2")
			s.expectOf(selection, 0, "cleanup")
			r.requireServedBy(s.to)
			r.assertNoHookRan()
			assert.Zero(t, r.recordsIn(storage))
		})
	}
}

func TestAMoveByCommitsLeavesTheRecordsAndCopiesThatAnInstallAdopts(t *testing.T) {
	t.Parallel()
	r, dir := newRelease(t, helm4), t.TempDir()
	history := r.history(r.from)
	r.do("plan", "--export", dir)
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	for _, folder := range folders {
		r.TakeStep(t, folder)
	}
	assert.Equal(t, history, r.history(r.from))
	assert.Zero(t, r.recordsIn(r.to))
	r.upgrade(r.to, "key="+r.key)
	r.requireServedBy(r.to)
}

func TestAReleaseThatIsStoredElsewhereIsPointedOut(t *testing.T) {
	t.Parallel()
	r := newRelease(t, helm4)
	require.NoError(t, r.Client.DeleteAllOf(t.Context(), &corev1.Secret{}, client.InNamespace(r.from), client.MatchingLabels{"owner": "helm"}))
	assert.Contains(t, r.expect(0, "move").stderr, "The record of release shop is not changed, so helm uninstall may try to delete Service "+r.from+"/auth.")
}

// That CLI may not read a later webhook's settings, so there is none.
func TestAReleaseThatTheLastCLIMovedRollsBackAndCleansUp(t *testing.T) {
	if !*full {
		t.Skip("it builds the last release: pass -full")
	}
	t.Parallel()
	for name, end := range map[string]func(*releaseScene){
		"rollback": func(r *releaseScene) {
			r.do("rollback")
			r.requireServedBy(r.from)
			r.requireBackWithHelm()
		},
		"cleanup": func(r *releaseScene) {
			r.upgrade(r.to, "key="+r.key)
			r.must(r.from, "uninstall", "shop", "--no-hooks")
			r.do("cleanup", "--purge")
			r.requireServedBy(r.to)
			assert.Equal(r, []string{"Service/auth"}, r.namesIn(r.from))
		},
		"cleanup before any run of Helm": func(r *releaseScene) {
			r.do("cleanup")
			r.requireServedBy(r.to)
			r.upgrade(r.to, "key="+r.key)
			r.requireServedBy(r.to)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			last, err := program.Released(t.Context())
			require.NoError(t, err)
			r := plannedRelease(emptyScene(t, bareCluster(t)), helm4, withRights).installed()
			moved := r.Exec(t.Context(), "", last.CLI, "move", "--release=shop", "--from", r.from, "--to", r.to, "--carry=rbac", "--yes", "--soak=0s", "--settle=0s", "--drain=0s")
			require.NoError(t, moved.Err, moved.Stdout)
			end(r)
		})
	}
}
