package move

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/preflight"
	"example.com/handover/test/cluster"
)

// keepable is metadata that the value keep turns into Helm's resource policy.
const keepable = "annotations: { {{ if .Values.keep }}helm.sh/resource-policy: keep{{ end }} },"

func (s *scene) helm(args ...string) {
	s.Helper()
	require.NoError(s, s.Helm(s.Context(), "", args...).Err)
}

func (s *scene) install(templates string) (chart string) {
	chart = s.TempDir()
	require.NoError(s, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	require.NoError(s, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: shop, version: 1.0.0}"), 0o600))
	require.NoError(s, os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), []byte(templates), 0o600))
	s.helm("install", "shop", chart, "-n", s.from)
	s.started()
	return chart
}

var advisedUninstall = regexp.MustCompile(`may be uninstalled.*: helm (.*)`)

// endRelease upgrades release shop in the target, runs the uninstall that status advises, and purges.
func (s *scene) endRelease(chart string) {
	s.Helper()
	s.helm("upgrade", "--install", "shop", chart, "-n", s.to)
	status := s.expectOf("--release shop", 0, "status").stdout
	require.Regexp(s, advisedUninstall, status)
	s.helm(strings.Fields(advisedUninstall.FindStringSubmatch(status)[1])...)
	s.expectOf("--release shop", 0, "cleanup", "--purge")
}

// finalByCommits returns what no flag lets pass in a move by commits, which leaves the old release to be uninstalled.
func (s *scene) finalByCommits() []preflight.Finding {
	s.Helper()
	return s.blockers("--release shop", "release-data", acceptAll, "--export", s.TempDir())
}

// define adds a kind, and objects of it. It applies on the server's side, since two tests may do this at once.
func (s *scene) define(group, version, kind, objects string) {
	all, err := cluster.DecodeObjects(fmt.Sprintf("---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[4]s.%[1]s}, spec: {group: %[1]s, "+
		"scope: Namespaced, names: {kind: %[3]s, plural: %[4]s}, versions: [{name: %[2]s, served: true, storage: true, "+
		"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}\n---\n%[5]s", group, version, kind, strings.ToLower(kind)+"s", objects))
	require.NoError(s, err)
	require.NoError(s, s.ApplyObjects(s.Context(), all...))
}

// ledgerScene has a release with the custom resource Ledger orders.
func ledgerScene(t *testing.T) (s *scene, chart string) {
	s = emptyScene(t, bareCluster(t)) // A kind that no role names would show in other tests' plans.
	s.define("test.example.com", "v1", "Ledger", "")
	return s, s.install(workloadOf("auth", "example.com/auth:1") + "---\n{apiVersion: test.example.com/v1, kind: Ledger, metadata: {" + keepable + " name: orders}}\n")
}

func TestAReleaseWhoseResourceRunsAStoreIsBlocked(t *testing.T) {
	t.Parallel()
	s, chart := ledgerScene(t)
	s.create(s.from, "{apiVersion: apps/v1, kind: StatefulSet, metadata: {"+s.ownerIn(s.from, "ledger/orders")+" name: db}, spec: {selector: {matchLabels: {app: db}}, "+
		"template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: postgres}]}}}}")
	assert.Equal(t, "Ledger/"+s.from+"/orders", s.blockers("--release shop", "release-data")[0].Subject)
	s.expectOf("--release shop", 0, "move", "--accept=release-data")
	s.endRelease(chart)
	s.awaitDeletions()
	assert.NotNil(t, get[appsv1.StatefulSet](s, s.from, "db"))
}

func TestStatusWarnsOfTheDataInTheRestOfARelease(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.install(workloadOf("auth", "example.com/auth:1") + workloadOf("db", "postgres"))
	s.expect(0, "move")
	assert.Contains(t, s.expect(0, "status").stdout, "do not uninstall release shop until you have saved the data of Deployment "+s.from+"/db")
}

func TestNoAdvisedHelmCommandRunsAHookThatDeletesAClaim(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	disks := []disk{s.disk(s.from, "files"), s.disk(s.to, "files"), s.disk(s.from, "last")}
	s.create(s.from, claimOf("last", ""))
	s.create(s.to, claimOf("files", ""))
	chart := s.install(workloadOf("auth", "example.com/auth:1") + claimOf("last", "annotations: {helm.sh/hook: pre-delete},") + claimOf("files", "annotations: {helm.sh/hook: pre-install},"))
	s.awaitBound(disks...)
	assert.Equal(t, "PersistentVolumeClaim/"+s.to+"/files", s.finalByCommits()[0].Subject)

	s.expectOf("--release shop", 0, "move")
	s.endRelease(chart)
	s.assertIntact(disks...)
}

func TestAReleaseWhoseResourceOwnsAClaimIsBlocked(t *testing.T) {
	t.Parallel()
	s, chart := ledgerScene(t)
	s.create(s.from, "{apiVersion: test.example.com/v1, kind: Ledger, metadata: {"+s.ownerIn(s.from, "ledger/orders")+" name: shard}}")
	disks := []disk{s.ownedDisk("direct", "ledger/orders"), s.ownedDisk("by-chain", "ledger/shard")}
	found := s.finalByCommits()
	require.Len(t, found, 2)
	assert.Equal(t, "Release shop cannot be uninstalled safely. Deleting Ledger "+s.from+"/orders would delete PersistentVolumeClaim "+s.from+"/by-chain, which belongs to Ledger shard.", found[0].Found)
	assert.Equal(t, "In the chart, give Ledger orders the annotation helm.sh/resource-policy: keep, and upgrade the release in "+s.from+".", found[0].Fix)
	s.helm("upgrade", "shop", chart, "-n", s.from, "--set", "keep=true")
	s.expectOf("--release shop", 0, "plan", "--accept=release-data", "--export", t.TempDir())

	s.helm("upgrade", "shop", chart, "-n", s.from, "--set", "keep=false")
	assert.Contains(t, s.blockers("--all", "release-data")[0].Breaks, "makes a new Ledger, which has none of the data")
	s.expectOf("--release shop", 0, "move", "--accept=release-data")
	s.endRelease(chart)
	s.assertIntact(disks...)
}

func TestStatusAdvisesNoUninstallThatWouldDeleteAClaim(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.install(workloadOf("auth", "example.com/auth:1") + workloadOf("cart", "example.com/cart:1") + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: anchor}}\n")
	s.expect(0, "move")
	d := s.ownedDisk("late", "configmap/anchor")
	status := s.expect(0, "status")
	assert.Contains(t, status.stdout, "do not uninstall release shop, or data is lost.")
	assert.NotContains(t, status.stdout, "helm uninstall")

	s.runPrintedFixes(status)
	assert.NotContains(t, s.expect(0, "status").stdout, "do not uninstall")
	s.helm("uninstall", "shop", "-n", s.from)
	s.assertIntact(d)
}

func TestAClaimInAListOrInTheChartsNamespaceIsSeen(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.giveNamespaceToHelm()
	d := s.disk(s.from, "unmounted")
	chart := s.install(workloadOf("auth", "example.com/auth:1") + workloadOf("cart", "example.com/cart:1") + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + s.from + "}}\n" +
		"---\n{apiVersion: v1, kind: List, metadata: {" + keepable + "}, items: [" + strings.TrimPrefix(claimOf("unmounted", ""), "---\n") + "]}\n")
	s.awaitBound(d)
	assert.Contains(t, fmt.Sprint(s.blockers("auth", "release-data")), "give the List that holds PersistentVolumeClaim unmounted the annotation")

	s.helm("upgrade", "shop", chart, "-n", s.from, "--set", "keep=true")
	found := s.blockers("auth", "release-data")
	require.Len(t, found, 1)
	assert.Contains(t, found[0].Found, "Deleting Namespace "+s.from+" would delete PersistentVolumeClaim "+s.from+"/unmounted.")
	assert.Contains(t, found[0].Breaks, "Accept this finding only if the release stays installed")

	s.helm("upgrade", "shop", chart, "-n", s.from, "--set", "keep=false")
	assert.Contains(t, s.blockers("--release shop", "release-data")[0].Breaks, "makes a new PersistentVolumeClaim, which has none of the data")
	s.expectOf("--release shop", 0, "move", "--accept=release-data")
	s.helm("uninstall", "shop", "-n", s.from)
	s.expectOf("--release shop", 0, "cleanup", "--purge")
	s.assertIntact(d)
}

func TestAReleasesClaimFollowsAndOutlivesTheAdvisedUninstall(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	d := s.disk(s.from, "files")
	chart := s.install(withVolume("example.com/auth:1", "/files", "persistentVolumeClaim: {claimName: files}") + claimOf("files", ""))
	s.expectOf("--release shop", 0, "move", "--accept=downtime")
	s.endRelease(chart)
	s.assertIntact(disk{s.to, d.claim, d.folder})
	assert.Empty(t, s.claimsIn(s.from))
}

func TestTheFixForAClaimOnEachSideKeepsSharedStorage(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	old := s.disk(s.from, "files")
	chart := s.install(withVolume("example.com/auth:1", "/files", "persistentVolumeClaim: {claimName: files}") + claimOf("files", ""))

	// The new volume is made carelessly: it is the same folder, and set to Delete.
	shared := s.volume(disk{s.to, "files", old.folder})
	s.create(s.to, claimOf("files", ""))
	s.awaitBound(old, shared)
	found := s.blockers("--release shop", "volumes", acceptAll)
	assert.Contains(t, found[0].Breaks, "Deleting one claim would wipe the data of both.")
	s.runFixes(found)

	s.expectOf("--release shop", 0, "move", "--accept=volumes")
	s.endRelease(chart)
	require.NoError(t, s.Client.Delete(t.Context(), get[corev1.PersistentVolumeClaim](s, s.from, "files")), "emptying the namespace takes this in the end")
	s.assertIntact(shared)
}
