package record

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	clientrecord "k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/kube"
)

const (
	// landingWindow is longer than the API server lets a write take after its admission.
	landingWindow = time.Minute
	// settleTimeout bounds the reads and writes around the wait for a write.
	settleTimeout = time.Minute
)

// settler finds out what became of the write behind a record. Any number of replicas may do so at once.
type settler struct {
	records client.Client
	objects dynamic.Interface
	probes  prober
	events  clientrecord.EventRecorder
	log     logr.Logger
	// crediting lets the many records of one write share the work.
	crediting singleflight.Group
}

type outcome int

const (
	pending outcome = iota
	// storedNext is a write that is the object's very next version.
	storedNext
	// storedSince is a write that the object matches now, while the versions between are forgotten.
	storedSince
	notStored
	unknowable
)

// settle waits up to patience for the write, and reports whether its outcome is known.
func (s *settler) settle(ctx context.Context, record *v1alpha1.ExceptionRecord, patience time.Duration) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, patience+settleTimeout)
	defer cancel()
	found, err := s.outcomeOf(ctx, record, patience)
	switch {
	case err != nil, found == pending:
		return false, err
	case found == notStored:
		err = s.discard(ctx, record)
	case found == unknowable:
		err = s.setPhase(ctx, record, v1alpha1.Unconfirmed)
	default:
		_, err, _ = s.crediting.Do(record.Write(), func() (any, error) { return found, s.credit(ctx, record, found) })
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return true, nil // another replica is at it
	}
	return true, err
}

func (s *settler) outcomeOf(ctx context.Context, record *v1alpha1.ExceptionRecord, patience time.Duration) (outcome, error) {
	// ifTooLate is for what is certain only once the write can no longer land.
	tooLate := time.Since(record.Spec.Time.Time) > landingWindow
	ifTooLate := func(final outcome) outcome {
		if tooLate {
			return final
		}
		return pending
	}
	if record.Annotations[annotationSeenAt] == "" {
		return ifTooLate(unknowable), nil
	}
	live, _, err := s.readObject(ctx, record)
	switch {
	case apierrors.IsNotFound(err): // the kind is no longer served
		return ifTooLate(unknowable), nil
	case err != nil:
		return pending, err
	case tooLate && live != nil && isAtBase(live, &record.Spec):
		return notStored, nil
	}
	next, changed, err := s.nextVersion(ctx, record, patience)
	forgotten := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
	switch {
	case forgotten && isResult(live, record):
		return storedSince, nil
	case forgotten:
		return ifTooLate(unknowable), nil
	case err != nil:
		return pending, err
	case changed && isResult(next, record):
		return storedNext, nil
	case changed:
		return notStored, nil
	case isAtBase(live, &record.Spec):
		return ifTooLate(notStored), nil
	}
	return pending, nil
}

// credit settles all the records of a write that was stored. The true one is among them,
// since it was created before the webhook answered.
func (s *settler) credit(ctx context.Context, record *v1alpha1.ExceptionRecord, found outcome) error {
	claims, err := kube.All[*v1alpha1.ExceptionRecord](ctx, s.records, &v1alpha1.ExceptionRecordList{},
		client.MatchingLabels{v1alpha1.LabelWrite: record.Labels[v1alpha1.LabelWrite]})
	if err != nil {
		return err
	}
	if found == storedNext {
		claims = slices.DeleteFunc(claims, func(claim *v1alpha1.ExceptionRecord) bool { return claim.Write() != record.Write() })
	}
	slices.SortFunc(claims, func(a, b *v1alpha1.ExceptionRecord) int { return strings.Compare(a.Name, b.Name) })
	kept, phase := choose(claims, func() []*v1alpha1.ExceptionRecord { return s.probes.fromAPIServer(ctx, claims) })
	// Nothing is discarded until what stands for it is settled.
	for _, claim := range kept {
		if err := s.setPhase(ctx, claim, phase); err != nil {
			return err
		}
	}
	for _, claim := range claims {
		if claim.Status.Phase == v1alpha1.Admitted && !slices.Contains(kept, claim) {
			if err := client.IgnoreNotFound(s.discard(ctx, claim)); err != nil {
				return err
			}
		}
	}
	return nil
}

// choose returns which of a write's records to keep, one for each user, and in which phase.
// proven returns those that are known to have come from the API server.
func choose(claims []*v1alpha1.ExceptionRecord, proven func() []*v1alpha1.ExceptionRecord) (kept []*v1alpha1.ExceptionRecord, _ v1alpha1.Phase) {
	anyIs := func(phase v1alpha1.Phase) bool {
		return slices.ContainsFunc(claims, func(claim *v1alpha1.ExceptionRecord) bool { return claim.Status.Phase == phase })
	}
	disputed := anyIs(v1alpha1.Disputed)
	if anyIs(v1alpha1.Observed) {
		return nil, v1alpha1.Observed
	}
	if len(claims) > 1 && !disputed {
		if genuine := proven(); len(genuine) > 0 {
			claims = genuine
		}
	}
	users := map[string]bool{}
	for _, claim := range claims {
		if !users[claim.Spec.User.Name] {
			kept, users[claim.Spec.User.Name] = append(kept, claim), true
		}
	}
	if disputed || len(kept) > 1 {
		return kept, v1alpha1.Disputed
	}
	return kept, v1alpha1.Observed
}

func (s *settler) setPhase(ctx context.Context, record *v1alpha1.ExceptionRecord, phase v1alpha1.Phase) error {
	if record.Status.Phase != v1alpha1.Admitted {
		return nil
	}
	settled := record.DeepCopy()
	settled.Status.Phase = phase
	if err := s.records.Patch(ctx, settled, client.MergeFromWithOptions(record, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	logRecord(s.log, settled)
	if spec := &settled.Spec; phase == v1alpha1.Observed && settled.Counts() && spec.Object.Kind == kindNamespace {
		// In the namespace itself, where its tenants can read it.
		subject := &corev1.ObjectReference{APIVersion: "v1", Kind: kindNamespace, Namespace: spec.Namespace, Name: spec.Namespace, UID: spec.Object.UID}
		s.events.Eventf(subject, corev1.EventTypeNormal, "ExceptionChanged", "%s wrote the exception; see ExceptionRecord %s.", spec.User.Name, settled.Name)
	}
	return nil
}

// discard deletes a record that stands for no stored write, unless it has been settled meanwhile.
func (s *settler) discard(ctx context.Context, record *v1alpha1.ExceptionRecord) error {
	err := s.records.Delete(ctx, record, client.Preconditions{ResourceVersion: &record.ResourceVersion})
	if err == nil {
		s.log.Info("exception record discarded", "record", record.Name)
	}
	return err
}
