package stage

import (
	"fmt"
	"reflect"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
)

// Edit is one write. It holds only if the object is still as planning saw it; otherwise the stage is planned again.
// One with neither a key nor a procedure is only a line of the plan.
type Edit struct {
	Key view.Key
	// Result returns what should be stored in place of what is, nil for nothing. It may change its argument.
	Result func(stored *view.Object) *view.Object
	// Says is the edit's line in the plan, and Undo what a rollback does about it.
	Says, Undo string
	// Disown gives up the written fields afterwards. A pipeline that applies on the server, as Helm 4 does,
	// would otherwise be refused any change to them.
	Disown bool

	// Stored notes in the journal what the object has become, once it is written. The server may have added to it.
	Stored func(j *journal.Journal, stored *view.Object)
	// Live is run in place of the plain write when the move is not made by commits.
	Live Procedure
	// Try finds out, without writing, whether Live would be refused.
	Try Procedure
	// ByHand is the command that does Live's work in a move by commits.
	ByHand string
	// Needs are the rights that Live uses.
	Needs []Right
}

// Right is one verb on a resource, spelled as kubectl does, in a namespace or in the cluster.
type Right struct{ Verb, Resource, Namespace string }

// Allowed asks the API server whether the user has the right.
func (r Right) Allowed(v *view.View) (bool, error) {
	ctx, c := v.Client()
	resource := schema.ParseGroupResource(r.Resource)
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: r.Verb, Group: resource.Group, Resource: resource.Resource, Namespace: r.Namespace},
	}}
	err := c.Create(ctx, review)
	return review.Status.Allowed, err
}

// RightsOn returns verbs on the resource that a key names.
func RightsOn(key view.Key, verbs ...string) (rights []Right) {
	for _, verb := range verbs {
		rights = append(rights, Right{verb, key.Resource(), key.Namespace})
	}
	return rights
}

// Create makes an object that does not exist.
func Create(object client.Object) Edit {
	wanted := view.Unstructured(object)
	return Edit{Key: view.KeyOf(wanted), Result: func(stored *view.Object) *view.Object {
		if stored != nil {
			return stored
		}
		return wanted.DeepCopy()
	}}
}

// ChangeAt changes an object if it exists.
func ChangeAt(key view.Key, change func(*view.Object)) Edit {
	return Edit{Key: key, Result: func(stored *view.Object) *view.Object {
		if stored != nil {
			change(stored)
		}
		return stored
	}}
}

// Change is ChangeAt for a Go type.
func Change[T client.Object](namespace, name string, change func(T)) Edit {
	return ChangeAt(view.KeyFor[T](namespace, name), func(stored *view.Object) { view.Through(stored, change) })
}

// Delete removes an object if it exists.
func Delete(key view.Key) Edit {
	return Edit{Key: key, Result: func(*view.Object) *view.Object { return nil }}
}

// Saying gives the edit its line in the plan.
func (e Edit) Saying(format string, args ...any) Edit {
	e.Says = fmt.Sprintf(format, args...)
	return e
}

// Undoing says what a rollback does about the edit.
func (e Edit) Undoing(format string, args ...any) Edit {
	e.Undo = fmt.Sprintf(format, args...)
	return e
}

// Disowned sets Disown.
func (e Edit) Disowned() Edit {
	e.Disown = true
	return e
}

// Effect is an edit with the object before and after it. Either is nil if the object does not exist.
type Effect struct {
	Edit
	Before, After *view.Object
	changes       bool
}

func (e Edit) on(v *view.View) Effect {
	effect := Effect{Edit: e}
	if e.Result != nil {
		effect.Before = v.Get(e.Key)
		effect.After = e.Result(effect.Before.DeepCopy())
		effect.changes = !reflect.DeepEqual(effect.Before, effect.After)
	}
	return effect
}

// Changes reports whether the edit writes to an object.
func (e Effect) Changes() bool { return e.changes }

// Shown reports whether the edit belongs in a plan.
func (e Effect) Shown() bool { return e.Says != "" && (e.Result == nil || e.Changes()) }

// Rights returns what the user must be allowed to do.
func (e Effect) Rights() []Right {
	verbs := []string{"get", "patch"}
	switch {
	case !e.Changes():
		return e.Needs
	case e.After == nil:
		verbs = []string{"get", "delete"}
	case e.Before == nil && e.Disown:
		verbs = append(verbs, "create")
	case e.Before == nil:
		verbs = []string{"create"}
	}
	return append(RightsOn(e.Key, verbs...), e.Needs...)
}

// Simulate does the work in the state alone: it changes the view and the journal, and waits for nothing.
func (s *State) Simulate(work Work) []Effect {
	for _, record := range work.Records {
		record(s.Journal)
	}
	effects := make([]Effect, len(work.Edits))
	for i, edit := range work.Edits {
		effects[i] = edit.on(s.View)
		if after := effects[i].After; after == nil && effects[i].Changes() {
			s.View.Delete(edit.Key)
		} else if effects[i].Changes() {
			s.View.Put(after)
		}
		if edit.Stored != nil {
			edit.Stored(s.Journal, effects[i].After)
		}
	}
	return effects
}
