package migrate

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
)

// OneReading returns a view for many plans to share. Their other questions, about admission and the user's rights, are
// asked once too.
func OneReading(ctx context.Context, c client.WithWatch, home ...string) *view.View {
	return view.New(ctx, remembering{c, &sync.Map{}}, home...)
}

// In returns a mover that plans from a view of OneReading. It must not be used to write.
func (m *Mover) In(v *view.View) *Mover {
	planner := *m
	_, c := v.Client()
	planner.shared, planner.Client = v, c.(client.WithWatch)
	return &planner
}

type remembering struct {
	client.WithWatch
	answers *sync.Map
}

func (r remembering) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if _, isForView := into.(*view.Object); isForView { // A view remembers for itself, and a fresh one must see changes.
		return r.WithWatch.Get(ctx, key, into, options...)
	}
	return r.once(fmt.Sprintf("%T %s", into, key), into, func() error { return r.WithWatch.Get(ctx, key, into, options...) })
}

func (r remembering) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	asked := new(client.ListOptions).ApplyOptions(options)
	if kind, _ := r.GroupVersionKindFor(into); kind.Group != admissionv1.GroupName {
		return r.WithWatch.List(ctx, into, options...)
	}
	return r.once(fmt.Sprintf("%T %s %v", into, into.GetObjectKind().GroupVersionKind(), asked.AsListOptions()), into, func() error { return r.WithWatch.List(ctx, into, options...) })
}

func (r remembering) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if review, ok := object.(*authorizationv1.SelfSubjectAccessReview); ok && review.Spec.ResourceAttributes != nil {
		return r.once(*review.Spec.ResourceAttributes, object, func() error { return r.WithWatch.Create(ctx, object, options...) })
	}
	return r.WithWatch.Create(ctx, object, options...)
}

// once fills in an object with the first answer to a question.
func (r remembering) once(question any, into runtime.Object, ask func() error) error {
	known, _ := r.answers.LoadOrStore(question, sync.OnceValues(func() (runtime.Object, error) {
		err := ask()
		return into.DeepCopyObject(), err
	}))
	answer, err := known.(func() (runtime.Object, error))()
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(answer.DeepCopyObject()).Elem())
	return err
}
