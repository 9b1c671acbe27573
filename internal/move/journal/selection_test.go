package journal

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The names are stored: a later release must find a journal under the same one.
func TestASelectionHasOneNameHoweverItIsSpelled(t *testing.T) {
	for name, spellings := range map[string][]Selection{
		"web":            {{Names: []string{"web"}}, {Names: []string{"service/web", "web"}}},
		"set.all":        {{All: true}},
		"set.4716ceef5a": {{Names: []string{"web", "deploy/mailer"}}, {Names: []string{"Deployment/mailer", "svc/web", "web"}}},
		"set.8b9360d08a": {{Selector: "a=b,c in (d,e)"}, {Selector: "c in (e, d), a = b"}},
	} {
		for _, selection := range spellings {
			require.NoError(t, selection.Validate())
			assert.Equal(t, name, selection.Name())
		}
	}
}

func TestASelectorIsQuotedInACommand(t *testing.T) {
	j := &Journal{From: "default", Selection: Selection{Selector: "tier in (a, b)"}}
	assert.Equal(t, "handover rollback -l 'tier in (a, b)' --from default", j.Command("rollback"))
}
