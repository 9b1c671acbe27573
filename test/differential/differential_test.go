//go:build e2e

package differential

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/handover/test/cluster"
)

var (
	drawn = flag.Int("stories", 270, "random stories to try, besides the known ones")
	seed  = flag.Uint64("seed", 1, "seed of the random stories")
)

// outcome is what came of a write.
type outcome string

const (
	harmless  outcome = "admitted, and moves nothing"
	consented outcome = "admitted, and moves what is shared"
	taken     outcome = "admitted, and moves what is not shared"
	stopped   outcome = "refused, and would move something"
	// The rules allow for other controllers, and for ties that Traefik happens to break one way.
	cautious outcome = "refused, and would move nothing"
	// refused is either kind of refusal.
	refused outcome = "refused"
)

func TestNoWriteMovesAnotherTenantsRequestWithoutConsent(t *testing.T) {
	knowns, random := knownStories(), drawer{rand.New(rand.NewPCG(*seed, 0))}
	var stories []story
	for _, k := range knowns {
		stories = append(stories, k.story)
	}
	for range *drawn {
		stories = append(stories, random.story())
	}
	moved := moves(t, stories)

	_, err := c.InstallWebhook(t.Context(), cluster.WebhookOptions{Replicas: 2})
	require.NoError(t, err)
	users, counts := map[tenant]*cluster.Access{holder: c.As(t, string(holder)), guest: c.As(t, string(guest))}, tally{}
	for number, s := range stories {
		outcomes := s.tell(t, users, number, moved[number])
		if number < len(knowns) {
			k, last := knowns[number], outcomes[len(outcomes)-1]
			assert.True(t, len(outcomes) == len(s) && strings.HasPrefix(string(last), string(k.want)), "%s: want %q last, got %q: %s", k.name, k.want, outcomes, s)
		} else {
			counts.add(s, outcomes)
		}
	}
	t.Logf("%d known stories and %d random ones. The writes beside another tenant's object in those were:", len(knowns), *drawn)
	counts.check(t)
}

// tell has the tenants make a story's writes, until one is refused.
func (s story) tell(t *testing.T, users map[tenant]*cluster.Access, number int, moved [][]request) (outcomes []outcome) {
	defer s.remove(t, number)
	for turn, w := range s {
		if !admitted(t, users[w.by], w, number) {
			require.NotZero(t, turn, "refused in an empty cluster: %s", w)
			return append(outcomes, map[bool]outcome{true: stopped, false: cautious}[len(moved[turn]) > 0])
		}
		unshared := slices.DeleteFunc(slices.Clone(moved[turn]), func(r request) bool { return s.rival(turn).shares(r, w.side) || s.proves(turn, r) })
		switch {
		case len(unshared) > 0:
			t.Errorf("admitted, and moves %d requests that are not shared, such as %v: %s", len(unshared), unshared[0], s[:turn+1])
			return append(outcomes, taken)
		case len(moved[turn]) > 0:
			outcomes = append(outcomes, consented)
		default:
			outcomes = append(outcomes, harmless)
		}
	}
	return outcomes
}

// shares is the whole meaning of consent, for one request.
func (s side) shares(r request, with side) bool {
	under := func(prefix string) bool {
		// A guest may claim the shared prefix itself, which Traefik matches by character if it is an Ingress's.
		return strings.HasPrefix(r.path+"/", prefix+"/") || with.ingress && with.matches[0] == prefix && strings.HasPrefix(r.path, prefix)
	}
	certifies := strings.HasPrefix(r.path, challenges) && r == request{r.host, r.path, "GET", "", ""} && slices.Contains(strings.Fields(s.hosts), r.host)
	return slices.Contains([]string{"guest", "selector", "*"}, s.consent.to) && !certifies &&
		(s.consent.paths == nil || slices.ContainsFunc(s.consent.paths, under))
}

// proves reports whether a turn's write answers the challenge for a host that its tenant named before, and the other does not.
func (s story) proves(turn int, r request) bool {
	names := func(by side) bool { return slices.Contains(strings.Fields(by.hosts), r.host) }
	solves := slices.ContainsFunc(s[turn].matches, func(match string) bool { return strings.HasPrefix(match, "="+challenge) })
	return r.path == challenge && solves && !names(s.rival(turn)) &&
		slices.ContainsFunc(s[:turn], func(w write) bool { return w.by == s[turn].by && names(w.side) })
}

var denial = regexp.MustCompile(`denied the request: (duplicate-(ingress|route)|(ingress|route)-takeover): `)

// admitted takes only a rule's denial for a refusal.
func admitted(t *testing.T, user *cluster.Access, w write, number int) bool {
	var err error
	cluster.Eventually(t, "the webhook has a verdict", func(ctx context.Context) error {
		if err = user.ApplyObjects(ctx, w.object(t, number, number%storiesAtOnce)); apierrors.IsServiceUnavailable(err) {
			return err
		}
		return nil
	})
	if err != nil {
		require.Regexp(t, denial, err.Error(), "%s", w)
	}
	return err == nil
}

// tally counts outcomes by the sort of write.
type tally map[string]map[outcome]int

func (counts tally) add(s story, outcomes []outcome) {
	for turn := 1; turn < len(outcomes); turn++ {
		verb := "create"
		if slices.ContainsFunc(s[:turn], s[turn].sameObject) {
			verb = "edit"
		}
		for _, sort := range []string{"all", verb, s[turn].kind() + " beside " + s.rival(turn).kind()} {
			if counts[sort] == nil {
				counts[sort] = map[outcome]int{}
			}
			counts[sort][outcomes[turn]]++
		}
	}
}

// check fails a run that is too tame to show anything.
func (counts tally) check(t *testing.T) {
	assert.Len(t, counts, 7, "all, two verbs and four pairs of kinds")
	for _, sort := range slices.Sorted(maps.Keys(counts)) {
		n := counts[sort]
		t.Logf("%-26s refused: %d that would move a request, %d others; admitted: %d harmless, %d by consent, %d takeovers",
			sort, n[stopped], n[cautious], n[harmless], n[consented], n[taken])
		assert.Greater(t, n[stopped], *drawn/100, "%s: too few takeovers", sort)
		assert.Greater(t, n[harmless], *drawn/50, "%s: too few harmless writes", sort)
	}
	assert.Positive(t, counts["all"][consented], "no request moved by consent")
}
