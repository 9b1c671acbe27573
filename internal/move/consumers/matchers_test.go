package consumers

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/view"
)

func TestManyServicesAreFoundAsEachWouldBeAlone(t *testing.T) {
	query := Query{NewNamespace: "new", Addresses: map[string][]string{"db": {"10.0.0.1", "fd00::1", "LB.example.com"}, "auth-svc": {"10.0.0.11"}}}
	for _, name := range []string{"db", "auth", "auth-svc", "a"} {
		query.Services = append(query.Services, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "old", Name: name}})
	}
	all := query.Matchers(view.Of())
	parts := []string{
		"db", "auth", "AUTH", "-svc", "_SVC", "a", ".old", ".svc", ".", "-", ":", ":80", "http://", "old/", "%2f", `\n`, ":-", " ", "é", "host=",
		"_SERVICE_HOST", "_PORT_80_TCP", "DB", "10.0.0.1", "1", "fd00:0::1", "lb.example.com",
	}
	random, matched := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		var field Field
		for range 1 + random.IntN(5) {
			field.Value += parts[random.IntN(len(parts))]
		}
		var got, want []Match
		for _, match := range all.Find(field, "old") {
			got = append(got, match)
		}
		for _, name := range slices.Sorted(maps.Keys(all.byName)) {
			want = append(want, all.byName[name].Find(field, "old")...)
		}
		require.Equal(t, want, got, field.Value)
		matched += len(want)
	}
	assert.Greater(t, matched, 1000)
}
