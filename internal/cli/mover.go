package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"example.com/handover/internal/move/batch"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/shared/text"
)

// moverGCPercent trades a little processor time for memory: a verb holds two namespaces, and mostly waits for the server.
const moverGCPercent = 60

// surveyGCPercent does the opposite: most of what a survey allocates is plans that it soon drops.
const surveyGCPercent = 200

func tuneGC(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// movers checks the settings and connects to the cluster. It returns a batch for a file with moves, and otherwise a mover.
func (a *app) movers(f *moveFlags, args []string, validate func(*migrate.Settings) error) (*migrate.Mover, *batch.Batch, error) {
	file, err := f.load(args)
	if err != nil {
		return nil, nil, err
	}
	var settings []*migrate.Settings
	names := file.Names()
	for i := range file.Moves {
		settings = append(settings, &file.Moves[i].Settings)
		if err := validate(settings[i]); err != nil && file.IsList {
			return nil, nil, usagef("%s: the move %s: %w", f.file, names[i], err)
		} else if err != nil {
			return nil, nil, usageError{err}
		}
	}
	mover, err := a.mover(f.cmd, settings...)
	if err != nil || !file.IsList {
		return mover, nil, err
	}
	var moves []*batch.Move
	for i, name := range names {
		moves = append(moves, &batch.Move{Name: name, Mover: new(*mover)})
		moves[i].Mover.Settings = *settings[i]
	}
	several := batch.New(f.cmd.Context(), moves)
	several.Turn = func(m *batch.Move, nth, of int) {
		a.progressf("\n[%d/%d] %s, from %s to %s", nth, of, text.Line(m.Name), m.From, m.To)
	}
	return nil, several, nil
}

// mover connects to the cluster. It has the first of the settings, and hides the credentials of all.
func (a *app) mover(cmd *cobra.Command, settings ...*migrate.Settings) (*migrate.Mover, error) {
	tuneGC(moverGCPercent)
	ctx, progress := cmd.Context(), newProgress(a) // It needs the terminal itself.
	a.hideSecrets(cmd, settings)
	c, err := a.connectToSurvey(ctx)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := a.connection.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, err
	}
	return &migrate.Mover{
		Settings: *settings[0], Client: a.secrets.Learning(c), Secrets: a.secrets, Progress: progress, Now: a.now, Holder: holder(),
		Context:  cmp.Or(*a.connection.Context, kubeconfig.CurrentContext),
		Connect:  a.connector(ctx),
		LockTerm: 10 * time.Second, GateRetry: time.Second,
	}, nil
}

func holder() string {
	name := "someone"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host
}

// refuseIfStopped gives exit code 1 to a move that is blocked, paused or rolled back, and a hint to one that is not found.
func refuseIfStopped(err error) error {
	if errors.As(err, &migrate.StoppedError{}) {
		return refusedError{err}
	}
	if errors.Is(err, journal.ErrNone) {
		return fmt.Errorf("%w: --from is where the move began, and handover status lists the moves", err)
	}
	return err
}
