package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"runtime/debug"
	"time"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
)

// moverGCPercent trades a little processor time for memory: a verb holds two namespaces, and mostly waits for the server.
const moverGCPercent = 60

// mover checks the settings and connects to the cluster.
func (a *app) mover(f *moveFlags, args []string, validate func(*migrate.Settings) error) (*migrate.Mover, error) {
	settings, err := f.load(args)
	if err != nil {
		return nil, err
	}
	if err := validate(settings); err != nil {
		return nil, usageError{err}
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(moverGCPercent)
	}
	ctx, progress := f.cmd.Context(), newProgress(a) // It needs the terminal itself.
	a.hideSecrets(f.cmd, settings)
	c, err := a.connectToSurvey(ctx)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := a.connection.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, err
	}
	return &migrate.Mover{
		Settings: *settings, Client: a.secrets.Learning(c), Secrets: a.secrets, Progress: progress, Now: a.now, Holder: holder(),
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
