//go:build release

package release_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"example.com/handover/test/cluster"
)

const modulePath = "example.com/handover"

func TestCLIFromTheArchive(t *testing.T) {
	dir := unpack(t, "handover_"+version+"_linux_"+runtime.GOARCH+".tar.gz")
	checkAndMove(t, filepath.Join(dir, "handover"))

	require.NoError(t, os.Rename(filepath.Join(dir, "handover"), filepath.Join(dir, "kubectl-handover")))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	assert.Contains(t, run(t, dir, cluster.Program(t, "kubectl"), "handover", "--help"), "kubectl handover [command]")
}

func TestCLIFromAGitURL(t *testing.T) {
	clone := t.TempDir()
	run(t, clone, "git", "clone", "--quiet", "file://"+repository, ".")
	installed := goInstall(t, clone, "./cmd/handover")
	require.NoError(t, os.RemoveAll(clone))
	checkAndMove(t, installed)
}

// go install of a version is stricter than in a clone: it refuses a replace, and gets no symbolic link.
func TestCLIFromAModuleProxy(t *testing.T) {
	proxy := t.TempDir()
	versions := filepath.Join(proxy, modulePath, "@v")
	require.NoError(t, os.MkdirAll(versions, 0o700))
	archive, err := os.Create(filepath.Join(versions, version+".zip"))
	require.NoError(t, err)
	require.NoError(t, zip.CreateFromVCS(archive, module.Version{Path: modulePath, Version: version}, repository, version, ""))
	require.NoError(t, archive.Close())
	require.NoError(t, os.Link(filepath.Join(repository, "go.mod"), filepath.Join(versions, version+".mod")))
	require.NoError(t, os.WriteFile(filepath.Join(versions, version+".info"), []byte(`{"Version": "`+version+`"}`), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(versions, "list"), []byte(version+"\n"), 0o600))

	// The usual module cache supplies the dependencies, and does not get to keep this version.
	run(t, repository, "go", "mod", "download")
	cached := filepath.Join(strings.TrimSpace(run(t, proxy, "go", "env", "GOMODCACHE")), "cache", "download")
	t.Setenv("GOPROXY", "file://"+proxy+",file://"+cached)
	t.Setenv("GONOPROXY", "none")
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	checkAndMove(t, goInstall(t, proxy, modulePath+"/cmd/handover@"+version))
}

// goInstall returns the installed program. It builds as make dist does, to reuse what that compiled.
func goInstall(t *testing.T, dir, target string) string {
	t.Helper()
	bin := t.TempDir()
	t.Setenv("GOBIN", bin)
	t.Setenv("CGO_ENABLED", "0")
	run(t, dir, "go", "install", "-trimpath", "-buildvcs=auto", "-modcacherw", target)
	return filepath.Join(bin, "handover")
}

func checkAndMove(t *testing.T, handover string) {
	t.Helper()
	elsewhere := t.TempDir()
	t.Chdir(elsewhere)
	assert.Contains(t, run(t, elsewhere, handover, "version"), "handover "+version+" (")

	checked := c.Exec(t.Context(), example(t, "loop.yaml"), handover, "check", "-f", "-")
	assert.Equal(t, 1, checked.ExitCode, checked.Stderr)
	assert.Contains(t, checked.Stdout, "denied: Service/default/login: externalname-loop: ")

	from, to := c.Namespace(t, "old"), c.Namespace(t, "new")
	c.Apply(t, from, example(t, "auth-svc/workload.yaml"))
	c.Apply(t, from, strings.ReplaceAll(example(t, "auth-svc/ingress.yaml"), "auth.example.com", from+".example.com"))
	moved := run(t, elsewhere, handover, "move", "auth-svc", "--from", from, "--to", to, "--yes", "--soak=0s", "--settle=0s", "--drain=0s")
	assert.Contains(t, moved, "by bridge: moved\n")
	for namespace, want := range map[string]string{from: "Deployment:0 ", to: "Deployment:2 Ingress: "} {
		got := c.Kubectl(t.Context(), "", "get", "deployments,ingresses", "-n", namespace, "-o=jsonpath={range .items[*]}{.kind}:{.spec.replicas} {end}")
		assert.Equal(t, want, got.Stdout, got.Stderr)
	}
}
