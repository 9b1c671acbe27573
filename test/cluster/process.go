package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
)

// Command describes a server to run beside the control plane.
type Command struct {
	// Name names its log, <Name>.log in the cluster's directory.
	Name string
	Path string
	Args []string
	// Env is added to this process's environment.
	Env []string
	// Dir and User are this process's, unless they are given.
	Dir  string
	User *syscall.Credential
}

// Process is a running Command. It ends with the cluster and, on Linux, with this process however that ends.
type Process struct {
	command Command
	logPath string
	current atomic.Pointer[incarnation]
}

type incarnation struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// Run starts a server, which Stop kills.
func (c *Cluster) Run(command Command) (*Process, error) {
	p := &Process{command: command, logPath: filepath.Join(c.Dir, command.Name+".log")}
	if err := p.start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", command.Name, err)
	}
	c.OnStop(p.Kill)
	return p, nil
}

func (p *Process) start() error {
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	run := &incarnation{cmd: exec.Command(p.command.Path, p.command.Args...), done: make(chan struct{})}
	run.cmd.Env = append(os.Environ(), p.command.Env...)
	run.cmd.Stdout, run.cmd.Stderr = log, log
	run.cmd.SysProcAttr = dieWithParent()
	run.cmd.Dir, run.cmd.SysProcAttr.Credential = p.command.Dir, p.command.User
	started := make(chan error)
	go func() {
		// The kernel takes the forking thread for the parent, so that thread must outlive the child.
		runtime.LockOSThread()
		defer close(run.done)
		started <- run.cmd.Start()
		_ = run.cmd.Wait()
	}()
	if err := <-started; err != nil {
		return err
	}
	p.current.Store(run)
	return nil
}

// PID is the id of the latest process started.
func (p *Process) PID() int { return p.current.Load().cmd.Process.Pid }

// Exited is closed when the latest process started has ended.
func (p *Process) Exited() <-chan struct{} { return p.current.Load().done }

// Signal sends a signal and does not wait.
func (p *Process) Signal(signal os.Signal) error { return p.current.Load().cmd.Process.Signal(signal) }

// Kill ends the process at once, as a crash would.
func (p *Process) Kill() {
	_ = p.Signal(syscall.SIGKILL)
	<-p.Exited()
}

// Terminate sends SIGTERM and waits. It fails unless the process exits with 0.
func (p *Process) Terminate(ctx context.Context) error {
	run := p.current.Load()
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return p.failure(ctx.Err())
	case <-run.done:
	}
	if !run.cmd.ProcessState.Success() {
		return p.failure(&exec.ExitError{ProcessState: run.cmd.ProcessState})
	}
	return nil
}

// Restart kills the process if it still runs, and starts it again. It does not wait for it to be ready.
func (p *Process) Restart() error {
	p.Kill()
	return p.start()
}

// Log is everything that the process has printed, across restarts.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

func (p *Process) failure(err error) error {
	const shownLines = 20
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return fmt.Errorf("%s: %w; its log ends:\n%s", p.command.Name, err, strings.Join(lines[max(0, len(lines)-shownLines):], "\n"))
}
