package promise

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

// TestReleasedBehaviour uses every command, in situations that bring out its exit codes and the documented fields of its JSON.
func TestReleasedBehaviour(t *testing.T) {
	t.Parallel()
	s := session{t, Facts{}}
	s.useFiles()
	// The webhook would refuse some of these objects.
	s.kubectl("create -f testdata/cluster.yaml")
	s.run("doctor", "not installed", "")
	s.run("plan", "an obstacle", "auth --from old --to new --forward bridge")

	profile, err := c.FreeAddresses(1)
	require.NoError(t, err)
	webhook, err := c.InstallWebhook(t.Context(), cluster.WebhookOptions{Args: []string{"--profile-address=" + profile[0]}})
	require.NoError(t, err)
	s.kubectl("rollout status deployment/handover --timeout 3m --namespace " + cluster.ReleaseNamespace)
	s.kubectl("rollout status deployment/auth --timeout 3m --namespace old")
	s.useExceptions()
	s.useMoves()
	Keep(t, "webhook.tsv", webhookFacts(t, webhook, profile[0]))
	s.run("exception prune", "expired exceptions", "")
	Keep(t, "behaviour.tsv", s.facts)

	for name := range Released(t, "commands.tsv") {
		if command, ok := strings.CutSuffix(strings.TrimPrefix(name, "handover "), " --output"); ok {
			assert.NotEmpty(t, s.facts[command+" -o json"], "this test gets no JSON from the command %s", command)
		}
	}
}

func (s session) useFiles() {
	s.run("version", "always", "")
	s.run("version", "an unknown flag", "--no-such-flag")
	s.run("gatekeeper export", "by default", "")
	s.run("check", "no violation", "-f testdata/overlap.yaml")
	s.run("check", "violations", "-f testdata/clash.yaml")
	s.run("check", "a missing file", "-f testdata/missing.yaml")
	s.run("audit", "clean files", "-f testdata/overlap.yaml")
	s.run("audit", "violations in files", "-f testdata/clash.yaml")
	s.run("exception grant", "a dry run", "guest --for 1h --reason trial --host auth.example.com --peer old --dry-run")
	s.run("exception grant", "no reason", "guest --for 1h")
	s.run("status", "no kubeconfig", "--kubeconfig testdata/missing.yaml")
}

func (s session) useExceptions() {
	s.run("doctor", "installed", "")
	s.run("check", "denied by the cluster", "--cluster -f testdata/overlap.yaml")
	s.run("exception grant", "too long", "guest --for 100h --reason trial")
	s.run("exception grant", "admitted", "guest --for 1h --reason trial --host auth.example.com --peer old")
	s.kubectl("create -f testdata/overlap.yaml")
	s.run("exception list", "some are invalid", "")
	s.run("audit", "findings", "")
	s.run("exception revoke", "an exception", "guest")
	s.run("exception revoke", "a missing namespace", "missing")
	s.kubectl("delete -f testdata/overlap.yaml")
}

func (s session) useMoves() {
	const (
		service = "auth --from old"
		back    = service + " --yes --settle 0s --drain 0s --timeout 3m"
		onward  = back + " --to new --soak 0s --accept rbac-binding"
	)
	s.run("consumers", "none", "unused --from old")
	s.run("consumers", "some", "database --from old --to new")
	s.run("consumers", "cannot look everywhere", "database --from old --as reader")
	s.run("status", "no such move", service)
	s.run("plan", "blocked", service+" --to new")
	s.run("plan", "accepted", service+" --to new --accept rbac-binding")
	s.run("plan", "a missing Service", "missing --from old --to new")

	s.run("move", "until a step", onward+" --until overlap")
	s.noteKeys()
	s.run("plan", "resumed", service+" --to new")
	s.run("cleanup", "an unfinished move", service+" --yes")
	s.run("move", "a gate fails", onward+" --soak 1s", "--gate-command", "exit 1")
	s.run("move", "to the end", onward)
	s.noteKeys()
	s.run("status", "moved", service)
	s.kubectl("scale deployment/auth --namespace old --replicas 1")
	s.run("status", "drift", service)
	s.run("status", "a list with drift", "")
	s.kubectl("scale deployment/auth --namespace old --replicas 0")
	s.run("rollback", "after the end", back)
	s.run("cleanup", "after a rollback", service+" --yes --remove-alias")
}
