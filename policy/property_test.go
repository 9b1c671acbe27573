package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"pgregory.net/rapid"

	"example.com/handover/policy"
)

func randomIngress(t *rapid.T, id string) *networkingv1.Ingress {
	route := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "=", "~"}).Draw(t, "type") +
			rapid.SampledFrom([]string{"", "a.x.io", "*.x.io"}).Draw(t, "host") +
			rapid.SampledFrom([]string{"/", "/p", "/p/", "/p/q", "/pq"}).Draw(t, "path")
	})
	class := rapid.SampledFrom([]string{"", "one", "two"})
	return annotated(ingress(id, class.Draw(t, "class"), rapid.SliceOfN(route, 1, 3).Draw(t, "routes")...), legacyClass, class.Draw(t, "legacy"))
}

// naiveDuplicate compares two Ingresses as written, and shares no code with the index or the rules.
func naiveDuplicate(a, b *networkingv1.Ingress, wholeHost bool) bool {
	classes := func(object *networkingv1.Ingress) []string {
		named := []string{object.Annotations[legacyClass]}
		if object.Spec.IngressClassName != nil {
			named = append(named, *object.Spec.IngressClassName)
		}
		return slices.DeleteFunc(named, func(class string) bool { return class == "" })
	}
	ours, theirs := classes(a), classes(b)
	if len(ours) > 0 && len(theirs) > 0 && !slices.ContainsFunc(ours, func(class string) bool { return slices.Contains(theirs, class) }) {
		return false
	}
	for _, x := range a.Spec.Rules {
		for _, y := range b.Spec.Rules {
			p, q := x.HTTP.Paths[0], y.HTTP.Paths[0]
			eitherPrefix := *p.PathType == networkingv1.PathTypePrefix || *q.PathType == networkingv1.PathTypePrefix
			samePath := p.Path == q.Path || eitherPrefix && strings.TrimSuffix(p.Path, "/") == strings.TrimSuffix(q.Path, "/")
			if x.Host == y.Host && (samePath || wholeHost) {
				return true
			}
		}
	}
	return false
}

func TestIndexedVerdictEqualsAPairwiseCheck(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scope := rapid.SampledFrom([]string{"route", "host"}).Draw(t, "scope")
		c, stored := newCluster(t, "ingressScope: "+scope), map[string]*networkingv1.Ingress{}
		// Updates and deletions show that the index forgets as well as it learns.
		for range rapid.IntRange(0, 14).Draw(t, "writes") {
			id := rapid.StringMatching(`[abc]/[xyz]`).Draw(t, "id")
			object := randomIngress(t, id)
			c.has(object)
			stored[id] = object
			if rapid.IntRange(0, 4).Draw(t, "deleted") == 4 {
				c.DeleteIngress(policy.NewIngress(object).Ref)
				delete(stored, id)
			}
		}
		written := randomIngress(t, "b/new")

		var want, got []string
		for id, other := range stored {
			if other.Namespace != written.Namespace && naiveDuplicate(written, other, scope == "host") {
				want = append(want, id)
			}
		}
		for _, finding := range c.write(written).With(policy.EffectDeny) {
			if finding.Rule == policy.RuleDuplicateIngress {
				got = append(got, finding.Others[0].String())
			}
		}
		slices.Sort(want)
		slices.Sort(got)
		require.Equal(t, want, slices.Compact(got))
	})
}

func TestAliasVerdictEqualsAGraphSearch(t *testing.T) {
	const services, outside = 14, -1
	name := func(i int) string { return fmt.Sprintf("s%d", i) }
	rapid.Check(t, func(t *rapid.T) {
		c, edges := newCluster(t, ""), map[int]int{}
		pointAt := func(from, to int) *policy.Service {
			if edges[from] = to; to == outside {
				return alias("n/"+name(from), "db.example.com")
			}
			return alias("n/"+name(from), local(name(to))+rapid.SampledFrom([]string{"", "."}).Draw(t, "dot"))
		}
		// A line with a few changes gives long chains as often as cycles.
		for i := range rapid.IntRange(0, services-1).Draw(t, "line") {
			c.SetService(pointAt(i, i+1))
		}
		service, target := rapid.IntRange(0, services-1), rapid.IntRange(outside, services-1)
		for range rapid.IntRange(0, 4).Draw(t, "changes") {
			if from := service.Draw(t, "from"); rapid.Bool().Draw(t, "alias") {
				c.SetService(pointAt(from, target.Draw(t, "to")))
			} else {
				c.SetService(plain("n/" + name(from)))
				delete(edges, from)
			}
		}
		self, to := service.Draw(t, "written"), target.Draw(t, "target")
		before, wasAlias := edges[self]
		written := pointAt(self, to)

		var want, got []policy.Rule
		if !wasAlias || before != to {
			want = searchAliases(edges, self)
		}
		for _, finding := range c.writeService(written).With(policy.EffectDeny) {
			got = append(got, finding.Rule)
		}
		require.Equal(t, want, got)
	})
}

// searchAliases walks from every alias, and returns the rule that a walk through self breaks.
func searchAliases(edges map[int]int, self int) []policy.Rule {
	for start := range edges {
		var walk []int
		at, isAlias := start, true
		for isAlias && !slices.Contains(walk, at) {
			walk = append(walk, at)
			at = edges[at]
			_, isAlias = edges[at]
		}
		switch {
		case isAlias && at == self:
			return []policy.Rule{policy.RuleExternalNameLoop}
		case !isAlias && len(walk) > 7 && slices.Contains(walk, self):
			return []policy.Rule{policy.RuleExternalNameChain}
		}
	}
	return nil
}

// FuzzAliasTarget holds Go's and Rego's readings of a DNS name together: a name that leads back is a loop.
func FuzzAliasTarget(f *testing.F) {
	for _, seed := range []string{local("b"), local("B") + ".", local("b") + "..", "b.n.svc", ".", "::1", "x.b.n.svc.cluster.local", "n/b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, target string) {
		c := newCluster(t, "")
		c.SetService(alias("n/b", local("a")))
		name := strings.TrimRight(strings.ToLower(target), ".")
		require.Equal(t, name == local("a") || name == local("b"), c.writeService(alias("n/a", target)).Denied())
	})
}
