// Package record keeps the history of exceptions. The webhook writes an ExceptionRecord through a Recorder before it
// admits a write. Anyone may send the webhook a review, so a record counts only once the object's next version
// has turned out to be the reviewed one.
package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	clientrecord "k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
)

// Recorder writes records. Its methods return the record's name, or "" if the write needs none.
// After an error the write must not be admitted.
type Recorder struct {
	*settler
	unsettled unsettled
}

// NewRecorder returns a Recorder that reads no cache.
func NewRecorder(config *rest.Config, events clientrecord.EventRecorder, log logr.Logger) (*Recorder, error) {
	records, recordsErr := client.New(config, client.Options{Scheme: kube.Scheme()})
	objects, objectsErr := dynamic.NewForConfig(config)
	probes, probesErr := newProber(config)
	return &Recorder{settler: &settler{records: records, objects: objects, probes: probes, events: events, log: log}},
		errors.Join(recordsErr, objectsErr, probesErr)
}

// NamespaceChange is a write to a Namespace. For a creation Old is nil, and for a deletion Written is.
type NamespaceChange struct {
	Old, Written  *corev1.Namespace
	Before, After policy.Exception
	// ShortLived is for a write that is not worth keeping. Its record only stops an invented review from claiming it.
	ShortLived bool
}

// NamespaceWrite records what a write does to a Namespace's exception.
func (r *Recorder) NamespaceWrite(ctx context.Context, req admissionv1.AdmissionRequest, change NamespaceChange) (string, error) {
	spec := v1alpha1.Spec{Previous: stored(change.Before, digest(change.Old)), Exception: stored(change.After, digest(change.Written))}
	switch {
	case digest(change.Old) == digest(change.Written), spec.Previous == nil && spec.Exception == nil:
		return "", nil
	case change.Written == nil && change.Old.DeletionTimestamp != nil: // the first deletion has its record
		return "", nil
	case change.Written == nil:
		spec.Action = v1alpha1.NamespaceDeleted
	case spec.Exception == nil:
		spec.Action = v1alpha1.Revoked
	case widens(change.Before, change.After):
		spec.Action = v1alpha1.Granted
	default:
		spec.Action = v1alpha1.Changed
	}
	return r.write(ctx, req, spec, change.ShortLived)
}

// widens reports whether a grant now lets in something that none did before, for however short a time.
func widens(before, after policy.Exception) bool {
	return slices.ContainsFunc(after.Each(), func(grant policy.Exception) bool {
		return grant.Status == policy.ExceptionActive && !slices.ContainsFunc(before.Each(), func(earlier policy.Exception) bool {
			return earlier.Status == policy.ExceptionActive && exception.ScopeOf(earlier).Covers(exception.ScopeOf(grant))
		})
	})
}

// Use records the overlaps that an exception lets an Ingress or an object of Gateway API have.
func (r *Recorder) Use(ctx context.Context, req admissionv1.AdmissionRequest, verdict policy.Verdict) (string, error) {
	// Each holder's first overlap goes ahead, so that a list which is cut short still names them all.
	var firsts, others []v1alpha1.Overlap
	named := map[string]bool{}
	for _, finding := range verdict.With(policy.EffectExcepted) {
		for _, other := range finding.Others {
			overlap := v1alpha1.Overlap{Rule: finding.Rule, Class: finding.Route.Class, Host: finding.Route.Host, Path: finding.Route.Path, With: other}
			if named[other.Namespace] {
				others = append(others, overlap)
			} else {
				firsts, named[other.Namespace] = append(firsts, overlap), true
			}
		}
	}
	if len(firsts) == 0 {
		return "", nil
	}
	return r.write(ctx, req, v1alpha1.Spec{Action: v1alpha1.Used, Exception: stored(verdict.Exception, ""), Overlaps: append(firsts, others...)}, false)
}

func (r *Recorder) write(ctx context.Context, req admissionv1.AdmissionRequest, spec v1alpha1.Spec, shortLived bool) (string, error) {
	if req.DryRun != nil && *req.DryRun {
		return "", nil
	}
	record, err := r.newRecord(ctx, req, spec)
	if record == nil {
		return "", err
	}
	if shortLived {
		record.Annotations[v1alpha1.AnnotationShortLived] = "true"
	}

	leave, pastLimit := r.unsettled.enter(callerOf(ctx), &record.Spec)
	// Nothing may keep an exception open. Past the limit, the leader settles such a record.
	if pastLimit != nil && spec.Action != v1alpha1.Revoked && spec.Action != v1alpha1.NamespaceDeleted {
		return "", pastLimit
	}
	if err := r.records.Create(ctx, record); err != nil {
		leave()
		return "", fmt.Errorf("writing the ExceptionRecord: %w", err)
	}
	logRecord(r.log, record)
	if pastLimit == nil {
		go r.follow(context.WithoutCancel(ctx), record, leave)
	}
	return record.Name, nil
}

// newRecord returns nil unless the object is still what the review replaces. Otherwise the API server
// cannot store the write: the review is a replay, or an attempt that will meet a conflict.
func (r *Recorder) newRecord(ctx context.Context, req admissionv1.AdmissionRequest, spec v1alpha1.Spec) (*v1alpha1.ExceptionRecord, error) {
	reviewed, err := readReview(req)
	if err != nil {
		return nil, err
	}
	spec.Time = metav1.NewMicroTime(time.Now().UTC())
	spec.User = v1alpha1.User{Name: req.UserInfo.Username, UID: req.UserInfo.UID, Groups: req.UserInfo.Groups}
	spec.Namespace, spec.Object = reviewed.namespace, reviewed.object
	truncate(&spec)
	record := &v1alpha1.ExceptionRecord{
		ObjectMeta: metav1.ObjectMeta{
			// Listed by name, records are in order of time.
			GenerateName: spec.Time.Format("20060102-150405.000-") + string(spec.Action) + "-",
			Labels:       map[string]string{v1alpha1.LabelNamespace: spec.Namespace, v1alpha1.LabelWrite: reviewed.result},
			Annotations:  map[string]string{annotationAPIVersion: req.Kind.Version, annotationConnection: callerOf(ctx).connection()},
		},
		Spec:   spec,
		Status: v1alpha1.Status{Phase: v1alpha1.Admitted},
	}
	live, seenAt, err := r.readObject(ctx, record)
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the object for its ExceptionRecord: %w", err)
	case !isAtBase(live, &record.Spec):
		return nil, nil //nolint:nilnil // such a review needs no record
	case live != nil && !sameContent(live, reviewed.old):
		return nil, errors.New("the review's oldObject is not the object that is stored")
	}
	record.Annotations[annotationSeenAt] = seenAt
	return record, nil
}

// follow settles a record as soon as its write is stored. What it leaves unsettled is the leader's.
func (r *Recorder) follow(ctx context.Context, record *v1alpha1.ExceptionRecord, done func()) {
	defer done()
	if _, err := r.settle(ctx, record, landingWindow); err != nil {
		r.log.Info("a record is left for the leader to settle", "record", record.Name, "reason", err.Error())
	}
}

func logRecord(log logr.Logger, record *v1alpha1.ExceptionRecord) {
	log.Info("exception record", "record", record.Name, "phase", record.Status.Phase, "spec", record.Spec)
}
