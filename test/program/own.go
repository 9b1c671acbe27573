package program

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"

	"example.com/handover/test/internal/filelock"
)

// Root is the top directory of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

var built sync.Map // command name to path

// Build returns the path of one of Handover's commands, such as "handover", built from the checkout.
// Test packages share the file, so it is linked again only when its source has changed.
func Build(ctx context.Context, command string) (string, error) {
	return BuildPackage(ctx, "./cmd/"+command)
}

// BuildPackage is Build for any main package of the checkout.
func BuildPackage(ctx context.Context, pkg string) (string, error) {
	command := filepath.Base(pkg)
	path := filepath.Join(CacheDir(), fmt.Sprintf("checkout-%.6x", sha256.Sum256([]byte(Root()))), command)
	if _, ok := built.Load(command); ok {
		return path, nil
	}
	lock, err := filelock.Lock(path + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()

	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Dir = Root()
	if err := run(cmd); err != nil {
		return "", err
	}
	built.Store(command, path)
	return path, nil
}
