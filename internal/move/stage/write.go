package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/refusal"
)

// gatekeeperLag is how long Gatekeeper's cache is given to see the move's own writes, such as its grant.
const gatekeeperLag = 15 * time.Second

var errChanged = errors.New("someone else keeps changing it")

// Retry repeats a write that lost a race, or that the server or the webhook asks to have repeated.
func (r *Runner) Retry(ctx context.Context, write func() error) error {
	start := time.Now()
	deadline := start.Add(time.Duration(r.Timeout))
	for pause := firstPoll; ; pause = min(2*pause, longestPoll) {
		var err error
		if r.lock != nil { // Only a dry run goes without.
			err = r.lock.Confirm(ctx)
		}
		if err == nil {
			err = write()
		}
		lagging := refusal.MayBeStale(err) && time.Since(start) < gatekeeperLag
		if !worthRetrying(err) && !lagging || time.Now().After(deadline) {
			return err
		}
		if pause == longestPoll {
			r.mu.Lock()
			r.Progress.Waiting("a write to be admitted: " + err.Error())
			r.mu.Unlock()
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func worthRetrying(err error) bool {
	return lostRace(err) || apierrors.IsServiceUnavailable(err) ||
		apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) ||
		apierrors.IsForbidden(err) && strings.Contains(err.Error(), "status unknown for quota") // The quota is new, and not yet counted.
}

func lostRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Apply makes one edit of a procedure, to the object as it is at that moment.
func (r *Runner) Apply(ctx context.Context, edit Edit) error {
	return r.Retry(ctx, func() error { return r.write(ctx, r.Client, view.New(ctx, r.Client), edit) })
}

// Try is Apply as a dry run.
func (r *Runner) Try(ctx context.Context, edit Edit) error {
	return r.Retry(ctx, func() error { return r.write(ctx, client.NewDryRunClient(r.Client), view.New(ctx, r.Client), edit) })
}

// concurrentWrites keeps a large set from waiting for each write in turn.
const concurrentWrites = 8

// applyAll keeps the order of kinds, such as configuration before pods, and of the edits that concern one name.
// Those of one kind and different names are made side by side.
func (r *Runner) applyAll(ctx context.Context, v *view.View, edits []Edit) error {
	edits = slices.DeleteFunc(slices.Clone(edits), func(edit Edit) bool { return edit.Live == nil && edit.Result == nil })
	for len(edits) > 0 {
		first, names, lanes := edits[0], []string{}, map[string][]Edit{}
		for len(edits) > 0 && (len(lanes) == 0 || first.Live == nil && edits[0].Live == nil && edits[0].Key.Kind == first.Key.Kind) {
			name := edits[0].Key.Name
			if lanes[name] = append(lanes[name], edits[0]); len(lanes[name]) == 1 {
				names = append(names, name)
			}
			edits = edits[1:]
		}
		writing, going := errgroup.WithContext(ctx)
		writing.SetLimit(concurrentWrites)
		for _, name := range names {
			writing.Go(func() (err error) {
				for lane := lanes[name]; len(lane) > 0 && err == nil && going.Err() == nil; lane = lane[1:] {
					err = r.apply(ctx, v, lane[0])
				}
				return err
			})
		}
		if err := cmp.Or(writing.Wait(), context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// apply makes one edit of a stage, to the object as planning saw it.
func (r *Runner) apply(ctx context.Context, v *view.View, edit Edit) error {
	if edit.Live != nil {
		err := edit.Live(ctx, r)
		if err == nil && edit.Result != nil {
			_, _ = v.Reread(edit.Key) // If that fails, a later edit of the object finds out for itself.
		}
		return err
	}
	err := r.Retry(ctx, func() error {
		planned := v.Get(edit.Key)
		err := r.write(ctx, r.Client, v, edit)
		if !lostRace(err) && (planned == nil || !apierrors.IsNotFound(err)) {
			return err
		}
		current, readErr := v.Reread(edit.Key)
		if readErr == nil && !reflect.DeepEqual(asOwnerWrote(planned), asOwnerWrote(current)) {
			return fmt.Errorf("writing %s: %w", edit.Key, errChanged)
		}
		return err
	})
	if err == nil && edit.Stored != nil {
		r.mu.Lock()
		edit.Stored(r.Journal, v.Get(edit.Key))
		r.mu.Unlock()
	}
	if err == nil && edit.Disown {
		err = r.disown(ctx, v, edit.Key)
	}
	return err
}

func (r *Runner) write(ctx context.Context, c client.Writer, v *view.View, edit Edit) error {
	effect := edit.on(v)
	if err := v.Err(); err != nil || !effect.Changes() {
		return err
	}
	if effect.After == nil || storage.EndsPods(effect.Before, effect.After) {
		if err := r.guardWrite(ctx, effect); err != nil {
			return err
		}
	}
	var err error
	var doing string
	switch before, after := effect.Before, effect.After; {
	case before == nil:
		doing, err = "creating", c.Create(ctx, after)
	case after == nil:
		doing, err = "deleting", client.IgnoreNotFound(c.Delete(ctx, before.DeepCopy(), client.Preconditions{ResourceVersion: new(before.GetResourceVersion())},
			client.PropagationPolicy("Background")))
	default:
		doing, err = "changing", c.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s %s: %w", doing, edit.Key, err)
	case effect.After == nil:
		v.Delete(edit.Key)
	default:
		v.Put(effect.After)
	}
	return nil
}

// asOwnerWrote leaves out what Kubernetes' controllers change by themselves.
func asOwnerWrote(object *view.Object) *view.Object {
	if object == nil {
		return nil
	}
	object = object.DeepCopy()
	delete(object.Object, "status")
	for _, field := range []string{"resourceVersion", "generation", "managedFields", "finalizers"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	workload.Unannotate(object, "deployment.kubernetes.io/revision")
	return object
}

// IsAdmissionRefusal tells a verdict on the object from a lack of permission or a server's fault.
// Authorization and admission share the code 403, and only the words differ.
func IsAdmissionRefusal(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || strings.Contains(err.Error(), `cannot create resource "`) {
		return false
	}
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || strings.Contains(err.Error(), "denied the request")
}
