package promise

import (
	"go/constant"
	"go/types"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"example.com/handover/test/program"
)

var wholeKey = regexp.MustCompile(`^` + regexp.QuoteMeta(keyPrefix) + `[-a-z0-9]*[a-z0-9]$`)

// Some labels and annotations are written only in rare moves, so the constants are compared, wherever they are.
func TestReleasedKeys(t *testing.T) {
	t.Parallel()
	// The source is read, because export data leaves out constants that are not exported.
	config := &packages.Config{Dir: program.Root(), Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax}
	loaded, err := packages.Load(config, "./policy", "./webhook", "./internal/...")
	require.NoError(t, err)
	facts := Facts{}
	for _, pkg := range loaded {
		require.Empty(t, pkg.Errors)
		for _, name := range pkg.Types.Scope().Names() {
			declared, ok := pkg.Types.Scope().Lookup(name).(*types.Const)
			if !ok || declared.Val().Kind() != constant.String {
				continue
			}
			if key := constant.StringVal(declared.Val()); wholeKey.MatchString(key) {
				facts.Add("label or annotation "+key, "declared")
			}
		}
	}
	Keep(t, "keys.tsv", facts)
}
