package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/policy"
)

const inTwoHours = "2030-01-02T14:00:00Z"

func grantOf(expires, host, peer string) string {
	return fmt.Sprintf(`{"expires": %q, "reason": "r", "hosts": [%q], "peers": [%q]}`, expires, host, peer)
}

// beside returns a grant for y.io and namespace a that ends in two hours, with further ones.
func beside(further ...string) terms {
	typed := terms{"expires": inTwoHours, "reason": "r", "hosts": "y.io", "peers": "a"}
	if further != nil {
		typed["further-grants"] = "[" + strings.Join(further, ",") + "]"
	}
	return typed
}

func TestAFurtherGrantHasItsOwnEndAndPeers(t *testing.T) {
	typed := beside(grantOf(inAnHour, "X.io", "a"))
	assert.Equal(t, "Admitted by the exception on namespace b, which ends in 1h (2030-01-02T13:00:00Z).", overlapUnder(t, typed, noon).Remedy[0])
	assert.Equal(t, "The exception on namespace b covers only these hosts: y.io.", overlapUnder(t, typed, noon.Add(time.Hour)).Remedy[0])
	assert.Equal(t, "The exception on namespace b expired at "+inTwoHours+".", overlapUnder(t, typed, noon.Add(2*time.Hour)).Remedy[0])
	assert.Equal(t, policy.EffectDeny, overlapUnder(t, beside(grantOf(inAnHour, "x.io", "c")), noon).Effect, "one grant names the host, and the other the peer")
}

func TestAFurtherGrantIsHeldToTheSameRules(t *testing.T) {
	const unreadable = "its annotation " + policy.AnnotationFurtherGrants + " is not a JSON list of at most 64 grants"
	c, granter := newCluster(t, ""), policy.Requester{MayGrant: true}
	for further, why := range map[string]string{
		grantOf("2030-01-09T00:00:00Z", "x.io", "a"):                                            "its expiry 2030-01-09T00:00:00Z is more than 24h away",
		`{"expires": "` + inAnHour + `", "reason": "r", "host": ["z"]}`:                         unreadable,
		`{"expires": "` + inAnHour + `", "reason": "r", "hosts": "z"}`:                          unreadable,
		`{"expires": "` + inAnHour + `", "reason": "r", "peers": [1]}`:                          unreadable,
		`{"expires": "` + inAnHour + `"}`:                                                       unreadable,
		grantOf(inAnHour, "x.io", "a,c"):                                                        unreadable,
		strings.Repeat(grantOf(inAnHour, "x.io", "a")+",", 64) + grantOf(inAnHour, "x.io", "a"): unreadable,
		"null": unreadable,
		"{":    unreadable,
	} {
		namespace, problem := excepted("b", beside(further)), " exception-invalid: the exception on namespace b is not valid: "+why+"."
		assert.Equal(t, []string{"deny" + problem}, said(c.judge(policy.NamespaceFacts(namespace, excepted("b", beside()), granter))), further)
		assert.Equal(t, []string{"warn" + problem}, said(c.judge(policy.NamespaceFacts(namespace, namespace, granter))), further)
		assert.Equal(t, policy.EffectDeny, overlapUnder(t, beside(further), noon).Effect, further)
	}
}

func TestWideningAnyGrantTakesTheGrantVerb(t *testing.T) {
	short := grantOf(inAnHour, "x.io", "c")
	c := newCluster(t, "rules: {exception-invalid: off}")
	for _, test := range []struct {
		before, after terms
		verb          string
	}{
		{beside(), beside(short), "add a grant to"},
		{beside(), beside(grantOf(inTwoHours, "y.io", "a")), "add a grant to"},
		{beside(short), beside(grantOf(inTwoHours, "x.io", "c")), "add hosts to"},
		{beside(short), beside(grantOf(inAnHour, "x.io", "a")), "add hosts to"},
		{beside(short), beside(grantOf("2030-01-09T00:00:00Z", "x.io", "c")), "extend"},
		{beside(short), terms{"expires": inTwoHours, "reason": "r", "hosts": "x.io,y.io", "peers": "a"}, "add hosts to"},
		{terms{"expires": "never"}, terms{"expires": "never", "further-grants": "[" + short + "]"}, "open"},
		{beside(short), beside(), ""},
		{beside(short), beside(grantOf("2030-01-02T12:30:00Z", "x.io", "c")), ""},
		{beside(short), terms{"expires": inAnHour, "reason": "r", "hosts": "x.io", "peers": "c"}, ""},
	} {
		var want []string
		if test.verb != "" {
			want = []string{"deny exception-forbidden: dev may not " + test.verb + " the exception on namespace b."}
		}
		verdict := c.judge(policy.NamespaceFacts(excepted("b", test.after), excepted("b", test.before), policy.Requester{Name: "dev"}))
		assert.Equal(t, want, said(verdict), "%v to %v", test.before, test.after)
	}
}

func TestALabelDoesNotOpenGrantsThatWereLeftWithoutOne(t *testing.T) {
	typed := beside(grantOf(inAnHour, "x.io", "a"))
	planted := policy.NewNamespace(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: "b", Annotations: map[string]string{policy.AnnotationFurtherGrants: typed["further-grants"]},
	}})
	c, granter := newCluster(t, ""), policy.Requester{MayGrant: true}
	assert.Equal(t, []string{"deny exception-invalid: namespace b has further grants that were written without this exception."},
		said(c.judge(policy.NamespaceFacts(excepted("b", typed), planted, granter))))
	assert.Empty(t, said(c.judge(policy.NamespaceFacts(excepted("b", beside()), planted, granter))))
	assert.Empty(t, said(c.judge(policy.NamespaceFacts(excepted("b", typed), policy.Namespace{}, granter))), "a granter may write both at once")
}
