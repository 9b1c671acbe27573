//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The baseline shows what these steps cost where nothing refuses them.
func TestStepsOutOfOrderAreDeniedAndFailNoRequest(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	first := s.startCallers("first", s.from)
	denied := func(remedy string, args ...string) {
		t.Helper()
		assert.Regexp(t, `(?s)move-order: .*handover `+remedy+` auth --from `+s.from, c.Kubectl(t.Context(), "", args...).Stderr, args)
	}
	patch := func(spec string) []string {
		return []string{"patch", "service", "auth", "-n", s.from, "--type=merge", "-p", `{"spec": {` + spec + `}}`}
	}

	s.handover(0, "move", "--until", "deploy")
	denied("rollback", "delete", "ingress", "auth", "-n", s.from)
	denied("rollback", patch(`"type": "ExternalName", "externalName": "auth.`+s.to+`.svc.cluster.local"`)...)

	s.handover(0, "move")
	denied("rollback", patch(`"selector": {"app": "auth"}`)...)
	denied("cleanup", "delete", "service", "auth", "-n", s.from)
	denied("cleanup", "delete", "service", "auth", "-n", s.to)

	s.handover(0, "cleanup")
	first.assertNoFailure("the move and the cleanup")
	first.assertAnsweredBy(s.to, "after the cleanup")
}
