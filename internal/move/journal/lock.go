package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/secret"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

// ErrLocked is returned when another run has the journal, or has taken it over.
var ErrLocked = errors.New("another run of this move is under way")

// lock is stored beside the journal, so that one compare-and-swap guards both.
type lock struct {
	ID     string `json:"id"`
	Holder string `json:"holder"`
	// Renewals changes while the holder lives. Nobody compares two machines' clocks.
	Renewals int `json:"renewals"`
}

// lockOf also reads a released journal's, which an old CLI may still hold.
func lockOf(stored *view.Object) lock {
	var held lock
	_ = json.Unmarshal([]byte(tree.Text(stored.Object, "data", "lock.json")), &held) // An unreadable lock is nobody's.
	return cmp.Or(held, tree.Decoded[lock](tree.Child(stored.Object, "spec", "lock")))
}

// Locker takes journals for one run.
type Locker struct {
	Client client.Client
	// Secrets are hidden in what a server or a gate has said.
	Secrets *secret.Values
	// Holder tells another run who is in its way.
	Holder string
	// Term is how long a lock must go unrenewed before it is taken over.
	Term time.Duration
	// Waiting is told whose lock is being watched for a sign of life.
	Waiting func(holder string)
}

// Locked is a journal that this run alone may write.
type Locked struct {
	// Journal is as it was when the lock was taken.
	Journal *Journal

	Locker
	mu      sync.Mutex
	stored  *view.Object
	lock    lock
	renewed time.Time
}

// Lock takes the journal of first's move, and stores first if there is none. That imports a released journal.
func (l Locker) Lock(ctx context.Context, first *Journal) (*Locked, error) {
	stored, err := l.outwait(ctx, first.Key())
	if err == nil && stored == nil && first.Unverified {
		_, err = l.outwait(ctx, first.ReleasedKey())
	}
	if err == nil && stored == nil {
		stored, err = first.Object()
	}
	if err != nil {
		return nil, err
	}
	locked := &Locked{Locker: l, stored: stored, lock: lock{ID: rand.Text(), Holder: l.Holder}}
	if locked.Journal, err = Decode(stored); err == nil {
		err = locked.write(ctx, locked.renew)
	}
	if err == nil && first.Unverified && !first.Exported { // An old CLI must not act on it again.
		err = client.IgnoreNotFound(l.Client.Delete(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: first.From, Name: first.ReleasedKey().Name}}))
	}
	return locked, err
}

// outwait returns a journal, or nil if there is none, once it is unlocked or its holder has been silent for a term.
func (l Locker) outwait(ctx context.Context, key view.Key) (*view.Object, error) {
	var seen lock
	for start := time.Now(); ; {
		stored, err := view.New(ctx, l.Client).Reread(key)
		if stored == nil || lockOf(stored).ID == "" {
			return stored, err
		}
		if seen.ID == "" {
			seen = lockOf(stored)
			l.Waiting(seen.Holder)
		}
		if now := lockOf(stored); now != seen {
			return nil, fmt.Errorf("%w, by %s", ErrLocked, now.Holder)
		} else if time.Since(start) >= l.Term {
			return stored, nil
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(l.Term / 20):
		}
	}
}

// Save stores the journal.
func (l *Locked) Save(ctx context.Context, j *Journal) error {
	told := *j
	told.Halt, told.Cause = l.Secrets.Hide(j.Halt), l.Secrets.Hide(j.Cause)
	encoded, err := told.Object()
	if err != nil {
		return err
	}
	return l.write(ctx, func(stored *view.Object) {
		stored.Object["spec"] = encoded.Object["spec"]
		l.renew(stored)
	})
}

// Confirm makes sure that most of a term is left. Called before each write to the cluster, it
// stops a run that was suspended and has been taken over.
func (l *Locked) Confirm(ctx context.Context) error {
	l.mu.Lock()
	fresh := time.Since(l.renewed) < l.Term/5
	l.mu.Unlock()
	if fresh {
		return nil
	}
	return l.write(ctx, l.renew)
}

// Keep renews the lock until ctx ends or the lock is lost.
func (l *Locked) Keep(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(l.Term / 10):
		}
		if err := l.Confirm(ctx); errors.Is(err, ErrLocked) {
			return err
		}
	}
}

// Unlock lets the next run start at once.
func (l *Locked) Unlock(ctx context.Context) error {
	return l.write(ctx, func(stored *view.Object) { tree.Set(stored.Object, nil, "spec", "lock") })
}

func (l *Locked) renew(stored *view.Object) {
	l.lock.Renewals++
	tree.Set(stored.Object, tree.Decoded[tree.Node](l.lock), "spec", "lock")
}

func (l *Locked) write(ctx context.Context, change func(*view.Object)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		next, sent := l.stored.DeepCopy(), time.Now()
		change(next)
		next.SetManagedFields(nil) // The server keeps them.
		var err error
		if next.GetResourceVersion() == "" {
			err = l.Client.Create(ctx, next)
		} else {
			err = l.Client.Update(ctx, next)
		}
		if err == nil {
			l.stored, l.renewed = next, sent
			return nil
		}
		if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("writing %s: %w", view.Name(next), err)
		}
		// An answer may have been lost, or someone may have added a label.
		current := next.DeepCopy()
		if err := l.Client.Get(ctx, client.ObjectKeyFromObject(next), current); err != nil {
			return fmt.Errorf("reading the journal: %w", err)
		}
		if lockOf(current).ID != l.lock.ID {
			return ErrLocked
		}
		l.stored = current
	}
}
