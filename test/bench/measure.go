package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/handover/test/cluster"
)

const (
	fewestSamples = 100
	callers       = 8
)

// trial is the measurement of one subject at one size.
type trial struct {
	plan
	row      row
	replicas []replica
	stored   *population
	reviewer reviewer
}

// step is one measurement of a trial.
type step func(context.Context) error

func (p plan) measure(ctx context.Context, s subject, stored *population, at stage) (row, error) {
	return p.try(ctx, s, stored, at, func(t *trial) []step {
		steps := []step{t.warmUp, t.reviews, t.denials, t.creates, t.throughput, t.races, t.memory}
		if at == (stage{Ingresses: p.burstsAt}) {
			t.row.Bursts, steps = &bursts{}, append(steps, t.bursts)
		}
		if at == (stage{Ingresses: p.wideAt}) {
			t.row.Wide, steps = &wide{}, append(steps, t.wide)
		}
		return append(steps, t.readiness)
	})
}

// try starts a subject, takes the steps and stops it.
func (p plan) try(ctx context.Context, s subject, stored *population, at stage, stepsOf func(*trial) []step) (row, error) {
	replicas, stop, err := s.start(ctx)
	if err != nil {
		return row{}, err
	}
	t := &trial{p, row{Subject: s.name, stage: at}, replicas, stored, newReviewer(stored.cluster.CA.PEM)}
	defer t.reviewer.client.CloseIdleConnections()
	for _, step := range stepsOf(t) {
		if err := step(ctx); err != nil {
			return row{}, err
		}
	}
	return t.row, stop(ctx)
}

func (t *trial) free() route { return t.stored.free(t.row.stage) }

func (t *trial) review(ctx context.Context, turn int, r route, wantAllowed bool) (time.Duration, error) {
	return t.reviewer.send(ctx, t.replicas[turn%len(t.replicas)].reviewURL, r.in(writer), wantAllowed)
}

// warmUp shows that every replica knows the Ingress stored last, and lets the work of starting die down.
func (t *trial) warmUp(ctx context.Context) error {
	for i := range t.replicas {
		if err := cluster.WaitUntil(ctx, "a duplicate is denied", func(ctx context.Context) error {
			_, err := t.review(ctx, i, t.stored.held(t.row.stage), t.row.Subject == floor)
			return err
		}); err != nil {
			return err
		}
	}
	for start, turn := time.Now(), 0; time.Since(start) < t.budget/5; turn++ {
		if _, err := t.review(ctx, turn, t.free(), true); err != nil {
			return err
		}
	}
	return nil
}

// repeat calls step up to most times, and stops early once the budget is spent and there are enough samples.
func (t *trial) repeat(most int, step func(turn int) error) error {
	for start, turn := time.Now(), 0; turn < most && (turn < fewestSamples || time.Since(start) < t.budget); turn++ {
		if err := step(turn); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) sample(into *latency, timed func(turn int) (time.Duration, error)) error {
	var samples []time.Duration
	err := t.repeat(t.samples, func(turn int) error {
		took, err := timed(turn)
		samples = append(samples, took)
		return err
	})
	*into = summarize(samples)
	return err
}

// summarize takes percentiles by nearest rank.
func summarize(samples []time.Duration) latency {
	slices.Sort(samples)
	at := func(percent int) float64 {
		return float64(samples[(len(samples)*percent+99)/100-1].Microseconds()) / 1000
	}
	return latency{Samples: len(samples), P50: at(50), P99: at(99)}
}

func (t *trial) reviews(ctx context.Context) error {
	return t.sample(&t.row.Review, func(turn int) (time.Duration, error) { return t.review(ctx, turn, t.free(), true) })
}

func (t *trial) denials(ctx context.Context) error {
	if t.row.Subject == floor {
		return nil
	}
	return t.sample(&t.row.Denial, func(turn int) (time.Duration, error) { return t.review(ctx, turn, t.stored.held(t.row.stage), false) })
}

func (t *trial) creates(ctx context.Context) error {
	return t.sample(&t.row.Create, func(int) (time.Duration, error) { return t.timeCreate(ctx, writer) })
}

// timeCreate deletes the Ingress again, untimed, so that the cluster keeps its size.
func (t *trial) timeCreate(ctx context.Context, namespace string) (time.Duration, error) {
	ingress, start := t.free().in(namespace), time.Now()
	err := t.stored.create(ctx, ingress)
	took := time.Since(start)
	if err == nil {
		err = t.stored.delete(ctx, ingress)
	}
	return took, err
}

func (t *trial) throughput(ctx context.Context) error {
	var answered atomic.Int64
	var calling errgroup.Group
	start := time.Now()
	for caller := range callers {
		r := t.free()
		calling.Go(func() error {
			for time.Since(start) < t.budget/4 {
				if _, err := t.review(ctx, caller, r, true); err != nil {
					return err
				}
				answered.Add(1)
			}
			return nil
		})
	}
	err := calling.Wait()
	t.row.ReviewsPerSecond = int(float64(answered.Load()) / time.Since(start).Seconds())
	return err
}

func (t *trial) races(ctx context.Context) error {
	return t.repeat(t.rounds, func(int) error {
		r := t.free()
		admitted, err := t.race(ctx, r.in(writer), r.in(rival))
		t.row.Race.Rounds++
		switch admitted {
		case 0:
			t.row.Race.Neither++
		case 2:
			t.row.Race.Both++
		}
		return err
	})
}

// race creates the Ingresses at once, and then deletes those that were admitted.
func (t *trial) race(ctx context.Context, ingresses ...*networkingv1.Ingress) (admitted int, err error) {
	outcomes := make([]error, len(ingresses))
	var creating sync.WaitGroup
	for i, ingress := range ingresses {
		creating.Go(func() { outcomes[i] = t.stored.create(ctx, ingress) })
	}
	creating.Wait()
	for i, outcome := range outcomes {
		if outcome == nil {
			admitted++
			outcome = t.stored.delete(ctx, ingresses[i])
		} else if apierrors.IsForbidden(outcome) || apierrors.IsServiceUnavailable(outcome) {
			continue
		}
		err = errors.Join(err, outcome)
	}
	return admitted, err
}

func (t *trial) memory(ctx context.Context) (err error) {
	t.row.MemoryMiB, err = t.resident(ctx)
	return err
}

// resident returns the memory of the largest replica.
func (t *trial) resident(ctx context.Context) (mebibytes int, _ error) {
	for _, r := range t.replicas {
		out, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(r.PID())).Output()
		kibibytes, parseErr := strconv.Atoi(strings.TrimSpace(string(out)))
		if err := errors.Join(err, parseErr); err != nil {
			return 0, fmt.Errorf("reading memory with ps: %w", err)
		}
		mebibytes = max(mebibytes, kibibytes/1024)
	}
	return mebibytes, nil
}

func (t *trial) readiness(ctx context.Context) error {
	t.replicas[0].Kill()
	start := time.Now()
	err := t.replicas[0].restart(ctx)
	t.row.ReadySeconds = time.Since(start).Round(10 * time.Millisecond).Seconds()
	return err
}
