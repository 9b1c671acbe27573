package record

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/handover/internal/shared/api/v1alpha1"
)

// WasStored reports whether the write behind a record that is not settled yet has been stored.
func (r *Recorder) WasStored(ctx context.Context, record *v1alpha1.ExceptionRecord) (bool, error) {
	found, err := r.outcomeOf(ctx, record, glance)
	return found == storedNext || found == storedSince, err
}

// WhenStored calls then once the reviewed write has been stored, and never if it is not. It keeps no record,
// so the call is lost if the replica stops first.
func (r *Recorder) WhenStored(ctx context.Context, req admissionv1.AdmissionRequest, then func()) error {
	record, err := r.newRecord(ctx, req, v1alpha1.Spec{})
	if record == nil {
		return err
	}
	leave, err := r.unsettled.enter(callerOf(ctx), &record.Spec)
	if err != nil {
		return err
	}
	go func() {
		defer leave()
		if next, changed, _ := r.nextVersion(context.WithoutCancel(ctx), record, landingWindow); changed && isResult(next, record) {
			then()
		}
	}()
	return nil
}
