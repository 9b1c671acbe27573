package check

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/shared/manifest"
	"example.com/handover/policy"
	gw "example.com/handover/test/gatewaytest"
)

var sets = flag.Uint64("sets", 120, "random sets of routes to check")

func asRead(objects ...client.Object) (read []manifest.Object) {
	for _, object := range objects {
		read = append(read, manifest.Object{Object: object})
	}
	return read
}

// verdictOn returns all that check says, in an order of its own.
func verdictOn(t *testing.T, engine *policy.Engine, cluster Cluster, objects []client.Object) (denied, warned []string) {
	report, err := judgeSet(t.Context(), engine, cluster, asRead(objects...))
	require.NoError(t, err)
	require.Empty(t, report.Errors)
	said := func(findings []Finding) (lines []string) {
		for _, finding := range findings {
			lines = append(lines, finding.Object+": "+finding.Message)
		}
		return slices.Sorted(slices.Values(lines))
	}
	return said(report.Violations), said(report.Warnings)
}

// test/admission writes such sets through the webhook itself. Here many more go through its rules.
func TestASetHasOneVerdictAndIfItPassesIsAdmittedInEveryOrder(t *testing.T) {
	for name, row := range map[string]struct{ settings, class string }{
		"defaults":   {"", "envoy"},
		"Traefik":    {"", "traefik"},
		"one proxy":  {"{sameDataPlane: [[Gateway/infra/edge, IngressClass/envoy]], sharedPaths: [{namespace: a, path: /oauth2}]}", "envoy"},
		"host scope": {"{ingressScope: host, sharedPaths: [{namespace: a, path: /oauth2}]}", "envoy"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings, err := policy.ParseSettings([]byte(row.settings))
			require.NoError(t, err)
			engine, err := policy.NewEngine(t.Context(), settings)
			require.NoError(t, err)
			cluster := Cluster{Settings: settings, Budget: policy.DefaultNamespaceBudget, Existing: asRead(gw.Gateway("infra/edge", row.class, "web HTTP 80", "secure HTTPS 443"))}
			site := gw.Site{Namespaces: []string{"infra", "a", "b"}, Domain: "example.com", Gateway: "infra/edge", IngressClass: row.class}
			var passed uint64
			for seed := range *sets {
				random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // seeded on purpose
				set := site.RandomSet(random, 2+random.IntN(3))
				shown, err := yaml.Marshal(set)
				require.NoError(t, err)
				denied, warned := verdictOn(t, engine, cluster, set)
				if len(denied) == 0 {
					passed++
				}
				orders := slices.Collect(gw.Orders(set))
				deniedAgain, warnedAgain := verdictOn(t, engine, cluster, orders[random.IntN(len(orders)-1)])
				require.Equal(t, [][]string{denied, warned}, [][]string{deniedAgain, warnedAgain}, "seed %d:\n%s", seed, shown)
				for i := 0; len(denied) == 0 && i < len(orders); i++ {
					m := newModel(cluster, nil)
					for _, object := range asRead(orders[i]...) {
						w := m.writeOf(object)
						verdict, err := engine.Judge(t.Context(), w.facts(m), cluster.Now)
						require.NoError(t, err)
						require.Empty(t, verdict.With(policy.EffectDeny), "seed %d, %s:\n%s", seed, manifest.Name(object.Object), shown)
						require.NoError(t, w.store(m, cluster.Budget))
					}
				}
			}
			assert.InDelta(t, 0.5, float64(passed)/float64(*sets), 0.4, "too few sets pass, or too few fail")
		})
	}
}

func TestACrowdedHostHasOneAnswer(t *testing.T) {
	set := []client.Object{gw.Ingress("portal/web", "nginx", "example.com", "/")}
	for i := range 50 {
		set = append(set, gw.Ingress(fmt.Sprintf("team%d/web%d", i%19, i), "nginx", "example.com", fmt.Sprint("/app", i)))
	}
	cluster := Cluster{Settings: policy.DefaultSettings(), Budget: policy.DefaultNamespaceBudget}
	engine, err := policy.NewEngine(t.Context(), cluster.Settings)
	require.NoError(t, err)
	want, _ := verdictOn(t, engine, cluster, set)
	assert.Len(t, want, 50)
	for _, first := range []int{1, 25} {
		got, _ := verdictOn(t, engine, cluster, slices.Concat(set[first:], set[:first]))
		assert.Equal(t, want, got)
	}
	gw.Sharing(set[0], "with=*")
	denied, warned := verdictOn(t, engine, cluster, set)
	assert.Empty(t, slices.Concat(denied, warned))
}
