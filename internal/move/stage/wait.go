package stage

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/lookup"
	"example.com/handover/internal/move/view"
)

const firstPoll, longestPoll = 20 * time.Millisecond, 200 * time.Millisecond

// lateError is a fact that was read and did not come true, or never will.
type lateError struct{ error }

// IsLate reports whether a wait ran out, or ended on a failure.
func IsLate(err error) bool { return errors.As(err, &lateError{}) }

func (c Checks) empty() bool {
	return len(c.Facts)+len(c.Holds) == 0 && !c.Settle && !c.Drain && !c.Expire && c.Gates == nil
}

// Check waits for and watches all that the checks name.
func (r *Runner) Check(ctx context.Context, checks Checks) error {
	err := r.await(ctx, checks.Facts, All(checks.Fails...))
	if IsLate(err) && checks.LateFails {
		return &gate.Error{Verdict: gate.Fail, Detail: err.Error()}
	}
	if err == nil && checks.Settle {
		err = r.Pause(ctx, r.Settle, "the ingress controller to settle")
	}
	if err == nil && checks.Drain {
		err = r.Pause(ctx, r.Drain, "every node to stop sending new connections to the pods")
	}
	if err == nil && checks.Expire {
		err = r.Pause(ctx, r.DNSTTL, "the pods' former addresses to expire in DNS")
	}
	if err == nil && checks.Gates != nil {
		err = r.watch(ctx, checks.Gates)
	}
	for _, hold := range checks.Holds {
		if err == nil {
			err = hold(ctx, r)
		}
	}
	return err
}

// Await returns once each fact has held, in turn.
func (r *Runner) Await(ctx context.Context, facts ...Fact) error { return r.await(ctx, facts, All()) }

func (r *Runner) await(ctx context.Context, facts []Fact, failure Fact) error {
	all := len(facts)
	return r.Until(ctx, func(s *State) (string, error) {
		for ; len(facts) > 0; facts = facts[1:] {
			pending := facts[0](s)
			if pending != "" && len(r.Journal.Members) > 1 && all > 1 {
				pending += fmt.Sprintf(" (%d of %d done)", all-len(facts), all)
			}
			if pending != "" && failure(s) != "" {
				return "", lateError{errors.New(failure(s))}
			} else if pending != "" || s.View.Err() != nil {
				return pending, s.View.Err()
			}
		}
		return "", nil
	})
}

// longestWatch is how long a wait trusts a silent watch, before it reads the cluster again.
const longestWatch = 30 * time.Second

// Until looks again whenever something that it has read changes, until nothing is pending. What cannot be watched,
// such as DNS, is asked again after a pause. So is a read that fails, unless it was refused.
func (r *Runner) Until(ctx context.Context, look func(*State) (pending string, err error)) error {
	deadline := time.Now().Add(time.Duration(r.Timeout))
	for pause := firstPoll; ; pause = min(pause*3/2, longestPoll) {
		done, err := r.follow(ctx, deadline, look)
		if done || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return err
		}
		if err != nil && ctx.Err() == nil {
			r.Progress.Waiting("an answer: " + err.Error())
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// follow looks through one view, for as long as that can be kept up to date.
func (r *Runner) follow(ctx context.Context, deadline time.Time, look func(*State) (string, error)) (done bool, err error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	for v := view.Watching(watching, r.Watcher); ; {
		began := time.Now()
		pending, err := look(r.In(v))
		switch late := began.After(deadline); {
		case err != nil || pending == "":
			return err == nil || late || IsLate(err), err
		case late:
			return true, lateError{fmt.Errorf("gave up after %s of waiting for %s", r.Timeout, pending)}
		}
		r.Progress.Waiting(pending)
		// Changes gather meanwhile, so that a large set is not gone through for each of them.
		if Sleep(ctx, min(time.Since(began), longestPoll)+time.Millisecond) != nil || !v.Changed(min(time.Until(deadline), longestWatch)) {
			return false, nil
		}
	}
}

// Repointing is some hosts whose records are to leave some addresses for others.
type Repointing struct{ Hosts, Giving, Taking []string }

// HoldForDNS returns once no resolver can still be giving the old addresses. ttl is the longest known so far, in seconds.
func (r *Runner) HoldForDNS(ctx context.Context, ttl uint32, hint string, all ...Repointing) error {
	err := r.Until(ctx, func(*State) (string, error) {
		for _, p := range all {
			for _, host := range p.Hosts {
				answer, moved, err := lookup.Moved(ctx, r.DNSServer, host, p.Giving, p.Taking)
				if ttl = max(ttl, answer.TTL); !moved {
					return fmt.Sprintf("DNS to give %s for %s; it gives [%s]%s", p.Taking[0], host, strings.Join(answer.Targets, ", "), hint), err
				}
			}
		}
		return "", nil
	})
	if err != nil {
		return err
	}
	return r.Pause(ctx, model.Duration(time.Duration(ttl)*time.Second), "the TTL of the old DNS records to pass")
}

// Pause gives time to something that reports no fact.
func (r *Runner) Pause(ctx context.Context, span model.Duration, what string) error {
	if span > 0 {
		r.Progress.Waiting(fmt.Sprintf("%s (%s)", what, span))
	}
	return Sleep(ctx, time.Duration(span))
}

// Sleep ends early, with an error, if ctx does.
func Sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
	return context.Cause(ctx)
}

// Checking is Check between two edits.
func Checking(checks Checks) Edit {
	return Edit{Live: func(ctx context.Context, r *Runner) error { return r.Check(ctx, checks) }}
}
