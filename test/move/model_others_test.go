package move

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// othersAct is what people do between two verbs. Mostly they work on the side that serves: one edit to the other
// excuses a refusal, and so hides what the verb would have made of the rest.
func (w *modelWorld) othersAct() {
	if !*modelEdits {
		return
	}
	serving := modelOld
	if w.phase == "moved" {
		serving = modelNew
	}
	// One difference is enough for a rollback to refuse, so a second would hide that the first went unseen.
	if w.phase == "moved" || w.oneIn(4) {
		modelPick(w.random, func(*modelMember) {}, w.editOneSide, w.editOneSide, w.editOneSide, w.editBothSides, w.stop, w.remove, w.restart)(modelPick(w.random, w.members...))
		return
	}
	for _, m := range w.members {
		if !w.oneIn(4) {
			w.edit(m, modelPick(w.random, 1, 1, 5), serving)
		}
	}
	if w.oneIn(3) {
		modelPick(w.random, w.editBothSides, w.stop, w.remove, w.scaleUp)(modelPick(w.random, w.members...))
	}
}

func (w *modelWorld) editOneSide(m *modelMember) {
	w.edit(m, 1, modelPick(w.random, modelOld, modelNew, modelNew))
}

func (w *modelWorld) editBothSides(m *modelMember) {
	if !m.differs() {
		w.edit(m, 1, modelOld, modelNew)
	}
}

// mayTouch leaves alone what stands in for a Service, and what is yet to be adopted: the two must be alike for that.
func (w *modelWorld) mayTouch(m *modelMember, side int) bool {
	it := m.sides[side]
	return it.object != nil && !m.settled && !m.movedOn && !it.isAlias() && (side == modelOld || !it.forwards()) &&
		(!m.adopted || w.reached >= modelOverlap) && (m.role != modelAddress || !w.interrupted) && !w.isChangingSides(m)
}

// modelWiring matches what a Service's callers, and a Service that forwards to it, depend on.
var modelWiring = regexp.MustCompile(`^Service\.spec\.(type|ports\.(name|port|protocol))$`)

// edit changes as many fields as it finds valid values for, in one write to each side.
func (w *modelWorld) edit(m *modelMember, count int, sides ...int) {
	if slices.ContainsFunc(sides, func(side int) bool { return !w.mayTouch(m, side) }) {
		return
	}
	rewires := !slices.Contains(sides, modelNew) && !m.sides[modelOld].forwards() && !m.sides[modelNew].forwards() && !m.adopted
	var changes []func(map[string]any)
	for tries := 4 * count; tries > 0 && len(changes) < count; tries-- {
		field := w.drawField(m)
		slow := strings.HasSuffix(field.name, ".minReadySeconds") // It would add a second to every rollout.
		if slow || m.hasData() && modelOfMembers.MatchString(field.name) || modelWiring.MatchString(field.name) && (!rewires || field.name == "Service.spec.type" && m.app != "edge") {
			continue
		}
		more := append(slices.Clip(changes), w.changeOf(field, w.oneIn(4)))
		if w.write(m, sides[0], more, client.DryRunAll) {
			changes = more
		}
	}
	for _, side := range sides {
		w.apply(m, side, changes...)
	}
	if !m.differs() && m.changed(modelNew) {
		// When a move notes that the two agree again is its own affair, so they stay that way.
		m.base, m.settled = m.sides[modelNew].content, true
	}
}

// drawField goes down one level at a time, or a workload's few fields of its own would be lost among its pods'.
func (w *modelWorld) drawField(m *modelMember) modelField {
	fields := modelFields()[m.kind.Kind]
	for depth := 0; len(fields) > 1 && !w.oneIn(3); depth++ {
		branches := map[string][]modelField{}
		for _, field := range fields {
			branches[field.path[depth].key] = append(branches[field.path[depth].key], field)
		}
		fields = branches[modelPick(w.random, slices.Sorted(maps.Keys(branches))...)]
	}
	return modelPick(w.random, fields...)
}

func (w *modelWorld) changeOf(field modelField, remove bool) func(map[string]any) {
	w.edits++
	writer := modelWriter{number: w.edits, domain: w.host, remove: remove}
	return func(object map[string]any) { writer.write(object, field) }
}

// write reports whether the API server and the webhook admit the changes.
func (w *modelWorld) write(m *modelMember, side int, changes []func(map[string]any), options ...client.PatchOption) bool {
	object := m.sides[side].object.DeepCopy()
	for _, change := range changes {
		change(object.Object)
	}
	err := w.Client.Patch(w.Context(), object, client.MergeFrom(m.sides[side].object), options...)
	return w.admitted(err)
}

func (w *modelWorld) admitted(err error) bool {
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsServiceUnavailable(err) {
		return false
	}
	require.NoError(w, err)
	return true
}

// apply reports whether the content has changed.
func (w *modelWorld) apply(m *modelMember, side int, changes ...func(map[string]any)) bool {
	before := m.sides[side].content
	if len(changes) == 0 || !w.write(m, side, changes) {
		return false
	}
	w.look(m)
	difference := m.sides[side].content.against(before)
	if difference != "" {
		w.did("  %s in %s: %s", m, w.namespaceOf(side), difference)
		w.tally.add("edits")
	}
	return difference != ""
}

func (w *modelWorld) set(m *modelMember, side int, field string, value any) bool {
	defer w.look(m)
	return w.write(m, side, []func(map[string]any){func(object map[string]any) {
		require.NoError(w, unstructured.SetNestedField(object, value, "spec", field))
	}})
}

// scaleUp must make no difference to any verb.
func (w *modelWorld) scaleUp(m *modelMember) {
	autoscaled := w.any(func(other *modelMember) bool { return other.app == m.app && other.kind.Group == "autoscaling" })
	if m.kind.Kind == "Deployment" && m.role != modelSingleton && !autoscaled && m.sides[modelOld].active() && w.set(m, modelOld, "replicas", int64(2)) {
		w.did("  %s scaled up in old", m)
	}
}

// restart is a pipeline that still deploys to the old namespace.
func (w *modelWorld) restart(m *modelMember) {
	if w.phase == "moved" && m.kind.Kind == "Deployment" && m.role != modelSingleton && !m.hasData() && !m.harmed() && w.mayTouch(m, modelOld) &&
		w.set(m, modelOld, "replicas", int64(1)) {
		w.drifted = true
		w.did("  %s started again in old", m)
	}
}

// mayHarm allows one stop or deletion for each workload and what belongs to it, so that something is left to move.
// TestDataSurvivesEachMishapAtEachStep harms those with data.
func (w *modelWorld) mayHarm(m *modelMember, side int) bool {
	return w.phase != "" && !m.hasData() && w.mayTouch(m, side) && m.sides[side].active() &&
		!w.any(func(other *modelMember) bool { return other.app == m.app && (other.harmed() || other.waived) })
}

func (w *modelWorld) stop(m *modelMember) {
	side := w.random.IntN(2)
	// Without its new pods a move fails its gate and rolls back, which other tests cover.
	failsGate := side == modelNew && m.role == modelServed && w.phase == "moving" && !w.isIdle(side)
	if !m.isWorkload() || m.kind.Kind == "DaemonSet" || failsGate || !w.mayHarm(m, side) {
		return
	}
	if m.kind.Kind == "CronJob" && w.set(m, side, "suspend", true) || m.kind.Kind != "CronJob" && w.set(m, side, "replicas", int64(0)) {
		m.sides[side].stopped = true
		w.noteHarm(m, side, "stopped")
	}
}

func (w *modelWorld) remove(m *modelMember) {
	side := w.random.IntN(2)
	if w.mayHarm(m, side) && w.admitted(w.Client.Delete(w.Context(), m.sides[side].object, client.PropagationPolicy("Background"))) {
		m.sides[side].object, m.sides[side].deleted = nil, true
		w.noteHarm(m, side, "deleted")
	}
}

// noteHarm records an outage that is the person's doing: nobody could keep a promise to someone who deletes what serves.
func (w *modelWorld) noteHarm(m *modelMember, side int, how string) {
	w.did("  %s %s in %s", m, how, w.namespaceOf(side))
	w.tally.add("objects " + how)
	if m.role == modelServed && !w.isIdle(side) || m.role == modelAddress && (side == modelOld || !w.isIdle(side)) {
		w.broken = append(w.broken, m.app)
	}
}
