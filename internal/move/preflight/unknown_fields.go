package preflight

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// checkUnknownFields finds what a cluster newer than this program's API types would lose. Other kinds are copied
// field for field, but an Ingress is split, and a Service is restored from the journal, through those types.
func checkUnknownFields(m *move) {
	for _, object := range m.changed() {
		ref := workload.RefOf(object)
		if ref.Plays(workload.Workload) {
			continue
		}
		stored, _ := m.view.Listed(view.KeyOf(object))
		unknown, err := unknownFields(stored, object)
		if err != nil {
			m.view.Miss(view.NewGap("read "+named(object), err))
		} else if unknown != "" {
			m.report(Finding{
				Severity: Blocker, Subject: subject(object),
				Found:  fmt.Sprintf("%s is newer than this release of handover: %s.", named(object), unknown),
				Breaks: "The move, or its rollback, would drop those fields.",
				Fix:    "Upgrade handover.",
			})
		}
	}
}

// unknownFields names the fields of a stored spec that the object's Go type lacks.
func unknownFields(stored *view.Object, object client.Object) (string, error) {
	if stored == nil {
		return "", nil
	}
	spec := map[string]any{"spec": stored.Object["spec"]}
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(spec, object.DeepCopyObject(), true)
	if strict, ok := runtime.AsStrictDecodingError(err); ok {
		return utilerrors.NewAggregate(strict.Errors()).Error(), nil
	}
	return "", err
}
