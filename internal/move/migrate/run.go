package migrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/shared/kube"
)

// lastWriteTimeout bounds the writes of a run that has been interrupted.
const lastWriteTimeout = 5 * time.Second

// locked runs work with the journal to itself. first is stored if the move has no journal.
func (m *Mover) locked(ctx context.Context, first *journal.Journal, work stage.Procedure) (*journal.Journal, error) {
	r := m.reader(first)
	_, _ = readPolicy(ctx, r) // Planning has reported a failure, and a rollback does not wait for it.
	locker := journal.Locker{Client: m.Client, Secrets: m.Secrets, Holder: m.Holder, Term: m.LockTerm, Waiting: func(holder string) {
		r.Notef("The journal is locked by %s. It is taken over after %s without a sign of life.", holder, m.LockTerm)
	}}
	if err := m.define(ctx, r); err != nil {
		return nil, err
	}
	lock, err := locker.Lock(ctx, first)
	if errors.Is(err, journal.ErrLocked) {
		return nil, StoppedError{err}
	} else if err != nil {
		return nil, err
	}
	if err := r.Hold(lock); err != nil {
		return nil, err
	}

	working, stop := context.WithCancelCause(ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() { stop(lock.Keep(working)) })
	if err = work(working, r); err != nil && working.Err() != nil {
		err = context.Cause(working)
	}
	stop(nil)
	keeping.Wait()

	// An interrupted run still says where it stopped, and lets the next one in. If it cannot, the lock lapses.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWriteTimeout)
	defer cancel()
	if err != nil && r.Journal.Unfinished() && !errors.As(err, &StoppedError{}) {
		r.Journal.Halt = err.Error()
		_ = r.Save(ctx)
		err = halted(r.Journal, err)
	}
	_ = lock.Unlock(ctx)
	return r.Journal, err
}

// halted adds the ways on to the error that stopped a run.
func halted(j *journal.Journal, err error) error {
	ways := fmt.Sprintf("The move is paused at %s. To go on, run the same command again. To undo it: %s", j.Current(), j.Command("rollback"))
	if j.Phase == journal.RollingBack {
		ways = fmt.Sprintf("The rollback is paused at %s. To go on: %s", stage.At(j), j.Command("rollback"))
	}
	if j.Phase == journal.RollingBack && (stage.At(j) == stage.ScaleDown || stage.At(j) == stage.Swap) && stage.IsLate(err) {
		ways += "\nTo go on with fewer pods than the new side has, add --accept " + stage.AcceptCapacity
	}
	return StoppedError{fmt.Errorf("%w\n%s%s", err, ways, webhookAdvice(err))}
}

func webhookAdvice(err error) string {
	if message := err.Error(); !strings.Contains(message, "failed calling webhook") || !strings.Contains(message, kube.WebhookSuffix) {
		return ""
	}
	return "\nHandover's webhook does not answer. In an emergency an administrator can switch it off, until the next helm upgrade:\n" +
		"  kubectl delete validatingwebhookconfiguration " + kube.ChartName
}
