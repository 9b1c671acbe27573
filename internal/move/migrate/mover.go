// Package migrate holds the verbs of a move: plan, move, status, rollback, cleanup and export. Each reads the
// one list of stages in sequence.go.
package migrate

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/secret"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
)

// Mover acts on one move.
type Mover struct {
	Settings
	Client client.WithWatch
	// Secrets are what the client has read of them, and stay out of the Move.
	Secrets  *secret.Values
	Progress stage.Progress
	Now      func() time.Time
	// Holder names this run to another that finds the journal locked.
	Holder string
	// Context is the kubeconfig context in use, and Connect reaches another.
	Context string
	Connect survey.Connector
	// LockTerm is how long a silent run keeps the lock, and GateRetry the pause after a gate did not pass.
	LockTerm, GateRetry time.Duration

	// shared is what plans read, if not the cluster as it is now.
	shared *view.View
}

// StoppedError means that the verb ran and the answer is no: the move is blocked, paused or rolled back.
type StoppedError struct{ error }

func (e StoppedError) Unwrap() error { return e.error }

func stoppedf(format string, args ...any) error { return StoppedError{fmt.Errorf(format, args...)} }

// Change is something that a step does, and how it is undone.
type Change struct {
	Step string `json:"step"`
	Do   string `json:"do"`
	Undo string `json:"undo,omitempty"`
}

// reader returns a runner that cannot write. Its options are its own.
func (m *Mover) reader(j *journal.Journal) *stage.Runner {
	options := m.Options
	return &stage.Runner{
		Client: m.Client, Watcher: m.Client, Journal: j, Options: &options, Progress: m.Progress, Now: m.Now, GateRetry: m.GateRetry,
		LongestException: policy.DefaultSettings().MaxExceptionDuration.Duration,
	}
}

// readPolicy gives the runner the cluster's limit on exceptions. Settings that are absent, or that the user may
// not read, have their defaults.
func readPolicy(ctx context.Context, r *stage.Runner) (policy.Settings, error) {
	settings, err := kube.InstalledSettings(ctx, r.Client)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		settings, err = policy.DefaultSettings(), nil
	}
	if err != nil {
		return settings, fmt.Errorf("reading the settings of Handover's webhook: %w", err)
	}
	r.Policy, r.LongestException = settings, settings.MaxExceptionDuration.Duration
	return settings, nil
}

// signed completes an approval of some changes.
func (m *Mover) signed(ctx context.Context, approval journal.Approval, changes []Change) journal.Approval {
	approval.By, approval.At = kube.User(ctx, m.Client), m.Now().UTC().Truncate(time.Second)
	if len(changes) > 0 {
		approval.Plan = copies.Digest(changes, "")
	}
	return approval.Without(m.Secrets)
}
