package move

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

var modelSteps = []string{"preflight", "deploy", "swap", "overlap", "switch-ingress", "forward", "observe", "scale-down"}

const modelDeploy, modelSwap, modelOverlap, modelForward, modelEnd = 1, 2, 3, 5, 7

// modelProgress is how far the move has come, by exit codes and status.
type modelProgress struct {
	// phase is empty before the first move.
	phase string
	// reached is the last step that is known to be done, and attempted the last that may have begun.
	reached, attempted int
	// accepted is set once the move under way has been told to accept differences, which it remembers.
	accepted bool
	// interrupted lasts from a killed run to the next that succeeds.
	interrupted bool
	// drifted is set while an old workload has come back.
	drifted             bool
	rolledBack, cleaned bool
	// broken are the workloads whose callers a person has cut off.
	broken []string
}

// modelRun is one run of a verb.
type modelRun struct {
	verb    string
	until   int
	accepts bool
	killed  bool
	result
}

func (r modelRun) succeeded() bool { return r.code == 0 && !r.killed }

// drawVerb favours the verbs that make sense in each phase, since a run is what costs.
func (w *modelWorld) drawVerb() {
	step := func() { w.move(min(modelEnd, w.reached+1+w.random.IntN(4))) }
	finish := func() { w.move(modelEnd) }
	rollback := func() { w.verb(modelRun{verb: "rollback"}) }
	cleanup := func() { w.verb(modelRun{verb: "cleanup"}) }
	killMove, killRollback := func() { w.kill("move") }, func() { w.kill("rollback") }
	modelPick(w.random, map[string][]func(){
		"":             {step, step, step, step, finish, killMove},
		"moving":       {step, step, step, finish, finish, finish, killMove, killMove, rollback, rollback, killRollback},
		"moved":        {rollback, rollback, rollback, rollback, killRollback, finish, cleanup, w.moveOn},
		"rolling-back": {rollback, rollback, killRollback, finish},
		"rolled-back":  {step, finish, finish, killMove, cleanup},
	}[w.phase]...)()
}

func (w *modelWorld) move(until int) {
	if until == modelSwap && w.data == nil {
		until = modelOverlap
	}
	if until == modelEnd {
		w.verb(modelRun{verb: "move", until: until})
	} else {
		w.verb(modelRun{verb: "move", until: until}, "--until", modelSteps[until])
	}
}

func (w *modelWorld) carries() []string {
	if w.any(func(m *modelMember) bool { return m.kind.Kind == "NetworkPolicy" }) {
		return []string{"network-policy"}
	}
	return nil
}

func (w *modelWorld) verb(run modelRun, more ...string) result {
	w.settle()
	if run.verb == "move" {
		more = append(more, "--forward", w.way, "--weights=100", "--carry="+strings.Join(w.carries(), ","), "--accept="+strings.Join(w.accepts(), ","))
	}
	if run.verb == "cleanup" && w.data != nil && w.any(func(m *modelMember) bool { return m.hasData() && (m.differs() || m.waived) }) {
		w.data.allowLeftovers()
	}
	run.result = w.run("", w.args(run.verb, w.selection, append(more, "--timeout=40s")...)...)
	w.did("%s %s: exit %d", run.verb, strings.Join(more, " "), run.code)
	w.tally.add(run.verb + map[bool]string{true: " succeeded", false: " refused"}[run.code == 0])
	require.NotContains(w, run.stderr, "gave up after", "a verb that cannot finish refuses at once")
	// Exit 2 is for a selection of which people have left nothing.
	require.True(w, run.code < 2 || w.any((*modelMember).harmed), run.result)
	w.judge(run)
	return run.result
}

// moveOn takes a worker to a third namespace.
func (w *modelWorld) moveOn() {
	at := slices.IndexFunc(w.members, func(m *modelMember) bool {
		return (m.role == modelWorker || m.role == modelSingleton) && m.sides[modelNew].active()
	})
	if at >= 0 && w.third == "" && !w.any((*modelMember).harmed) {
		w.settle()
		m := w.members[at]
		w.third = w.Namespace(w, "third")
		modelDeleteLater(w, w.third)
		onward := &scene{TB: w.TB, Cluster: w.Cluster, user: w.user, from: w.to, to: w.third}
		w.did("%s moves on", m)
		onward.expectOf(strings.ToLower(m.String()), 0, "move", "--timeout=40s")
		w.tally.add("later moves")
		m.movedOn = true
		w.look(m)
	}
	w.verb(modelRun{verb: "rollback"})
}

type modelStatus struct {
	Phase                string
	Drift, Next, Refused []string
	code                 int
}

// modelStatusOf has no phase if no move is recorded.
func (s *scene) modelStatusOf(selection string) (status modelStatus) {
	s.Helper()
	got := s.run("", slices.Concat([]string{"status", "--from", s.from, "-o", "json"}, strings.Fields(selection))...)
	if status.code = got.code; got.code != 2 {
		require.NoError(s, json.Unmarshal([]byte(got.stdout), &status), got)
	}
	return status
}

// followNext runs a command that status prints, again and again, until the move has ended.
func (w *modelWorld) followNext() {
	const mostCommands = 8
	for range mostCommands {
		w.settle()
		status := w.modelStatusOf(w.selection)
		require.Equal(w, w.phase, status.Phase, "%+v", status)
		if len(status.Next) == 0 {
			// Whoever has deleted what the move needs must put it back first.
			mayBeStuck := len(w.broken) > 0 || w.any(func(m *modelMember) bool { return m.role == modelConfiguration && m.sides[modelOld].deleted })
			require.True(w, mayBeStuck || w.phase != "moving" && w.phase != "rolling-back", "the move is stuck: %+v", status)
			return
		}
		command := modelPick(w.random, status.Next...)
		words := strings.Fields(command)
		run := modelRun{verb: words[1], until: modelEnd, accepts: strings.Contains(command, "differences")}
		flags := slices.DeleteFunc(words[2:], func(word string) bool { return slices.Contains([]string{"--all", "web", "service/web"}, word) })
		got := w.verb(run, flags...)
		require.Zero(w, got.code, "status printed %s: %s", command, got)
		if run.verb == "cleanup" && !w.oneIn(4) {
			return // Little is left to do, and each look costs as much as a verb.
		}
	}
	require.Fail(w, "the commands that status prints reach no end")
}
