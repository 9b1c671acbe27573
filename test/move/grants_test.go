package move

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

// opens reports whether the new namespace's exception, as it is stored, lets it take a route from peer after the delay.
func (s *scene) opens(after time.Duration, peer, host, path string) bool {
	s.Helper()
	engine, err := policy.NewEngine(s.Context(), policy.DefaultSettings())
	require.NoError(s, err)
	routes, index := []policy.Route{{Host: host, Path: path, Match: policy.MatchPrefix}}, policy.NewIndex()
	index.SetIngress(&policy.Ingress{Ref: policy.Ref{Namespace: peer, Name: "web"}, Routes: routes})
	written := &policy.Ingress{Ref: policy.Ref{Namespace: s.to, Name: "web"}, Routes: routes}
	verdict, err := engine.Judge(s.Context(), index.IngressFacts(policy.DefaultSettings(), policy.NewNamespace(s.namespace(s.to)), written, nil), time.Now().Add(after))
	require.NoError(s, err)
	return !verdict.Denied()
}

func (s *scene) grantByHand(span string) result {
	s.Helper()
	got := s.run("", "exception", "grant", s.to, "--for", span, "--reason", "OPS-2", "--host", "other.example.com", "--peer", "other")
	require.Zero(s, got.code, "%s", got)
	return got
}

func TestAPersonsGrantAndAMovesEachKeepTheirOwnEnd(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.grantByHand("10m")
	s.expect(0, "move", "--until", "overlap")
	assert.True(t, s.opens(0, "other", "other.example.com", "/"))
	assert.False(t, s.opens(11*time.Minute, "other", "other.example.com", "/"), "the move does not lengthen it")
	assert.True(t, s.opens(11*time.Minute, s.from, s.host, "/"))
	assert.False(t, s.opens(0, s.from, "other.example.com", "/"), "no grant names this host with this peer")
	assert.Regexp(t, s.to+` +active \(\d+m\w* left\) +\S+ +other.example.com +other +OPS-2\n`+s.to+` +active .* handover move `, s.run("", "exception", "list").stdout)

	assert.Contains(t, s.grantByHand("3h").stderr, "a move's grant stays beside this one")
	assert.True(t, s.opens(0, s.from, s.host, "/"))
	assert.False(t, s.opens(2*time.Hour, s.from, s.host, "/"), "the person does not lengthen the move's")
	assert.True(t, s.opens(2*time.Hour, "other", "other.example.com", "/"), "nor does the move shorten the person's")

	theirs := s.namespace(s.to).Annotations
	delete(theirs, policy.AnnotationFurtherGrants)
	s.expect(0, "move")
	assert.Equal(t, theirs, s.namespace(s.to).Annotations)
}

func TestAMoveKeepsItsRouteAndBringsNoRevokedGrantBack(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.grantByHand("3h")
	s.expect(0, "move", "--until", "overlap")
	cluster.Eventually(t, "the move's route is listed, and stays", func(context.Context) error {
		if got := s.run("", "exception", "revoke", s.to, "--withdraw"); got.code != 1 || !strings.Contains(got.stdout, "It stays: it is part of a move") {
			return fmt.Errorf("%s", got)
		}
		return nil
	})
	assert.NotNil(t, s.ingress(s.to, "auth"))
	s.assertNoException()
	s.expect(0, "move")
	s.assertMoved()
}

func TestEachOfTwoMovesEndsItsOwnGrant(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start(workloadOf("auth", "example.com/auth:1") + workloadOf("shop", "example.com/shop:1") +
		ingressOf("auth", s.host, "/login=auth") + ingressOf("shop", s.host, "/cart=shop"))
	s.expect(0, "move", "--until", "overlap")
	s.expectOf("shop", 0, "move", "--until", "overlap", "--timeout=2h")
	assert.False(t, s.opens(2*time.Hour, s.from, s.host, "/login"))
	assert.True(t, s.opens(2*time.Hour, s.from, s.host, "/cart"))

	s.expect(0, "move")
	assert.False(t, s.opens(0, s.from, s.host, "/login"))
	assert.True(t, s.opens(0, s.from, s.host, "/cart"))
	s.expectOf("shop", 0, "rollback")
	s.assertNoException()
}

func TestAnExceptionThatTheFirstReleaseMergedIsTakenApart(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move", "--until", "overlap")
	theirs := exception.Terms{Expires: time.Now().Add(10 * time.Minute).UTC().Truncate(time.Second), Reason: "OPS-2", Hosts: []string{"other.example.com"}, Peers: []string{"other"}}
	require.NoError(t, exception.Grant(t.Context(), s.Client, s.to, exception.Terms{
		Expires: time.Now().Add(time.Hour), Reason: "OPS-2; handover move " + s.from + "/auth to " + s.to,
		Hosts: []string{"other.example.com", s.host}, Paths: []string{"other.example.com", s.host + "/"}, Peers: []string{"other", s.from},
	}))
	holders := fmt.Sprintf(`{"moves":["%s/auth"],"before":{"expires":%q,"reason":"OPS-2","hosts":["other.example.com"],"peers":["other"]}}`, s.from, theirs.Expires.Format(time.RFC3339))
	s.patch(s.namespace(s.to), fmt.Sprintf(`{"metadata":{"annotations":{"policy.example.com/move-exception":%q}}}`, holders))

	s.expect(0, "move")
	after, _ := s.exceptionOn(s.to)
	assert.Equal(t, theirs, after)
	assert.Len(t, s.namespace(s.to).Annotations, 4)
}
