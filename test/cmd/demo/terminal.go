package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"example.com/handover/policy"
	"example.com/handover/test/cluster"
	"example.com/handover/test/program"
)

// terminal shows commands and what they print. After the first surprise it keeps the error and does nothing.
type terminal struct {
	out      io.Writer
	user     *cluster.Access
	programs map[string]string
	err      error
}

func newTerminal(ctx context.Context, out io.Writer, user *cluster.Access) (*terminal, error) {
	kubectl, findErr := program.Find(ctx, "kubectl")
	handover, buildErr := program.Build(ctx, "handover")
	programs := map[string]string{"kubectl": kubectl, "handover": handover}
	return &terminal{out: out, user: user, programs: programs}, errors.Join(findErr, buildErr)
}

// run shows a command that must succeed.
func (t *terminal) run(ctx context.Context, command string) {
	if t.err != nil {
		return
	}
	if _, err := t.show(ctx, command); err != nil {
		t.err = fmt.Errorf("%s: %w", command, err)
	}
}

// runInVolume shows a shell command that must succeed in the folder of a claim's volume.
func (t *terminal) runInVolume(ctx context.Context, namespace, claim, command string) {
	if t.err != nil {
		return
	}
	fmt.Fprintf(t.out, "\n$ %s    # in the volume of claim %s/%s\n", command, namespace, claim)
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Stdout, cmd.Stderr = t.out, t.out
	if cmd.Dir, t.err = t.user.Folder(ctx, namespace, claim); t.err == nil {
		t.err = cmd.Run()
	}
}

// denied shows a command that a rule must refuse.
func (t *terminal) denied(ctx context.Context, rule policy.Rule, command string) {
	if t.err != nil {
		return
	}
	if printed, err := t.show(ctx, command); err == nil || !strings.Contains(printed, "denied the request: "+string(rule)) {
		t.err = fmt.Errorf("%s did not deny %s", rule, command)
	}
}

func (t *terminal) show(ctx context.Context, command string) (string, error) {
	fmt.Fprintf(t.out, "\n$ %s\n", command)
	words := strings.Fields(command)
	var printed strings.Builder
	cmd := t.user.Command(ctx, t.programs[words[0]], words[1:]...)
	cmd.Dir = program.Root()
	cmd.Stdout = io.MultiWriter(t.out, &printed)
	cmd.Stderr = cmd.Stdout
	err := cmd.Run()
	return printed.String(), err
}
