package carry_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
	"example.com/handover/test/netpolicy"
)

func networkPolicy(where, spec string) string {
	return object("networking.k8s.io/v1", "NetworkPolicy", where, "spec: {"+spec+"}")
}

// randomPolicy leaves out what no added policy can undo: one that guards or admits the moving pods in the new namespace alone.
func randomPolicy(random *rand.Rand, namespace string, number int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	some := func(most int, one func() string) string {
		items := make([]string, random.IntN(most+1))
		for i := range items {
			items[i] = one()
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	pods := func() string {
		return pick("{}", "{matchLabels: {app: web}}", "{matchLabels: {app: api}}", "{matchLabels: {app: db}}", "{matchLabels: {team: shop}}",
			"{matchExpressions: [{key: app, operator: NotIn, values: [web]}]}")
	}
	peer := func() string {
		if namespace != "new" && random.IntN(2) == 0 {
			return pick("{podSelector: "+pods()+"}", "{podSelector: "+pods()+"}", "{ipBlock: {cidr: 192.0.2.0/24}}")
		}
		in := "namespaceSelector: " + pick("{}", "{matchLabels: {kubernetes.io/metadata.name: old}}", "{matchLabels: {zone: inner}}", "{matchLabels: {kubernetes.io/metadata.name: other}}")
		return "{" + in + pick("", ", podSelector: "+pods()) + "}"
	}
	rules := func(field string) string {
		return some(2, func() string { return "{" + field + ": " + some(2, peer) + pick("", ", ports: [{port: 80}]") + "}" })
	}
	guarded := pods()
	if namespace == "new" {
		guarded = "{matchLabels: {app: db}}"
	}
	return networkPolicy(fmt.Sprintf("%s/p%d", namespace, number), fmt.Sprintf("podSelector: %s, policyTypes: %s, ingress: %s, egress: %s",
		guarded, pick("[Ingress]", "[Egress]", "[Ingress, Egress]"), rules("from"), rules("to")))
}

// connections lists who may talk, with the moving pods web and api in the given namespaces. Each namespace has a db of its own.
func (w *world) connections(web, api string) (allowed []string) {
	const name = "kubernetes.io/metadata.name"
	network := netpolicy.Network{Namespaces: map[string]map[string]string{"old": {name: "old", "zone": "inner"}, "new": {name: "new"}, "other": {name: "other", "zone": "inner"}}}
	for _, policy := range survey.All[*networkingv1.NetworkPolicy](w.View) {
		network.Policies = append(network.Policies, *policy)
	}
	pod := func(namespace, app string) netpolicy.Pod {
		return netpolicy.Pod{Namespace: namespace, Labels: map[string]string{"app": app, "team": "shop"}}
	}
	names := []string{"web", "api", "old db", "new db", "other db"}
	all := []netpolicy.Pod{pod(web, "web"), pod(api, "api"), pod("old", "db"), pod("new", "db"), pod("other", "db")}
	for i, client := range all {
		for k, server := range all {
			for _, port := range []int{80, 90} {
				if network.Allows(client, server, port) {
					allowed = append(allowed, fmt.Sprintf("%s > %s:%d", names[i], names[k], port))
				}
			}
		}
	}
	return allowed
}

func TestTheSamePodsMayTalkBeforeDuringAndAfter(t *testing.T) {
	changedWithout := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		manifests := []string{object("v1", "Namespace", "/old labels: {kubernetes.io/metadata.name: old, zone: inner}", ""), object("v1", "Namespace", "/new", ""), deployment("old/db", "db"), deployment("new/db", "db")}
		for number, namespace := range []string{"old", "old", "old", "new", "other"}[random.IntN(3):] {
			manifests = append(manifests, randomPolicy(random, namespace, number))
		}
		w, about := newWorld(t, "network-policy", manifests...), fmt.Sprintf("seed %d:\n%s", seed, strings.Join(manifests[3:], "\n"))
		before := w.connections("old", "old")
		if !assert.ObjectsAreEqual(before, w.connections("new", "new")) {
			changedWithout++
		}
		_, forOwners := carry.Preview(w.State)
		for _, translated := range forOwners {
			require.Equal(t, "other", translated.Object.GetNamespace())
			w.View.Put(translated.Object)
		}
		require.Empty(t, w.deploy().obstacles, about)
		for _, places := range [][2]string{{"old", "old"}, {"old", "new"}, {"new", "old"}, {"new", "new"}} {
			require.Equal(t, before, w.connections(places[0], places[1]), "web and api in %v, %s", places, about)
		}

		back := &world{State: w.Fork(), t: t}
		back.rollBack()
		require.Empty(t, back.carried(), about)
		w.cleanUp()
		require.Equal(t, before, w.connections("new", "new"), "after cleanup, %s", about)
	}
	assert.Greater(t, changedWithout, 200, "most of these moves need their policies carried")
}

func TestWhatOnlyJoinsTheTwoSidesGoesOnceNothingStays(t *testing.T) {
	w := newWorld(t, "network-policy", networkPolicy("old/inside", "podSelector: {}, policyTypes: [Ingress], ingress: [{from: [{podSelector: {}}]}]"), deployment("old/db", "db")).deploy()
	const both = "{matchExpressions: [{key: app, operator: In, values: [api, web]}]}"
	w.requireField("networking.k8s.io/v1", "NetworkPolicy/new/inside", "spec", "{podSelector: "+both+", policyTypes: [Ingress], "+
		"ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: new}}, podSelector: "+both+"}]}]}")

	w.cleanUp()
	assert.Equal(t, []string{"NetworkPolicy/new/inside", "NetworkPolicy/new/inside-with-old", "NetworkPolicy/old/inside-with-new"}, w.carried())
	assert.Contains(t, w.notes, "NetworkPolicy old/inside-with-new stays, for Deployment/db.")
	w.View.Delete(workload.Ref{Kind: "Deployment", Name: "db"}.In("old"))
	w.cleanUp()
	assert.Equal(t, []string{"NetworkPolicy/new/inside"}, w.carried())
}

func TestPodsWithoutLabelsGetNoPolicyThatWouldSelectEveryone(t *testing.T) {
	w := newWorld(t, "network-policy", networkPolicy("old/deny", "podSelector: {}, policyTypes: [Ingress]"), object("batch/v1", "CronJob", "old/report", "spec: {}"))
	w.Journal.Named = append(w.Journal.Named, workload.Ref{Kind: "CronJob", Name: "report"})
	assert.Contains(t, w.pending(), "The pods of CronJob/report have no label")
}
