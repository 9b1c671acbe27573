//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/internal/traffic"
)

// deployDatabase applies a manifest with a StatefulSet, whose processes end in good order with the test.
func (s *scene) deployDatabase(set, manifest string) {
	s.Helper()
	c.Apply(s, s.from, manifest)
	s.Cleanup(func() {
		for _, namespace := range []string{s.from, s.to} {
			assert.NoError(s, c.Kubectl(context.WithoutCancel(s.Context()), "", "delete", "statefulset", set,
				"--namespace", namespace, "--cascade=foreground", "--ignore-not-found", "--timeout=1m").Err)
		}
	})
	s.awaitSet(set)
}

func (s *scene) awaitSet(set string) {
	s.Helper()
	s.kubectl("rollout", "status", "statefulset/"+set, "--namespace", s.from, "--timeout=5m")
}

func (s *scene) restartSet(set string) {
	s.Helper()
	s.note("restarting %s", set)
	s.kubectl("rollout", "restart", "statefulset/"+set, "--namespace", s.from)
	s.awaitSet(set)
}

// swap moves or rolls back what stops first.
func (s *scene) swap(verb string, ttl time.Duration) {
	s.Helper()
	flags := []string{"--dns-ttl=" + ttl.String()}
	if verb == "move" {
		flags = append(flags, "--accept=downtime")
	}
	s.handover(0, verb, flags...)
}

func memberHost(set string, ordinal int, service, namespace string) string {
	return fmt.Sprintf("%s-%d.%s", set, ordinal, serviceHost(service, namespace))
}

// livesByMember requires that each member has always had the same folder, and never two processes at once.
// Each has run in the namespaces given, in that order, and runs still.
func (s *scene) livesByMember(members int, namespaces ...string) map[string][]traffic.Life {
	s.Helper()
	byMember := map[string][]traffic.Life{}
	for _, life := range own.Lives(s.from, s.to) {
		byMember[life.Pod] = append(byMember[life.Pod], life)
	}
	require.Len(s, byMember, members)
	for member, lives := range byMember {
		ranIn := []string{lives[0].Namespace}
		for i, next := range lives[1:] {
			ranIn = append(ranIn, next.Namespace)
			assert.Equal(s, lives[i].Folder, next.Folder, member)
			assert.True(s, !lives[i].Ended.IsZero() && lives[i].Ended.Before(next.Started), "two processes at once:\n%+v\n%+v", lives[i], next)
		}
		require.Equal(s, namespaces, ranIn, "where %s has run", member)
		assert.Zero(s, lives[len(lives)-1].Ended, "%s has ended", member)
	}
	return byMember
}
