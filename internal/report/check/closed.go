package check

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/shared/manifest"
	"example.com/handover/policy"
)

// judgeCreation returns what the rule namespace-closed says of an object. It says nothing of an update.
func (r *run) judgeCreation(ctx context.Context, object manifest.Object) (policy.Verdict, error) {
	namespace := r.index.Namespace(object.Object.GetNamespace())
	if !namespace.Closed() || r.exists(object) {
		return policy.Verdict{}, nil
	}
	kind := object.Object.GetObjectKind().GroupVersionKind().Kind
	return r.engine.Judge(ctx, policy.CreationFacts(namespace, kind, object.Object), r.now)
}

// applyWorkloads counts only those in closed namespaces, since no other rule reads a workload.
func (r *run) applyWorkloads(ctx context.Context, applied []manifest.Object) error {
	for _, object := range applied {
		if _, isWorkload := object.Object.(*metav1.PartialObjectMetadata); isWorkload && r.index.Namespace(object.Object.GetNamespace()).Closed() {
			verdict, err := r.judgeCreation(ctx, object)
			if err != nil {
				return err
			}
			r.report.addVerdict(object, verdict)
		}
	}
	return nil
}
