package secret

import (
	"context"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/kube"
)

// List learns a namespace's Secrets, apart from Helm's records of earlier revisions, which are many and large.
func (v *Values) List(ctx context.Context, c client.Reader, namespace string) error {
	current, _ := labels.Parse("status!=superseded") // It is valid.
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	return kube.Each(ctx, c, list, func(secret *view.Object) error {
		v.Learn(secret)
		return nil
	}, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: current})
}

// Learning returns a client through which the values learn from all that a view reads. A write is learnt before it
// is sent, since its refusal may repeat it.
func (v *Values) Learning(c client.WithWatch) client.WithWatch { return learning{c, v} }

type learning struct {
	client.WithWatch
	values *Values
}

func (l learning) learn(object client.Object) {
	if plain, ok := object.(*view.Object); ok {
		l.values.Learn(plain)
	}
}

func (l learning) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	defer l.learn(object)
	return l.WithWatch.Get(ctx, key, object, options...)
}

func (l learning) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := l.WithWatch.List(ctx, list, options...)
	if plain, ok := list.(*unstructured.UnstructuredList); ok {
		for i := range plain.Items {
			l.learn(&plain.Items[i])
		}
	}
	return err
}

func (l learning) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	l.learn(object)
	return l.WithWatch.Create(ctx, object, options...)
}

func (l learning) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	l.learn(object)
	return l.WithWatch.Patch(ctx, object, patch, options...)
}

// Hiding returns a writer that hides the values in each write.
func (v *Values) Hiding(w io.Writer) io.Writer { return hiding{w, v} }

type hiding struct {
	io.Writer
	values *Values
}

func (h hiding) Write(text []byte) (int, error) {
	if _, err := io.WriteString(h.Writer, h.values.Hide(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}
