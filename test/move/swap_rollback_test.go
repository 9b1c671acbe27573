package move

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
