package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func fromConda(ctx context.Context, s source) (string, error) {
	if s.conda == "" {
		return "", errors.New("conda-forge has no package for it")
	}
	cache := CacheDir()
	if s.refusesRoot && os.Geteuid() == 0 {
		cache = "/var/cache/handover"                     // No other user can enter root's home.
		if err := os.MkdirAll(cache, 0o755); err != nil { //nolint:gosec // That user must.
			return "", err
		}
	}
	dir, err := cachedIn(cache, "conda-"+strings.ReplaceAll(s.conda, "=", "-"), func(dir string) error {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "installing %s from conda-forge into %s\n", s.conda, dir)
		return run(exec.CommandContext(ctx, micromamba,
			"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge", s.conda))
	})
	return filepath.Join(dir, "bin", cmp.Or(s.file, s.name)), err
}
