package policy_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"example.com/handover/policy"
	gw "example.com/handover/test/gatewaytest"
)

// wide has paths numbered from the stem, on hosts numbered under the domain. All hosts but one are server aliases.
func wide(id, domain string, hosts int, stem string, paths int) *networkingv1.Ingress {
	var routes, aliases []string
	for i := range paths {
		routes = append(routes, fmt.Sprintf("h0.%s%s%d", domain, stem, i))
	}
	for i := 1; i < hosts; i++ {
		aliases = append(aliases, fmt.Sprintf("h%d.%s", i, domain))
	}
	return annotated(ingress(id, "nginx", routes...), serverAlias, strings.Join(aliases, ","))
}

func widest(id, domain string) *networkingv1.Ingress { return wide(id, domain, 100, "/p", 49) }

func (c *cluster) decide(object *networkingv1.Ingress) policy.Verdict {
	verdict, err := c.engine.Decide(context.Background(), c.IngressFacts(c.settings, c.Namespace(object.Namespace), policy.NewIngress(object), nil), c.now)
	require.NoError(c.t, err)
	return verdict
}

func randomWide(t *rapid.T, id string) *networkingv1.Ingress {
	object := randomIngress(t, id)
	for _, i := range rapid.SliceOfN(rapid.IntRange(0, 5), 0, 4).Draw(t, "paths") {
		object.Spec.Rules = append(object.Spec.Rules, ingress(id, "", fmt.Sprintf("h%d.x.io/p/%d", i, i)).Spec.Rules...)
	}
	var aliases []string
	for i, first := 0, rapid.SampledFrom([]int{0, 3, 30}).Draw(t, "first alias"); i < 24; i++ {
		aliases = append(aliases, fmt.Sprintf("h%d.x.io", first+i))
	}
	aliases = append(aliases, rapid.SampledFrom([]string{"", "a.x.io", "*.x.io"}).Draw(t, "alias"))
	return annotated(object, serverAlias, strings.Join(aliases, ","))
}

func TestAWideIngressIsFoundAsIfEachHostStoodAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := "ingressScope: " + rapid.SampledFrom([]string{"route", "host"}).Draw(t, "scope")
		host := rapid.SampledFrom([]string{"a.x.io", "h1.x.io", "h5.x.io", "h31.x.io"}).Draw(t, "host")
		whole, narrow := newCluster(t, settings), newCluster(t, settings)
		for range rapid.IntRange(1, 8).Draw(t, "writes") {
			stored := policy.NewIngress(randomWide(t, rapid.StringMatching(`[abc]/[u-z]`).Draw(t, "id")))
			whole.SetIngress(stored)
			require.Equal(t, stored, whole.Ingress(stored.Ref))
			// The two hosts that matter have too few routes to be packed.
			narrow.SetIngress(&policy.Ingress{Ref: stored.Ref, Routes: slices.DeleteFunc(slices.Clone(stored.Routes), func(route policy.Route) bool {
				return route.Host != host && route.Host != "*.x.io"
			})})
			if rapid.IntRange(0, 4).Draw(t, "deleted") == 4 {
				whole.DeleteIngress(stored.Ref)
				narrow.DeleteIngress(stored.Ref)
			}
		}
		path := rapid.SampledFrom([]string{"/", "/p", "/p/1", "/p/3/x", "/p/q"}).Draw(t, "path")
		written := ingress("b/new", rapid.SampledFrom([]string{"", "one"}).Draw(t, "class"), host+path)

		require.Equal(t, rivals(narrow.write(written)), rivals(whole.write(written)))
	})
}

// rivals leaves out the wording, which may name any one of a rival's paths to stand for its host.
func rivals(verdict policy.Verdict) map[string]bool {
	found := map[string]bool{}
	for _, finding := range verdict.Findings {
		if !finding.Surrounds { // A wide Ingress is not searched for that warning.
			found[fmt.Sprint(finding.Effect, finding.Rule, finding.Others)] = true
		}
	}
	return found
}

func heapInUse() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestUsageFollowsTheHeap(t *testing.T) {
	for name, test := range map[string]struct {
		count, mostEach int
		make            func(id, domain string) *networkingv1.Ingress
	}{
		"one route":   {5000, 1280, func(id, domain string) *networkingv1.Ingress { return wide(id, domain, 1, "/p", 1) }},
		"the widest":  {50, 96 << 10, widest},
		"many hosts":  {10, 1300 << 10, func(id, domain string) *networkingv1.Ingress { return wide(id, domain, 2500, "/p", 2) }},
		"many paths":  {10, 800 << 10, func(id, domain string) *networkingv1.Ingress { return wide(id, domain, 1, "/p", 1000) }},
		"small grids": {200, 52 << 10, func(id, domain string) *networkingv1.Ingress { return wide(id, domain, 32, "/p", 2) }},
		"padded text": {1000, 2 << 10, func(id, domain string) *networkingv1.Ingress {
			return annotated(ingress(id, "nginx", domain+"/p"+strings.Repeat("/", 9000)), serverAlias, "a."+domain+strings.Repeat(" ", 9000))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			index, before := policy.NewIndex(), heapInUse()
			for i := range test.count {
				index.SetIngress(policy.NewIngress(test.make(fmt.Sprint("a/web", i), fmt.Sprintf("d%d.io", i))))
			}
			held, usage := heapInUse()-before, index.Usage("a")

			t.Logf("each holds %d bytes, and is charged %d", held/test.count, usage/test.count)
			assert.LessOrEqual(t, held, usage)
			assert.LessOrEqual(t, usage, test.count*test.mostEach)
			for _, ref := range index.IngressRefs() {
				index.DeleteIngress(ref)
			}
			assert.Zero(t, index.Usage("a"))
		})
	}
}

func TestUsageFollowsTheHeapForGatewayAPI(t *testing.T) {
	numbered := func(format string, count int) (items []string) {
		for i := range count {
			items = append(items, fmt.Sprintf(format, i))
		}
		return items
	}
	for name, build := range map[string]func(id, domain string) metav1.Object{
		"one match": func(id, domain string) metav1.Object { return gw.HTTP(id, public, domain) },
		"the widest": func(id, domain string) metav1.Object {
			parents, hosts := strings.Join(numbered("infra/g%d", 32), " "), strings.Join(numbered("h%d."+domain, 16), " ")
			return gw.HTTP(id, parents, hosts, numbered("/p%d GET a:1 b:2 ?c=3", 128)...)
		},
		"long text": func(id, domain string) metav1.Object {
			long := strings.Repeat("x", 1000)
			return gw.HTTP(id, public, strings.Repeat("label.", 35)+domain, numbered("/%d"+long+" a:"+long, 16)...)
		},
		"listeners": func(id, domain string) metav1.Object {
			return gw.ListenerSet(id, public, numbered("l%[1]d HTTP 80 h%[1]d."+domain, 64)...)
		},
		"a Gateway": func(id, domain string) metav1.Object {
			return gw.Gateway(id, "eg", numbered("l%[1]d HTTP 80 h%[1]d."+domain, 64)...)
		},
	} {
		index, before := policy.NewIndex(), heapInUse()
		for i := range 200 {
			index.SetGatewayObject(policy.NewGatewayObject(build(fmt.Sprint("a/web", i), fmt.Sprintf("d%d.io", i))))
		}
		held, usage := heapInUse()-before, index.Usage("a")
		t.Logf("%s: each holds %d bytes, and is charged %d", name, held/200, usage/200)
		assert.LessOrEqual(t, held, usage, name)
	}
}

func TestDecideStopsOnlyWhenTheVerdictIsCertain(t *testing.T) {
	const takeoversWarn = "rules: {ingress-takeover: warn}"
	root := with(wide("a/root", "x.io", 20, "/p", 1), func(object *networkingv1.Ingress) { object.Spec.Rules[0].HTTP.Paths[0].Path = "/" })
	written := wide("b/new", "x.io", 20, "/p", 10)
	terms := terms{"expires": "2030-01-02T13:00:00Z", "reason": "r", "peers": "a"}

	t.Run("every route is a duplicate", func(t *testing.T) {
		verdict := newCluster(t, "").has(widest("a/old", "x.io")).decide(widest("b/new", "x.io"))
		assert.Len(t, verdict.With(policy.EffectDeny), 64)
		assert.Equal(t, 4900-64, verdict.Omitted)
	})
	t.Run("every route earns a warning", func(t *testing.T) {
		c := newCluster(t, takeoversWarn).has(root)
		verdict := c.decide(written)
		assert.False(t, verdict.Denied())
		assert.Equal(t, 200-64, verdict.Omitted)
		assert.Len(t, c.write(written).Findings, 200, "Judge omits nothing")
	})
	t.Run("only the last is a duplicate", func(t *testing.T) {
		verdict := newCluster(t, takeoversWarn).has(root, ingress("c/last", "nginx", "h9.x.io/p9")).decide(written)
		assert.Contains(t, said(verdict), duplicate("h9.x.io/p9 (class nginx)", "c/last"))
		assert.Zero(t, verdict.Omitted)
	})
	t.Run("an exception covers all but the last", func(t *testing.T) {
		c := newCluster(t, "").has(wide("a/old", "x.io", 20, "/p", 10), ingress("c/last", "nginx", "h9.x.io/p9"))
		c.SetNamespace(excepted("b", terms))
		assert.Contains(t, said(c.decide(written)), duplicate("h9.x.io/p9 (class nginx)", "c/last"))
	})
	t.Run("an exception covers all", func(t *testing.T) {
		c := newCluster(t, "").has(root)
		c.SetNamespace(excepted("b", terms))
		assert.Len(t, c.decide(written).With(policy.EffectExcepted), 200)
	})
}

func TestALongPathOnManyAliasesIsRefused(t *testing.T) {
	c := newCluster(t, "")
	long := policy.NewIngress(wide("b/new", "x.io", 100, "/"+strings.Repeat("p", 50_000), 1))

	_, err := c.engine.Judge(t.Context(), c.IngressFacts(c.settings, c.Namespace("b"), long, nil), noon)

	require.ErrorIs(t, err, policy.ErrTooManyRoutes)
	assert.ErrorContains(t, err, "Ingress b/new come to more than 4 MiB")
}

func BenchmarkWidest(b *testing.B) {
	c := newCluster(b, "")
	for i := range 400 {
		c.has(widest(fmt.Sprint("a/web", i), fmt.Sprintf("d%d.io", i)))
	}
	for name, step := range map[string]func(*networkingv1.Ingress){
		"indexed": func(object *networkingv1.Ingress) { newCluster(b, "").has(object) },
		"facts": func(object *networkingv1.Ingress) {
			c.IngressFacts(c.settings, c.Namespace("b"), policy.NewIngress(object), nil)
		},
		"denied": func(object *networkingv1.Ingress) { c.decide(object) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for object := widest("b/new", "d7.io"); b.Loop(); {
				step(object)
			}
		})
	}
}
