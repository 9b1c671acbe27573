package exceptions_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSuggestedConsentCoversWhatStandsAndNoMore(t *testing.T) {
	t.Parallel()
	for _, kind := range routeKinds {
		s := newContest(t, kind)
		require.NoError(t, s.patch(s.holder, `[{"op": "add", "path": "/metadata/annotations", "value": {"policy.example.com/share-with": "*"}}]`))
		s.create(s.taker+"/web", "/blog")
		require.NoError(t, s.patch(s.holder, `[{"op": "remove", "path": "/metadata/annotations"}]`))
		excepted := c.Namespace(t, "excepted")
		grant(t, excepted, time.Hour)
		require.NoError(t, c.Client.Create(t.Context(), s.route(excepted+"/web", "/cart")))

		suggested := c.Handover(t.Context(), "", "audit", "--suggest-sharing", "--namespace", s.holder)
		assert.Equal(t, 1, suggested.ExitCode, suggested.Stderr)
		assert.Contains(t, suggested.Stdout, "Remove one side of each.\n# "+kind.name+"/"+excepted+"/web")
		c.Shell(t, "", suggested.Stdout)

		require.NoError(t, c.Client.Delete(t.Context(), s.route(s.taker+"/web", "/blog")))
		s.create(s.taker+"/web", "/blog")
		s.revoke(excepted)
		for id, path := range map[string]string{s.taker + "/login": "/login", excepted + "/blog": "/blog/new"} {
			assert.ErrorContains(t, c.Client.Create(t.Context(), s.route(id, path)), "-takeover: ", id)
		}
	}
}
