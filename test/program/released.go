package program

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
)

const releasedCommit = "a0377e9"

// Release has the paths of the last release's parts.
type Release struct{ Chart, CLI, Webhook string }

// Released builds the last release from the repository's history, with the Go that builds the checkout.
func Released(ctx context.Context) (Release, error) {
	dir, err := cached("released-"+releasedCommit+"-"+runtime.Version(), func(dir string) error {
		archive := filepath.Join(dir, "source.tar")
		for _, command := range [][]string{
			{"mkdir", "-p", dir},
			{"git", "-C", Root(), "archive", "--output", archive, releasedCommit},
			{"tar", "-C", dir, "-xf", archive},
			{"go", "-C", dir, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin/", "./cmd/..."},
		} {
			if err := run(exec.CommandContext(ctx, command[0], command[1:]...)); err != nil {
				return err
			}
		}
		return nil
	})
	return Release{
		Chart: filepath.Join(dir, "charts", "handover"), CLI: filepath.Join(dir, "bin", "handover"), Webhook: filepath.Join(dir, "bin", "handover-webhook"),
	}, err
}
