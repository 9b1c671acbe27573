package preflight_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/preflight"
)

// scenario takes one check through a series of states of the cluster.
type scenario struct {
	check, name string
	steps       []step
}

// step changes the cluster, and then wants exactly these findings of the check. Wanting none makes it a near miss.
type step struct {
	apply string
	do    func(*world)
	// paste runs the commands that the last step's findings printed.
	paste bool

	bridge bool
	scope  preflight.Scope
	// toNew moves to $NEW instead of $TO.
	toNew bool
	// want is as summary gives it. "…" stands for any text.
	want string
	// final is whether --accept fails to pass the first of them.
	final bool
}

func scenarios() []scenario {
	return slices.Concat(workloadScenarios, targetScenarios, callerScenarios, networkScenarios, identityScenarios, gitOpsScenarios, istioScenarios,
		waypointScenarios, gatewayScenarios, referenceScenarios, customRouteScenarios, controllerScenarios, neighbourScenarios, consentScenarios,
		gainScenarios, widerScenarios, guardScenarios, dataScenarios, stateScenarios, straddlingScenarios)
}

func TestChecks(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios() {
		t.Run(s.check+"/"+s.name, func(t *testing.T) {
			t.Parallel()
			s.play(newWorld(t))
		})
	}
}

func (s scenario) play(w *world) {
	var last, all []preflight.Finding
	for i, st := range s.steps {
		w.apply(st.apply)
		if st.do != nil {
			st.do(w)
		}
		if st.paste {
			w.pasteAll(last)
		}
		if st.paste && st.toNew { // No Pod can be tried there before this.
			w.paste("kubectl wait --for create serviceaccount/default --namespace $NEW")
		}
		input := w.input(c.Access)
		input.Scope = st.scope
		if st.bridge {
			input.Forward = preflight.Bridge
		}
		if st.toNew {
			input.To = w.names.Replace("$NEW")
		}
		before := all
		all = preflight.Run(input)
		if st.paste {
			assert.Subset(w, blockingKeys(before), blockingKeys(all), "the fix of step %d added a blocker", i)
		}
		last = only(s.check, all)
		w.requireFindings(st.want, last, "step %d", i+1)
		if s.judgesFinal() && len(last) > 0 {
			assert.Equal(w, st.final, last[0].Final, "step %d", i+1)
		}
	}
}

// judgesFinal holds for a scenario that says of each of its findings whether it is final.
func (s scenario) judgesFinal() bool {
	return slices.ContainsFunc(s.steps, func(st step) bool { return st.final })
}

func blockingKeys(findings []preflight.Finding) []string {
	keys := []string{}
	for _, f := range preflight.Blocking(findings) {
		keys = append(keys, f.Key())
	}
	return keys
}

func (w *world) pasteAll(findings []preflight.Finding) {
	require.NotEmpty(w, findings)
	for _, f := range findings {
		require.NotEmpty(w, f.Commands, f.Key())
		for _, command := range f.Commands {
			w.paste(command)
		}
	}
}

func (w *world) requireFindings(want string, findings []preflight.Finding, context ...any) {
	w.Helper()
	pattern := strings.ReplaceAll(regexp.QuoteMeta(w.names.Replace(want)), "…", ".*")
	require.Regexp(w, "^"+pattern+"$", summary(findings), context...)
	for _, f := range findings {
		assert.NotEmpty(w, f.Breaks, f.Key())
		assert.NotEmpty(w, f.Fix, f.Key())
	}
}

func TestEachCheckIsTrippedAndNearlyMissed(t *testing.T) {
	t.Parallel()
	// These need other users, clusters, webhooks or a whole plan, and have tests of their own.
	apart := []string{"unseen", "permissions", "exception-grant", "peer-cluster", "overlap-refused", "unknown-fields", "bridge-balancer", "claim-deletion", "release-data", "privileges"}
	tripped, missed := slices.Clone(apart), slices.Clone(apart)
	for _, s := range scenarios() {
		for _, st := range s.steps {
			if st.want == "" {
				missed = append(missed, s.check)
			} else {
				tripped = append(tripped, s.check)
			}
		}
	}
	assert.Subset(t, tripped, preflight.IDs())
	assert.Subset(t, missed, preflight.IDs())
}

func TestAPlainServiceHasNoFindingsAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(deployment("replicas: 1", "", "") + ingress("$FROM/auth", ""))
	w.runningPods(w.from, 1)
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	w.requireFindings("", preflight.Run(w.input(proxy.Access)))
	assert.Zero(t, proxy.Writes())
}

func pods(count int) func(*world) { return func(w *world) { w.runningPods(w.from, count) } }

func shell(command string) func(*world) { return func(w *world) { w.paste(command) } }
