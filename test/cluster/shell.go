package cluster

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Shell runs a script in dir as this user, with kubectl and handover on PATH. It fails the test if a command fails.
func (a *Access) Shell(tb testing.TB, dir, script string, args ...string) {
	tb.Helper()
	path := []string{filepath.Dir(Binary(tb, "handover")), filepath.Dir(Program(tb, "kubectl")), os.Getenv("PATH")}
	shell := a.Command(tb.Context(), "sh", append([]string{"-exc", script, "sh"}, args...)...)
	shell.Dir, shell.Env = dir, append(shell.Env, "PATH="+strings.Join(path, string(os.PathListSeparator)))
	if output, err := shell.CombinedOutput(); err != nil {
		tb.Fatalf("in %s: %v\n%s", dir, err, output)
	}
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// TakeStep runs, as written, the commands that the README of an exported folder gives for its step.
func (a *Access) TakeStep(tb testing.TB, folder string) {
	tb.Helper()
	a.Shell(tb, folder, readmeBlock(tb, folder, 0))
}

// UndoStep runs those for the step's rollback.
func (a *Access) UndoStep(tb testing.TB, folder string) {
	tb.Helper()
	a.Shell(tb, folder, readmeBlock(tb, folder, 1))
}

func readmeBlock(tb testing.TB, folder string, n int) string {
	tb.Helper()
	readme, err := os.ReadFile(filepath.Join(folder, "README.md"))
	must(tb, err)
	return shellBlock.FindAllStringSubmatch(string(readme), -1)[n][1]
}
