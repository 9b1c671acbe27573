package move

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/cli"
	"example.com/handover/test/cluster"
)

// storeManifest has a claim for each member, a name for each, and an ordinary Service beside those.
const storeManifest = `---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: auth}
spec:
  replicas: %d
  serviceName: peers
  selector: {matchLabels: {app: auth}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  template:
    metadata: {labels: {app: auth}}
    spec: {containers: [{name: main, image: "example.com/store:1", volumeMounts: [{name: data, mountPath: /srv}]}]}
  volumeClaimTemplates: [{metadata: {name: data}, ` + claimSpec + `}]
---
{apiVersion: v1, kind: Service, metadata: {name: auth}, spec: {selector: {app: auth}, ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {clusterIP: None, selector: {app: auth}, ports: [{name: http, port: 80}]}}
`

var swapFlags = []string{"--accept=downtime", "--dns-ttl=0s"}

type storeScene struct {
	*scene
	members int
	disks   []disk
}

func newStoreScene(t *testing.T, members int) *storeScene {
	s := &storeScene{scene: emptyScene(t, c), members: members}
	for i := range members {
		s.disks = append(s.disks, s.disk(s.from, fmt.Sprint("data-auth-", i)))
	}
	s.start(fmt.Sprintf(storeManifest, members) + ingressOf("auth", s.host, "/=auth"))
	s.eventuallyNames(s.from, s.allIn(s.from))
	return s
}

func (s *storeScene) allIn(namespace string) (pods []string) {
	for i := range s.members {
		pods = append(pods, fmt.Sprintf("auth-%d in %s", i, namespace))
	}
	return pods
}

// eventuallyNames requires the ready endpoints of a headless Service, from which DNS makes a record for each pod.
func (s *storeScene) eventuallyNames(namespace string, wanted []string) {
	s.Helper()
	cluster.Eventually(s, fmt.Sprintf("peers.%s names %v", namespace, wanted), func(ctx context.Context) error {
		var all discoveryv1.EndpointSliceList
		var found []string
		err := s.Client.List(ctx, &all, client.InNamespace(namespace), client.MatchingLabels{discoveryv1.LabelServiceName: "peers"})
		for _, slice := range all.Items {
			for _, endpoint := range slice.Endpoints {
				if *endpoint.Conditions.Ready {
					found = append(found, ptr.Deref(endpoint.Hostname, "")+" in "+endpoint.TargetRef.Namespace)
				}
			}
		}
		if slices.Sort(found); err == nil && !slices.Equal(found, wanted) {
			err = fmt.Errorf("it names %v", found)
		}
		return err
	})
}

func (s *storeScene) bothNames(wanted []string) {
	s.Helper()
	s.eventuallyNames(s.from, wanted)
	s.eventuallyNames(s.to, wanted)
}

func (s *storeScene) set(namespace string) *appsv1.StatefulSet {
	return get[appsv1.StatefulSet](s.scene, namespace, "auth")
}

// assertVolumes requires each volume's file, claim and policy.
func (s *storeScene) assertVolumes(namespace string, policy corev1.PersistentVolumeReclaimPolicy) {
	s.Helper()
	for _, d := range s.disks {
		volume, claim := get[corev1.PersistentVolume](s.scene, "", d.namespace+"-"+d.claim), get[corev1.PersistentVolumeClaim](s.scene, namespace, d.claim)
		require.NotNil(s, claim, d.claim)
		assert.FileExists(s, filepath.Join(d.folder, "rows"))
		assert.Equal(s, claim.UID, volume.Spec.ClaimRef.UID, d.claim)
		assert.Equal(s, policy, volume.Spec.PersistentVolumeReclaimPolicy, d.claim)
	}
}

// pauseBetweenMembers ends a run in the wait for DNS that follows the first member.
func (s *storeScene) pauseBetweenMembers(verb string, wanted []string, flags ...string) {
	ctx, interrupt := context.WithCancel(s.Context())
	defer interrupt()
	printed, progress := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		args := append([]string{"handover", "--kubeconfig", s.user.Kubeconfig}, s.args(verb, "auth", append(flags, "--dns-ttl=1h")...)...)
		cli.Run(ctx, args, genericiooptions.IOStreams{In: strings.NewReader(""), Out: io.Discard, ErrOut: progress})
		assert.NoError(s, progress.Close())
	})
	var said []string
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if said = append(said, lines.Text()); strings.Contains(lines.Text(), "to expire in DNS") {
			interrupt()
		}
	}
	running.Wait()
	require.Error(s, ctx.Err(), "it did not wait: %s", strings.Join(said, "\n"))
	s.bothNames(wanted)
}

func TestBothNamesLeadToWhicheverMembersRun(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 3)
	old, moved := s.allIn(s.from), s.allIn(s.to)
	s.bind("handover-mover")
	assert.Contains(t, s.blockers("auth", "permissions")[0].Fix, "handover-volume-mover")
	for _, role := range []string{"handover-granter", "handover-volume-mover"} {
		s.mustKubectl("create", "clusterrolebinding", s.from+role, "--clusterrole", role, "--user", "mover-"+s.from)
	}
	s.expect(0, "move", append(swapFlags, "--until=deploy")...)
	s.bothNames(old)
	s.assertVolumes(s.from, "Retain")

	s.pauseBetweenMembers("move", []string{old[0], old[1], moved[2]})
	s.expect(0, "move", "--dns-ttl=0s")
	s.bothNames(moved)
	s.assertReaches(s.address, s.to)
	s.assertVolumes(s.to, "Retain")
	assert.Nil(t, s.set(s.to).Spec.Ordinals)
	assert.Regexp(t, "Volume: .*Bound.*"+s.to+".*data-auth-0.*, original policy Delete", s.expect(0, "status").stdout)

	s.pauseBetweenMembers("rollback", []string{old[0], moved[1], moved[2]})
	s.expect(0, "rollback", "--dns-ttl=0s")
	s.bothNames(old)
	s.assertVolumes(s.from, "Retain")

	// A second attempt takes over what the rollback left.
	s.expect(0, "move", swapFlags...)
	s.bothNames(moved)
	s.expect(0, "cleanup")
	s.assertVolumes(s.to, "Delete")
	s.eventuallyNone(s.from, &corev1.PersistentVolumeClaimList{})
	assert.EqualValues(t, "Delete", s.set(s.to).Spec.PersistentVolumeClaimRetentionPolicy.WhenScaled)
	s.bothNames(moved)
	s.expect(0, "status")
}

func TestARollbackBeforeTheSwapLeavesNoTrace(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	before := get[corev1.Pod](s.scene, s.from, "auth-0").UID
	s.expect(0, "move", append(swapFlags, "--until=deploy")...)
	s.expect(0, "rollback")
	s.assertRolledBack()
	s.assertVolumes(s.from, "Delete")
	s.eventuallyNone(s.to, &corev1.PersistentVolumeClaimList{})
	assert.Equal(t, before, get[corev1.Pod](s.scene, s.from, "auth-0").UID)
	assert.Empty(t, s.set(s.from).Annotations)
	assert.Empty(t, get[corev1.PersistentVolume](s.scene, "", s.from+"-data-auth-0").Annotations)
}

func TestAMemberThatDoesNotGetReadySendsItsVolumeBack(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 2)
	untouched := get[corev1.Pod](s.scene, s.from, "auth-0").UID
	s.expect(0, "move", append(swapFlags, "--until=deploy")...)
	s.patch(s.set(s.to), `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"example.com/store:never-ready","volumeMounts":[{"name":"data","mountPath":"/srv"}]}]}}}}`)
	got := s.expect(1, "move", "--accept=differences", "--dns-ttl=0s", "--timeout=10s")
	assert.Contains(t, got.stderr, "a gate failed at swap")
	assert.Contains(t, got.stderr, "The move was rolled back.")
	s.eventuallyNames(s.from, s.allIn(s.from))
	s.expect(0, "cleanup")
	s.assertVolumes(s.from, "Delete")
	assert.Equal(t, untouched, get[corev1.Pod](s.scene, s.from, "auth-0").UID)
}

// Its controller scales no pod away while another is not ready.
func TestARollbackTakesMembersFromASetThatIsDown(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 2)
	s.expect(0, "move", swapFlags...)
	for _, name := range []string{"auth-0", "auth-1"} {
		unready := client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`))
		require.NoError(t, s.Client.Status().Patch(t.Context(), get[corev1.Pod](s.scene, s.to, name), unready))
	}
	s.bothNames(nil)
	s.expect(0, "rollback", "--dns-ttl=0s")
	s.bothNames(s.allIn(s.from))
	s.assertVolumes(s.from, "Retain")
}

func TestAMemberAddedAfterTheMoveComesBackWithItsVolume(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	s.expect(0, "move", swapFlags...)
	s.members, s.disks = 2, append(s.disks, s.disk(s.to, "data-auth-1"))
	s.patch(s.set(s.to), `{"spec":{"replicas":2}}`)
	s.bothNames(s.allIn(s.to))
	s.expect(0, "rollback", "--dns-ttl=0s")
	s.bothNames(s.allIn(s.from))
	s.expect(0, "cleanup", "--remove-alias")
	s.assertVolumes(s.from, "Delete")
	s.eventuallyNone(s.to, &corev1.PersistentVolumeClaimList{})
}

func TestNothingStopsIfTheNewPodWouldBeRefused(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	assert.Contains(t, s.expect(1, "plan", append(swapFlags, "--export", t.TempDir())...).String(), "A move by commits cannot move StatefulSet/auth.")
	assert.Contains(t, s.expect(1, "plan", append(swapFlags, "--forward=alias")...).String(), "An alias cannot move StatefulSet/auth")
	before := get[corev1.Pod](s.scene, s.from, "auth-0").UID
	s.expect(0, "move", append(swapFlags, "--until=deploy")...)
	s.create(s.to, `{apiVersion: v1, kind: ResourceQuota, metadata: {name: full}, spec: {hard: {pods: "0"}}}`)
	cluster.Eventually(t, "the quota is counted", func(context.Context) error {
		if len(get[corev1.ResourceQuota](s.scene, s.to, "full").Status.Hard) == 0 {
			return errors.New("not yet")
		}
		return nil
	})
	assert.Contains(t, s.expect(1, "move").stderr, "would be refused, so the one that runs was not stopped")
	assert.Equal(t, before, get[corev1.Pod](s.scene, s.from, "auth-0").UID)
	s.expect(0, "rollback")
	s.assertRolledBack()
}

func TestWhatCannotRunTwiceStopsFirstWithoutAVolume(t *testing.T) {
	t.Parallel()
	for name, change := range map[string][2]string{
		"recreate":  {"spec:\n  selector", "spec:\n  strategy: {type: Recreate}\n  selector"},
		"host-port": {"name: main,", "name: main, ports: [{containerPort: 8080, hostPort: 8080}],"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := emptyScene(t, c)
			s.start(strings.Replace(workloadOf("auth", "example.com/auth:1"), change[0], change[1], 1) + ingressOf("auth", s.host, "/=auth"))
			assert.Contains(t, s.blockers("auth", "downtime")[0].Found, map[string]string{"recreate": "Recreate strategy", "host-port": "holds a port"}[name])
			s.expect(0, "move", append(swapFlags, "--until=swap")...)
			s.eventuallyNone(s.from, &corev1.PodList{})
			s.assertReaches(s.address, s.to)
			s.expect(0, "move")
			s.assertMoved()
			s.expect(0, "rollback")
			s.assertRolledBack()
		})
	}
}

func TestAWorkloadThatRunsTwiceAfterARollbackIsDrift(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start(strings.Replace(workloadOf("auth", "example.com/auth:1"), "spec:\n  selector", "spec:\n  strategy: {type: Recreate}\n  selector", 1))
	s.expect(0, "move", swapFlags...)
	s.expect(0, "rollback")
	s.patch(s.deployment(s.to, "auth"), `{"spec":{"replicas":1}}`)
	assert.Contains(t, s.expect(1, "status").stdout, "must not run twice")
	s.expect(0, "rollback")
	assert.Zero(t, *s.deployment(s.to, "auth").Spec.Replicas)
}

// The caller's pods call the store by its bare name, and so reach it through an alias that the move replaces.
func TestAStoreFollowsACallerThatHasMovedAhead(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	s.mustKubectl("create", "service", "externalname", "auth", "--namespace", s.to, "--external-name", s.nameIn(s.from))
	s.expect(0, "move", append(swapFlags, "--until=deploy")...)
	s.assertReaches(s.nameIn(s.to), s.from)
	s.expect(0, "move")
	s.assertReaches(s.nameIn(s.to), s.to)
	s.expect(0, "rollback")
	s.assertReaches(s.nameIn(s.to), s.from)
	s.assertVolumes(s.from, "Retain")
}

func TestAStoreMovesOnWhileItsFirstNamesStillAnswer(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 2)
	first := s.from
	s.expect(0, "move", swapFlags...)
	onward, before := *s, *s.scene
	onward.scene = &before
	onward.from, onward.to = s.to, s.Namespace(t, "third")
	assert.Contains(t, onward.expect(1, "plan", swapFlags...).stdout, "handover cleanup")
	s.expect(0, "cleanup")

	onward.expect(0, "move", swapFlags...)
	s.eventuallyNames(first, s.allIn(onward.to))
	s.expect(0, "cleanup") // The first move leaves the volumes to the second.
	onward.assertVolumes(onward.to, "Retain")
	onward.expect(0, "rollback", "--dns-ttl=0s")
	s.eventuallyNames(first, s.allIn(s.to))
	onward.expect(0, "cleanup")
	s.assertVolumes(s.to, "Delete")
}

func TestAServiceOfOneMemberMovesWithItsStore(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 2)
	s.create(s.from, "{apiVersion: v1, kind: Service, metadata: {name: first}, spec: {selector: {statefulset.kubernetes.io/pod-name: auth-0}, ports: [{name: http, port: 80}]}}")
	s.expect(0, "move", swapFlags...)
	s.assertReaches(serviceName("first", s.from), s.to)
	s.expect(0, "status")
	s.expect(0, "rollback", "--dns-ttl=0s")
	s.assertReaches(serviceName("first", s.from), s.from)
	s.assertReaches(serviceName("first", s.to), s.from)
}

func TestNothingStopsForAUserWhoMayNotPassTheVolume(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	s.expect(0, "move", swapFlags...)
	before := get[corev1.Pod](s.scene, s.to, "auth-0").UID
	s.bind("handover-mover")
	s.mustKubectl("create", "clusterrolebinding", s.from+"-granter", "--clusterrole", "handover-granter", "--user", "mover-"+s.from)
	assert.Contains(t, s.expect(1, "rollback").stderr, "nothing was stopped, since a later write would be refused")
	assert.Equal(t, before, get[corev1.Pod](s.scene, s.to, "auth-0").UID)
	s.bothNames(s.allIn(s.to))
	s.user = s.Access
	s.expect(0, "rollback")
	s.assertVolumes(s.from, "Retain")
}
