package program

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"example.com/handover/test/internal/filelock"
)

// CacheDir is where programs are kept, outside the checkout: HANDOVER_CACHE, or the user's cache directory.
func CacheDir() string {
	if dir := os.Getenv("HANDOVER_CACHE"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "handover")
}

// cached returns a directory of the cache that fill has completed, in this process or another.
func cached(key string, fill func(dir string) error) (string, error) {
	return cachedIn(CacheDir(), key, fill)
}

func cachedIn(cache, key string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(cache, key)
	lock, err := filelock.Lock(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()

	complete := filepath.Join(dir, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(complete, nil, 0o600)
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
