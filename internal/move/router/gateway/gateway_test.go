package gateway_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/test/gatewaytest"
)

var (
	whole  = route("old/web", rule("/", "web"))
	shared = route("old/shop", rule("/cart", "cart")+", "+rule("/", "web")+", "+rule("/blog", "blog"))
)

func TestARouteMovesByWeightBeforeItIsCopiedAndComesBackTheSameWay(t *testing.T) {
	s := newScene(t, whole).move("weight-5")
	grant := "ReferenceGrant new/" + s.grants()[0].Name
	s.says = nil
	assert.Equal(t, []string{
		"weight-25: send 25% of the traffic of HTTPRoute old/web to the new pods",
		"weight-50: send 50% of the traffic of HTTPRoute old/web to the new pods",
		"weight-100: send 100% of the traffic of HTTPRoute old/web to the new pods",
		"route-overlap: use the exception on namespace new, or grant one for these routes and namespace old",
		"route-overlap: create HTTPRoute new/web",
		"switch-ingress: take the rules from HTTPRoute old/web, and delete it",
		"route-grant-end: delete " + grant,
		"end-exception: end the exception, if granted here",
	}, s.move("").says, "a second run goes on from the weight that was reached")
	assert.Equal(t, specOf(t, whole), s.route("new/web").Spec)

	assert.Equal(t, []string{
		"route-grant-end: let the HTTPRoutes of namespace old use Service new/web, by a ReferenceGrant",
		"switch-ingress: use the exception on namespace old, or grant one for these routes and namespace new",
		"switch-ingress: create HTTPRoute old/web again",
		"route-overlap: take the rules from HTTPRoute new/web, and delete it",
		"weight-100: send all the traffic of HTTPRoute old/web to the old pods",
		"route-backend: remove the new Services from HTTPRoute old/web",
		"route-grant: delete " + grant,
		"route-grant: end the exceptions, if granted here",
	}, s.rollBack().says)
}

func TestAMoveCanBeRolledBackFromEveryStage(t *testing.T) {
	for _, last := range []string{"route-grant", "route-backend", "weight-25", "route-overlap", stage.SwitchIngress, ""} {
		s := newScene(t, shared)
		original := s.routes("old")
		require.Empty(t, s.move(last).rollBack().obstacles, last)
		assert.Equal(t, original, s.routes("old"), last)
		assert.Empty(t, s.routes("new"), last)
		assert.Empty(t, s.grants(), last)
		assert.Equal(t, []string{"route-grant: end the exceptions, if granted here"}, s.rollBack().says, "a second rollback writes no route")
	}
}

func TestEveryKindMoves(t *testing.T) {
	edge := gatewaytest.Gateway("infra/edge", "any", "web HTTP 80", "tls TLS 443", "tcp TCP 5432", "udp UDP 53")
	for _, object := range []client.Object{
		gatewaytest.GRPC("old/web", "infra/edge", "a.test", "shop.Cart/Add"), gatewaytest.TLS("old/web", "infra/edge", "a.test"),
		gatewaytest.TCP("old/web", "infra/edge"), gatewaytest.UDP("old/web", "infra/edge"),
	} {
		s := newScene(t, "", edge, object).move("")
		require.Empty(t, s.obstacles)
		assert.Empty(t, router.Holders(s.State, "old", "web"))
		assert.Equal(t, []view.Key{{Kind: view.KeyOf(object).Kind, Namespace: "new", Name: "web"}}, router.Holders(s.State, "new", "web"))
		assert.Equal(t, []view.Key{view.KeyOf(object)}, router.Holders(s.rollBack().State, "old", "web"))
	}
}

func TestTheCopyKeepsTheMeaningOfEveryFieldAndReference(t *testing.T) {
	mirror := func(ref string) string {
		return "{newerField: 7, filters: [{type: RequestMirror, requestMirror: {backendRef: {" + ref + "}}}], " + toWeb + "}"
	}
	old := strings.Replace(route("old/web", mirror("name: audit, port: 80")), "name: edge, namespace: infra", "name: own", 1)
	s := newScene(t, old, gatewaytest.Gateway("old/own", "any", "web HTTP 80")).move("")
	require.Empty(t, s.obstacles)

	wanted := strings.Replace(route("new/web", mirror("name: audit, namespace: old, port: 80")), "name: edge, namespace: infra", "name: own, namespace: old", 1)
	copied := s.View.Get(router.Holders(s.State, "new", "web")[0])
	assert.Equal(t, view.Unstructured(decode(t, wanted)[0]).Object["spec"], copied.Object["spec"])
	require.Len(t, s.grants(), 1)
	assert.Equal(t, "old", s.grants()[0].Namespace)
	assert.EqualValues(t, "audit", *s.grants()[0].Spec.To[0].Name)
}

func TestObstaclesStopTheMoveBeforeItWritesARoute(t *testing.T) {
	const byLabel = `
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: infra}, spec: {listeners: [{name: web, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}, {name: secure, protocol: HTTPS, port: 443, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {edge: "yes"}}}}}]}}`
	with := func(metadata string) string {
		return strings.Replace(whole, "namespace: old", "namespace: old, "+metadata, 1)
	}
	header := func(name, service string) string {
		return "{matches: [{headers: [{name: " + name + ", value: a}]}], backendRefs: [{name: " + service + ", port: 80}]}"
	}
	for name, test := range map[string]struct{ manifests, obstacle, fix string }{
		"one listener of two": {
			whole + byLabel, "The listener secure of Gateway infra/edge serves HTTPRoute old/web, and admits no route from namespace new.",
			`{apiVersion: v1, kind: Namespace, metadata: {name: new, labels: {edge: "yes"}}}`,
		},
		"Flagger": {
			with("ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, controller: true}]"), "Canary old/web manages HTTPRoute old/web", whole,
		},
		"Argo Rollouts": {
			whole + "\n{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web, namespace: old}, spec: {strategy: {canary: {stableService: web, trafficRouting: {plugins: {argoproj-labs/gatewayAPI: {httpRoute: web}}}}}}}",
			"Rollout old/web manages HTTPRoute old/web", "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web, namespace: old}, spec: {}}",
		},
		"another move": {with(`annotations: {policy.example.com/move-weights: '{"move":"old/cart"}'}`), "The move of old/cart is changing the weights", whole},
		"the order of rules": {
			route("old/web", header("x", "cart")+", "+header("z", "web")), "HTTPRoute old/web cannot be split: on / only the order of its rules decides",
			route("old/web", header("x", "cart")+", "+rule("/", "web")),
		},
		"the age of routes": {whole + route("old/later", rule("/", "cart")), "HTTPRoute old/web and HTTPRoute old/later match the same requests on /", route("old/later", rule("/cart", "cart"))},
		"too many backends": {route("old/web", "{backendRefs: ["+strings.Repeat("{name: cart, port: 80}, ", 15)+"{name: web, port: 80}]}"), "would have over 16 backends", whole},
		"a third namespace": {
			route("old/web", "{backendRefs: [{name: web, port: 80}, {name: cdn, namespace: third, port: 80}]}"), "HTTPRoute new/web would use Service third/cdn.",
			`{apiVersion: gateway.networking.k8s.io/v1beta1, kind: ReferenceGrant, metadata: {name: cdn, namespace: third}, spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: new}], to: [{group: "", kind: Service}]}}`,
		},
		"a route that is not accepted": {
			strings.TrimSuffix(whole, "}") + `, status: {parents: [{parentRef: {name: edge, namespace: infra}, conditions: [{type: Accepted, status: "False", reason: NoMatchingParent}]}]}}`,
			"Gateway infra/edge reports of HTTPRoute old/web that Accepted is False (NoMatchingParent)", whole,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, test.manifests).move("")
			require.NotEmpty(t, s.obstacles)
			assert.Contains(t, s.obstacles[0], test.obstacle)
			assert.Empty(t, s.says)

			fixed := newScene(t, test.manifests+"\n"+strings.TrimSpace(test.fix)).move("")
			assert.Empty(t, fixed.obstacles)
			assert.NotEmpty(t, fixed.routes("new"))

			left := newScene(t, test.manifests)
			left.Accept = []string{s.obstacles[0][strings.LastIndex(s.obstacles[0], " ")+1:]}
			left.move(stage.Deploy)
			left.Journal.Approvals, left.Accept = []journal.Approval{{Accepted: left.Accept}}, nil // A later run is not told again.
			assert.Empty(t, left.move("").obstacles)
			assert.Empty(t, left.says)
		})
	}
}

func TestARouteInTheNewNamespaceIsAdoptedOnlyIfItIsAlike(t *testing.T) {
	s := newScene(t, whole+route("new/deployed", rule("/", "web"))).move("")
	assert.Contains(t, s.says, "deploy: adopt HTTPRoute new/deployed as it is")
	assert.Equal(t, specOf(t, whole), s.rollBack().route("old/web").Spec)
	assert.Equal(t, []view.Key{view.KeyOf(s.route("new/deployed"))}, router.Rivals(s.State))

	s = newScene(t, whole+route("new/web", rule("/other", "web"))).move("")
	require.NotEmpty(t, s.obstacles)
	assert.Contains(t, s.obstacles[0], "HTTPRoute new/web already exists, and differs")
}

func addRule(t *testing.T, written string) func(*gatewayv1.HTTPRoute) {
	return func(r *gatewayv1.HTTPRoute) {
		r.Spec.Rules = append(r.Spec.Rules, specOf(t, route("any/any", written)).Rules...)
	}
}

func TestWhatOthersChangeMeanwhileIsKept(t *testing.T) {
	t.Run("a rule is added to the old route between two weights", func(t *testing.T) {
		s := newScene(t, whole).move("weight-25")
		s.change("old/web", addRule(t, rule("/v2", "web")))
		assert.Equal(t, specOf(t, route("new/web", rule("/", "web")+", "+rule("/v2", "web"))), s.move("").route("new/web").Spec)
	})
	t.Run("or once it has been copied", func(t *testing.T) {
		s := newScene(t, whole).move("route-overlap")
		s.change("old/web", addRule(t, rule("/v2", "web")))
		assert.NotEmpty(t, stageNamed(stage.SwitchIngress).Plan(s.State, false).Obstacles)
		assert.Equal(t, specOf(t, route("new/web", rule("/", "web")+", "+rule("/v2", "web"))), s.move("").route("new/web").Spec)
	})
	t.Run("rules are added on both sides before a rollback", func(t *testing.T) {
		s := newScene(t, shared).move("")
		s.change("old/shop", addRule(t, rule("/help", "blog")))
		s.change("new/shop-web", addRule(t, rule("/v2", "web")+", "+rule("/theirs", "theirs")))
		require.Empty(t, s.rollBack().obstacles)
		assert.ElementsMatch(t, slices.Concat(specOf(t, shared).Rules, specOf(t, route("old/shop", rule("/help", "blog")+", "+rule("/v2", "web"))).Rules), s.route("old/shop").Spec.Rules)
		assert.Equal(t, specOf(t, route("new/shop-web", rule("/theirs", "theirs"))), s.route("new/shop-web").Spec)
	})
	t.Run("the new route is deleted before a rollback", func(t *testing.T) {
		s := newScene(t, shared).move("")
		s.View.Delete(view.KeyOf(s.route("new/shop-web")))
		assert.Equal(t, specOf(t, shared), s.rollBack().route("old/shop").Spec)
	})
	t.Run("a pipeline brings the old route back after the move", func(t *testing.T) {
		s := newScene(t, whole).move("")
		s.Journal.Phase = journal.Moved
		s.put(whole)
		assert.Equal(t, "HTTPRoute old/web to give up the Service's rules", stageNamed(stage.SwitchIngress).Lapsed(s.State))
		assert.Empty(t, s.move("").routes("old"))
		assert.Equal(t, specOf(t, whole), s.route("new/web").Spec)
	})
}

func TestAnEndedMoveThatLeftItsRouteBehindHasNotDrifted(t *testing.T) {
	s := newScene(t, whole)
	s.Journal.Phase = journal.Moved
	assert.Empty(t, stageNamed(stage.SwitchIngress).Lapsed(s.State))
}

func TestAJournalAloneGetsNoGrantAndNoException(t *testing.T) {
	s := newScene(t, route("new/theirs", rule("/", "web"))+"\n{apiVersion: v1, kind: Service, metadata: {name: web, namespace: new}}")
	s.Journal.Routes = []journal.Route{{Kind: "HTTPRoute", Name: "web", NewName: "theirs", Original: view.Unstructured(decode(t, route("third/other", rule("/", "web")))[0])}}
	assert.Equal(t, []string{"switch-ingress: create HTTPRoute old/web again", "route-grant: end the exceptions, if granted here"}, s.rollBack().says)
	assert.NotNil(t, s.route("new/theirs"))
}

func TestEachWeightHasTheGatesForItsPartOfTheSoak(t *testing.T) {
	s := newScene(t, whole).move("route-backend")
	s.Weights, s.Soak = stage.Weights{10, 100}, model.Duration(time.Minute)
	var watched []stage.Gates
	for _, st := range migrate.Sequence(s.Weights...) {
		if work := st.Plan(s.State, false); strings.HasPrefix(st.Name, "weight-") && work.Done.Gates != nil {
			watched = append(watched, *work.Done.Gates)
		}
	}
	assert.Equal(t, []stage.Gates{
		{ProbesOf: stage.SwitchIngress, MetricsOf: stage.SwitchIngress, Soak: 30 * time.Second, Weight: 10},
		{ProbesOf: stage.SwitchIngress, MetricsOf: stage.SwitchIngress, Soak: 30 * time.Second, Weight: 100},
	}, watched)
}

func TestAfterAFailedGateTheWeightGoesBeforeAnyPause(t *testing.T) {
	s := newScene(t, whole).move("weight-5")
	for _, st := range slices.Backward(stages()) {
		work := st.Plan(s.State, true)
		require.False(t, work.Ready.Settle, st.Name)
		if len(work.Edits) > 0 {
			assert.Equal(t, "send all the traffic of HTTPRoute old/web to the old pods", work.Edits[0].Says)
			return
		}
		require.False(t, work.Done.Settle, st.Name)
	}
	t.Fatal("no stage takes the weight back")
}

func TestTheNewRouteIsAwaitedOnEachParentThatReportsOnTheOld(t *testing.T) {
	reported := func(manifest, generation, resolved string) string {
		manifest = strings.Replace(strings.TrimSuffix(manifest, "}"), "metadata: {", "metadata: {generation: 2, ", 1)
		return manifest + `, status: {parents: [{controllerName: c, parentRef: {kind: Gateway, name: edge, namespace: infra}, conditions: [` +
			`{type: Accepted, status: "True", observedGeneration: ` + generation + `}, {type: ResolvedRefs, status: "` + resolved + `", reason: Why, observedGeneration: 2}]}]}}`
	}
	s, copied := newScene(t, reported(whole, "2", "True")).move("weight-100"), route("new/web", rule("/", "web"))
	done := stage.All(stageNamed("route-overlap").Plan(s.State, false).Done.Facts...)
	assert.Equal(t, "HTTPRoute new/web to exist", done(s.State))
	for manifest, pending := range map[string]string{
		copied:                         "Gateway infra/edge to report on HTTPRoute new/web",
		reported(copied, "1", "True"):  "Gateway infra/edge to report on HTTPRoute new/web",
		reported(copied, "2", "False"): "Gateway infra/edge to accept HTTPRoute new/web: ResolvedRefs is False (Why)",
		reported(copied, "2", "True"):  "",
	} {
		s.put(manifest)
		assert.Equal(t, pending, done(s.State))
	}
}

func TestAnApproversOneCommandCoversARouteAndAnIngressBesideIt(t *testing.T) {
	s := newScene(t, whole, gatewaytest.Ingress("old/web", "any", "b.test", "/"))
	for _, undo := range []bool{false, true} {
		var commands []string
		all := stages()
		if undo {
			slices.Reverse(all)
		}
		for _, st := range all {
			for _, effect := range s.Simulate(st.Plan(s.State, undo)) {
				if effect.ByHand != "" {
					commands = append(commands, effect.ByHand)
				}
			}
		}
		require.Len(t, slices.Compact(commands), 1)
		assert.Contains(t, commands[0], "--host a.test --host b.test")
	}
}

func TestARouteMovesWholeWithASetOfAllItsServices(t *testing.T) {
	both := route("old/shop", rule("/cart", "cart")+", {backendRefs: [{name: web, port: 80, weight: 3}, {name: cart, port: 80, weight: 1}]}")
	s := newScene(t, both)
	s.Journal.SetMembers([]journal.Member{{Name: "cart"}, {Name: "web"}})
	var weights []int32
	for _, ref := range s.move("weight-25").route("old/shop").Spec.Rules[1].BackendRefs {
		weights = append(weights, *ref.Weight)
	}
	assert.Equal(t, []int32{225, 75, 75, 25}, weights)
	assert.Len(t, s.grants(), 2)

	assert.Empty(t, s.move("").routes("old"))
	assert.Equal(t, specOf(t, both), s.route("new/shop").Spec)
	assert.Empty(t, s.grants())
}
