package move

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestARollbackStopsNothingWhileAStrangerMountsTheClaim(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	s.expect(0, "move", swapFlags...)
	s.create(s.to, "{apiVersion: v1, kind: Pod, metadata: {name: backup}, spec: {containers: [{name: main, image: example.com/backup}], "+
		"volumes: [{name: data, persistentVolumeClaim: {claimName: data-auth-0}}]}}")
	assert.Contains(t, s.expect(1, "rollback").stderr, "Pod "+s.to+"/backup mounts the claim data-auth-0, and is no part of the move.")
	s.bothNames(s.allIn(s.to))
	s.mustKubectl("delete", "pod", "backup", "--namespace", s.to)
	s.expect(0, "rollback")
	s.bothNames(s.allIn(s.from))
}

func TestARollbackToASetThatWasScaledUpAgainStillGoesAMemberAtATime(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 2)
	s.expect(0, "move", swapFlags...)
	s.patch(s.set(s.from), `{"spec":{"replicas":2}}`)
	s.pauseBetweenMembers("rollback", []string{s.allIn(s.from)[0], s.allIn(s.to)[1]})
	assert.EqualValues(t, 1, *s.set(s.to).Spec.Replicas)
	s.expect(0, "rollback", "--dns-ttl=0s")
	s.bothNames(s.allIn(s.from))
}

// The old store may get ready only once what it calls has come back too.
func TestARollbackCanGoOnBeforeTheOldStoreIsReady(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	s.create(s.from, workloadOf("cache", "example.com/cache:1"))
	s.eventuallyReaches(serviceName("cache", s.from), s.from)
	s.expectOf("--all", 0, "move", swapFlags...)
	image := func(tag string) {
		s.patch(s.set(s.from), `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"example.com/store:`+tag+`"}]}}}}`)
	}
	image("never-ready")
	assert.Contains(t, s.expectOf("--all", 1, "rollback", "--accept=differences", "--timeout=5s").stderr, "add --accept capacity")
	s.expectOf("--all", 1, "rollback", "--accept=capacity,differences", "--timeout=10s")
	s.assertReaches(serviceName("cache", s.from), s.from)

	image("1")
	s.mustKubectl("delete", "pod", "auth-0", "--namespace", s.from)
	s.expectOf("--all", 0, "rollback", "--accept=differences")
	s.bothNames(s.allIn(s.from))
}

// The store is a block device, behind a route that is weighted and a canary.
func TestAGateThatFailsAfterTheSwapSendsTheDataAndTheRoutesBack(t *testing.T) {
	installModelGateway(t)
	t.Parallel()
	s := &storeScene{scene: modelScene(t), members: 1}
	s.create("", fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s-device}, spec: {accessModes: [ReadWriteOnce], volumeMode: Block, capacity: {storage: 1Gi}, "+
		"hostPath: {path: /tmp/%[1]s}, claimRef: {namespace: %[1]s, name: data-auth-0}}}", s.from))
	store := strings.NewReplacer("accessModes:", "volumeMode: Block, storageClassName: '', accessModes:", "volumeMounts:", "volumeDevices:", "mountPath:", "devicePath:")
	s.start(store.Replace(fmt.Sprintf(storeManifest, 1)) + s.servedIngress("nginx", "", "/=auth") + modelHTTPRoute("api", "auth", s.host))
	holder := func() string {
		return get[corev1.PersistentVolume](s.scene, "", s.from+"-device").Spec.ClaimRef.Namespace
	}
	flags := append([]string{"--weights=50,100", "--controller=ingress-nginx"}, swapFlags...)

	got := s.expect(1, "move", append(flags, `--gate-command=test "$HANDOVER_STEP" != observe`)...)
	assert.Contains(t, got.stderr, "The move was rolled back.")
	assert.Equal(t, s.from, holder())
	assert.Nil(t, s.ingress(s.to, "auth"))
	s.bothNames(s.allIn(s.from))

	s.expect(0, "move", flags...)
	assert.Contains(t, s.expect(1, "cleanup", "--to-alias").stderr, "--accept headless")
	s.expect(0, "cleanup", "--purge")
	assert.Equal(t, s.to, holder())
	assert.Nil(t, s.ingress(s.from, "auth"))
	s.bothNames(s.allIn(s.to))
}
