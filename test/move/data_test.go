package move

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

func databaseOf(spec string) string {
	return podsOf("StatefulSet", "auth", spec+" volumeClaimTemplates: [{metadata: {name: data}, "+claimSpec+"}],", "volumeMounts: [{name: data, mountPath: /data}],")
}

func retention(field string) string {
	return "persistentVolumeClaimRetentionPolicy: {" + field + ": Delete},"
}

func (s *scene) database(namespace string) *appsv1.StatefulSet {
	return get[appsv1.StatefulSet](s, namespace, "auth")
}

func (s *scene) setRetention(namespace, field string) {
	s.patch(s.database(namespace), `{"spec":{"persistentVolumeClaimRetentionPolicy":{"`+field+`":"Delete"}}}`)
}

// databaseScene has a StatefulSet on each side, each with claims of its own, so that no volume follows. It returns
// the disks of their first pods.
func databaseScene(t *testing.T, oldSpec, newSpec string) (*scene, []disk) {
	s := emptyScene(t, c)
	disks := []disk{s.disk(s.from, "data-auth-0"), s.disk(s.to, "data-auth-0")}
	s.create(s.to, databaseOf(newSpec))
	s.start(databaseOf(oldSpec) + serviceOf("auth", "auth", ""))
	s.awaitBound(disks...)
	return s, disks
}

func TestARetentionPolicyOfDeleteBlocksUntilItsFixIsRun(t *testing.T) {
	t.Parallel()
	for _, field := range []string{"whenScaled", "whenDeleted"} {
		t.Run(field, func(t *testing.T) {
			t.Parallel()
			s, disks := databaseScene(t, retention(field), retention(field))
			assert.Contains(t, s.expect(1, "move", acceptAll).stdout, "This cannot be accepted.")
			dir := t.TempDir()
			s.expect(1, "plan", acceptAll, "--export", dir)
			assert.NoDirExists(t, filepath.Join(dir, "01-deploy"))

			found := s.blockers("auth", "claim-deletion", acceptAll)
			require.Len(t, found, 1, "nothing scales or deletes the one in the target")
			assert.Contains(t, found[0].Found, "StatefulSet "+s.from+"/auth has the claim retention policy "+field+": Delete")
			s.runFixes(found)
			s.expect(0, "move", "--accept=workload")
			s.expect(0, "rollback")
			s.expect(0, "move", "--accept=workload")
			s.assertReaches(s.nameIn(s.from), s.to)
			s.expect(0, "cleanup", "--purge")
			assert.Nil(t, s.database(s.from))
			s.assertIntact(disks...)
		})
	}
}

func TestARollbackDeletesNoClaimThatTheMoveScaledUpTo(t *testing.T) {
	t.Parallel()
	s, disks := databaseScene(t, "", retention("whenScaled"))
	second, added := s.disk(s.from, "data-auth-1"), s.disk(s.to, "data-auth-1")
	s.patch(s.database(s.from), `{"spec":{"replicas":2}}`)
	s.awaitBound(second)
	found := s.blockers("auth", "claim-deletion", acceptAll)
	assert.Equal(t, "StatefulSet/"+s.to+"/auth", found[0].Subject)
	s.runFixes(found)
	s.expect(0, "move", "--accept=workload", "--until=observe")
	s.awaitBound(added)

	s.setRetention(s.to, "whenScaled")
	assert.NotContains(t, s.expect(0, "status").stdout, "Next:     handover rollback")
	s.runPrintedFixes(s.expect(1, "rollback", acceptAll))
	s.expect(0, "rollback")
	assert.EqualValues(t, 1, *s.database(s.to).Spec.Replicas)
	s.assertIntact(append(disks, second, added)...)
}

// meddle runs a change when the CLI first makes a request that matches, just before the API server gets it.
func (s *scene) meddle(matches func(cluster.Request) bool, change func()) {
	proxy, err := s.Proxy(s.Access)
	require.NoError(s, err)
	var once sync.Once
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if matches(r) {
			once.Do(change)
		}
		return cluster.Forward
	})
	s.user = proxy.Access
}

func TestAPolicyThatIsSetAsTheWriteIsSentStopsIt(t *testing.T) {
	t.Parallel()
	s, disks := databaseScene(t, "", "")
	s.meddle(func(r cluster.Request) bool {
		return r.IsWrite() && r.Resource == "statefulsets" && r.Namespace == s.from
	}, func() { s.setRetention(s.from, "whenScaled") })
	assert.Contains(t, s.expect(1, "move", acceptAll).stderr, "The move is paused at scale-down.")
	assert.EqualValues(t, 1, *s.database(s.from).Spec.Replicas)
	s.runPrintedFixes(s.expect(1, "move", acceptAll))
	s.expect(0, "move")

	// A stale pipeline puts the old side back. Neither the repair nor the advice may scale it.
	s.patch(s.database(s.from), `{"spec":{"replicas":1,"persistentVolumeClaimRetentionPolicy":{"whenScaled":"Delete","whenDeleted":"Delete"}}}`)
	s.eventuallyRuns(s.from, map[string]int{"auth": 1})
	status := s.expect(1, "status").stdout
	assert.NotContains(t, status, "Next:     handover move")
	assert.NotContains(t, status, "scale it to zero")
	s.runPrintedFixes(s.expect(1, "move", acceptAll))
	s.expect(0, "move")
	assert.Contains(t, s.expect(0, "cleanup", "--purge", acceptAll).stderr, "StatefulSet "+s.from+"/auth stays: it has changed")
	s.assertIntact(disks...)
}

func TestAnExportStopsBeforeTheCommitThatWouldDeleteAClaim(t *testing.T) {
	t.Parallel()
	s, dir := emptyScene(t, c).start(workloadOf("auth", "mysql")), t.TempDir()
	s.expect(1, "plan", "--export", dir)
	s.expect(0, "plan", "--export", dir, "--accept=empty-dir") // No later step asks for that again.
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	for _, folder := range folders[:len(folders)-1] {
		s.TakeStep(t, folder)
	}
	d := s.ownedDisk("late", s.oldPod())
	wait := []string{"--wait=forward", "--soak=0s", "--settle=0s", "--drain=0s"}
	refusal := s.expect(1, "status", wait...)
	assert.Contains(t, refusal.stderr, "do not make the next commit, of scale-down, yet")
	s.runPrintedFixes(refusal)
	s.expect(0, "status", wait...)
	s.TakeStep(t, folders[len(folders)-1])
	s.assertIntact(d)
}

func (s *scene) oldPod() string {
	var pods corev1.PodList
	require.NoError(s, s.Client.List(s.Context(), &pods, client.InNamespace(s.from)))
	return "pod/" + pods.Items[0].Name
}

func TestAClaimOutlivesWhateverOwnsIt(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n" + podsOf("Deployment", "auth", "", "envFrom: [{configMapRef: {name: settings}}],") +
		serviceOf("auth", "auth", "") + ingressOf("auth", s.host, "/=auth"))
	s.create(s.from, "{apiVersion: v1, kind: ConfigMap, metadata: {"+s.ownerIn(s.from, "deployment/auth")+" name: link}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: stranger}}")
	disks := []disk{s.ownedDisk("of-pod", s.oldPod()), s.ownedDisk("of-ingress", "ingress/auth"), s.ownedDisk("by-chain", "configmap/link"), s.ownedDisk("unrelated", "configmap/stranger")}

	found, subjects := s.blockers("auth", "claim-deletion", acceptAll), map[string]bool{}
	for _, f := range found {
		subjects[filepath.Base(f.Subject)] = true
	}
	assert.Equal(t, map[string]bool{"of-pod": true, "of-ingress": true, "by-chain": true}, subjects)
	s.runFixes(found)
	s.expect(0, "move")

	disks = append(disks, s.ownedDisk("of-settings", "configmap/settings"), s.ownedDisk("of-service", "service/auth"))
	s.runPrintedFixes(s.expect(1, "cleanup", "--purge", "--remove-alias", acceptAll))
	s.expect(0, "cleanup", "--purge", "--remove-alias", acceptAll)
	assert.Nil(t, s.service(s.from, "auth"))
	assert.Nil(t, get[corev1.ConfigMap](s, s.from, "settings"))
	s.assertIntact(disks...)
}

func TestAnOwnerThatIsAddedBetweenTwoWritesStopsTheSecond(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1") + podsOf("StatefulSet", "cart", "", ""))
	s.expectOf("--all", 0, "move")
	var d disk
	s.meddle(func(r cluster.Request) bool { return r.Verb == "delete" && r.Name == "auth" }, func() { d = s.ownedDisk("late", "statefulset/cart") })
	assert.Contains(t, s.run("", "cleanup", "--all", "--from", s.from, "--yes").stderr, "Deleting StatefulSet "+s.from+"/cart would delete PersistentVolumeClaim "+s.from+"/late, which it owns.")
	assert.NotNil(t, get[appsv1.StatefulSet](s, s.from, "cart"))
	s.assertIntact(d)
}

func TestClaimsThatCannotBeReadAreNotTakenForNone(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.expect(0, "move")
	s.forbid("persistentvolumeclaims")
	assert.NotContains(t, s.expect(0, "status").stdout, "Next:     handover cleanup")
	assert.Contains(t, s.expect(1, "cleanup").stderr, "Claims and their data may be deleted unnoticed")
	s.expect(0, "cleanup", "--accept=unseen:claim-deletion")
	assert.Contains(t, s.journal().Accepted(), "unseen:claim-deletion")
}

func withVolume(image, path, source string) string {
	return strings.NewReplacer("example.com/auth:1", image, "tolerations:", fmt.Sprintf("volumes: [{name: v, %s}], tolerations:", source)).
		Replace(podsOf("Deployment", "auth", "replicas: 2,", "volumeMounts: [{name: v, mountPath: "+path+"}],")) + serviceOf("auth", "auth", "")
}

func TestDataThatEndsWithItsPodsIsDroppedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	const ephemeral = "ephemeral: {volumeClaimTemplate: {" + claimSpec + "}}"
	for name, sample := range map[string]struct{ image, data, source string }{
		"emptyDir":  {"postgres", "/var/lib/postgresql/data", "emptyDir: {}"},
		"ephemeral": {"example.com/auth", "/srv/orders", ephemeral},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := emptyScene(t, c).start(withVolume(sample.image, sample.data, sample.source))
			found := s.blockers("auth", "empty-dir")
			assert.Contains(t, found[0].Fix, "Accepting this finding drops the data for good.")
			s.expect(1, "move")
			s.expect(0, "move", "--accept", found[0].Key())
			s.expect(0, "rollback")
		})
	}
	t.Run("scratch, and then a release", func(t *testing.T) {
		t.Parallel()
		s := emptyScene(t, c).start(withVolume("example.com/auth", "/scratch", ephemeral))
		assert.NotContains(t, s.expect(0, "move").stderr, "empty-dir")
		s.patch(s.deployment(s.to, "auth"), `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"mysql"}]}}}}`)
		assert.Contains(t, s.expect(1, "rollback", "--accept=differences").stderr, "keeps /var/lib/mysql in its container, on no volume.")
		s.expect(0, "rollback", "--accept=differences,empty-dir")
	})
}

func TestTheKeysThatLeaveDataBehindDoNotMoveIt(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	disks := []disk{s.disk(s.from, "data-auth-0")}
	s.create(s.from, databaseOf("")+serviceOf("auth", "auth", "clusterIP: None,"))
	s.eventuallyReaches(s.nameIn(s.from), s.from)
	for _, selection := range []string{"auth", "--all"} {
		assert.Contains(t, s.expectOf(selection, 1, "move", "--accept=workload,headless").stdout, "--accept downtime")
	}
	assert.Empty(t, s.snapshot(s.to))

	// With a claim of that name in the target, no volume follows.
	disks = append(disks, s.disk(s.to, "data-auth-0"))
	s.create(s.to, claimOf("data-auth-0", ""))
	s.awaitBound(disks...)
	assert.Contains(t, s.expect(1, "move", acceptAll).stdout, "Nothing would answer Service "+s.to+"/auth")
	s.create(s.to, databaseOf(""))
	assert.Contains(t, s.expect(1, "plan").stdout, "their volumes do not follow")
	s.expect(0, "move", "--accept=workload,headless")
	s.assertReaches(s.nameIn(s.from), s.to)
	assert.Zero(t, *s.database(s.from).Spec.Replicas)
	s.assertIntact(disks...)
}

// The scene of TestARetentionPolicyOfDeleteBlocksUntilItsFixIsRun, but with nothing in the target.
func TestARetentionPolicyOfDeleteDoesNotBlockDataThatFollows(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	d := s.disk(s.from, "data-auth-0")
	s.start(databaseOf(bothDelete) + serviceOf("auth", "auth", ""))
	s.expect(0, "move", "--accept=downtime")
	s.expect(0, "rollback")
	s.expect(0, "move", "--accept=downtime")
	s.assertReaches(s.address, s.to)
	s.expect(0, "cleanup", "--purge")
	assert.Nil(t, s.database(s.from))
	s.assertRetentionIsBack(s.to, "auth")
	s.assertIntact(disk{s.to, d.claim, d.folder})
}

func TestAWorkerWithClaimsMayBeLeftRunning(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.disk(s.from, "data-auth-0")
	s.create(s.from, databaseOf(retention("whenScaled"))+workloadOf("cart", "example.com/cart:1"))
	s.eventuallyRuns(s.from, map[string]int{"auth": 1, "cart": 1})
	s.expectOf("--all", 0, "move", "--accept=workload")
	s.expectOf("--all", 0, "cleanup")
	s.eventuallyRuns(s.from, map[string]int{"auth": 1})
}

func TestAnAdoptedStatefulSetsEmptyDirBlocksThePlan(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.disk(s.from, "data-auth-0")
	s.disk(s.to, "data-auth-0")
	s.create(s.to, databaseOf(""))
	s.start(strings.NewReplacer("tolerations:", "volumes: [{name: v, emptyDir: {}}], tolerations:", "mountPath: /data}", "mountPath: /backup}, {name: v, mountPath: /var/lib/mysql}").
		Replace(databaseOf("")) + serviceOf("auth", "auth", ""))
	s.expect(0, "move", "--accept=workload", "--accept", s.blockers("auth", "empty-dir", "--accept=workload")[0].Key())
}

func TestAStoreNeverRunsTwiceOnOneFolder(t *testing.T) {
	t.Parallel()
	const folder = "/var/lib/postgresql/data"
	t.Run("hostPath", func(t *testing.T) {
		t.Parallel()
		s := emptyScene(t, c).start(withVolume("postgres", folder, "hostPath: {path: /srv/old}"))
		assert.Contains(t, s.blockers("auth", "volumes")[0].Fix, "on a copy of the data")
		assert.Contains(t, s.expect(1, "move", acceptAll).stdout, "could corrupt its data")
		s.create(s.to, withVolume("postgres", folder, "hostPath: {path: /srv/new}"))
		s.expect(0, "move", "--accept=volumes,adoption")
	})
	t.Run("two claims", func(t *testing.T) {
		t.Parallel()
		s := emptyScene(t, c)
		old := s.disk(s.from, "files")
		s.start(withVolume("postgres", folder, "persistentVolumeClaim: {claimName: files}") + claimOf("files", ""))
		s.blockers("auth", "downtime", "--accept=volumes,singleton")
		shared := s.volume(disk{s.to, "files", old.folder + "/"})
		s.create(s.to, claimOf("files", ""))
		s.awaitBound(old, shared)
		s.runFixes(s.blockers("auth", "volumes", acceptAll))
		assert.Contains(t, s.blockers("auth", "volumes", acceptAll)[0].Breaks, "Both copies of the store would run on it at once")
	})
}

func TestNoAcceptLetsAMoveBeginThatCannotEnd(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start(podsOf("Deployment", "auth", "", "envFrom: [{secretRef: {name: gone}}],") + serviceOf("auth", "auth", ""))
	s.create(s.from, "{apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {ports: [{port: 80}]}}\n---\n"+
		"{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: "+serviceName("alias", s.to)+"}}\n")
	for name, says := range map[string]string{
		"auth": "could not start: namespace " + s.to + " has no Secret gone.", "outside": "has no selector.", "alias": "is already an alias",
	} {
		assert.Contains(t, s.expectOf(name, 1, "plan", acceptAll).stdout, says)
	}
	s.create(s.to, "{apiVersion: v1, kind: Secret, metadata: {name: gone}}")
	s.expect(0, "move", "--accept=target-only")
}
