package router

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
)

// edge is a cluster in which Service old/web is to move to namespace new.
type edge struct {
	*stage.State
	t *testing.T
	// obstacles and notes are those of the stages taken so far.
	obstacles, notes []string
}

func newEdge(t *testing.T, manifests ...string) *edge {
	var objects []client.Object
	for _, manifest := range append([]string{"{apiVersion: v1, kind: Service, metadata: {name: web, namespace: old}, spec: {selector: {app: web}}}"}, manifests...) {
		object := &view.Object{}
		require.NoError(t, yaml.Unmarshal([]byte(manifest), object), manifest)
		objects = append(objects, object)
	}
	j := &journal.Journal{Name: "web", From: "old", To: "new"}
	j.SetMembers([]journal.Member{{Name: "web"}})
	return &edge{t: t, State: &stage.State{
		View: view.Of(objects...), Options: &stage.Options{}, LongestException: time.Hour,
		Journal: j,
	}}
}

// edgeIngress takes routes as host/path=service. A service that starts with ! is an action.
func edgeIngress(id, class, annotations string, routes ...string) string {
	namespace, name, _ := strings.Cut(id, "/")
	var rules []string
	for _, route := range routes {
		place, service, _ := strings.Cut(route, "=")
		host, path, _ := strings.Cut(place, "/")
		port := "number: 80"
		if action, is := strings.CutPrefix(service, "!"); is {
			service, port = action, "name: use-annotation"
		}
		rules = append(rules, fmt.Sprintf("{host: '%s', http: {paths: [{path: /%s, pathType: Prefix, backend: {service: {name: %s, port: {%s}}}}]}}", host, path, service, port))
	}
	return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {namespace: %s, name: %s, annotations: {%s}}, spec: {ingressClassName: '%s', rules: [%s]}}",
		namespace, name, annotations, class, strings.Join(rules, ", "))
}

func edgeClass(name, controller string) string {
	return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: %s}, spec: {controller: %s}}", name, controller)
}

// take does or undoes the stages up to and including the one named last, and returns what describe gives after each change.
func (e *edge) take(undo bool, last string, describe func() string) (states []string) {
	stages := []stage.Stage{
		{Name: stage.Deploy, Do: MarkIngresses, Undo: UnmarkIngresses},
		{Name: stage.Overlap, Do: Overlap, Undo: EndOverlap},
		{Name: "weight-100", Do: func(s *stage.State) stage.Work { return ShiftTraffic(s, 100) }, Undo: func(s *stage.State) stage.Work { return TakeTrafficBack(s, 100) }},
		{Do: DisableCanaries},
		{Do: EndStandbys(stage.Onward)},
		{Name: stage.SwitchIngress, Do: GiveUpRoutes, Undo: RestoreRoutes},
		{Do: RemoveCanaryAnnotations, Undo: RestoreCanaryAnnotations},
	}
	if undo {
		slices.Reverse(stages)
	}
	for _, st := range stages {
		work := st.Plan(e.State, undo)
		for _, obstacle := range work.Obstacles {
			e.obstacles = append(e.obstacles, obstacle.String())
		}
		e.notes = append(e.notes, work.Notes...)
		e.Simulate(stage.Work{Records: work.Records})
		for _, edit := range work.Edits {
			if e.Simulate(stage.Work{Edits: []stage.Edit{edit}}); describe != nil {
				states = slices.Compact(append(states, describe()))
			}
		}
		if st.Name == last && last != "" {
			break
		}
	}
	return states
}

func (e *edge) move(last string) *edge {
	e.take(false, last, nil)
	return e
}

func (e *edge) ingress(id string) *networkingv1.Ingress {
	namespace, name, _ := strings.Cut(id, "/")
	return ingressIn(e.State, namespace, name)
}

func (e *edge) routes(id string) (routes []string) {
	require.NotNil(e.t, e.ingress(id), id)
	for _, rule := range e.ingress(id).Spec.Rules {
		for _, path := range rule.HTTP.Paths {
			routes = append(routes, rule.Host+path.Path+"="+path.Backend.Service.Name)
		}
	}
	return routes
}

const (
	nginxKey = "nginx.ingress.kubernetes.io/"
	albKey   = "alb.ingress.kubernetes.io/"
	inGroup  = albKey + "group.name: shared, "
	toHTTPS  = albKey + `actions.tls: '{"type":"redirect","redirectConfig":{"protocol":"HTTPS","port":"443"}}', `
)

func TestTheOverlapIsTheOneThatTheControllerAllows(t *testing.T) {
	nginx, web := edgeClass("edge", "k8s.io/internal-ingress-nginx"), edgeIngress("old/web", "edge", "", "a.test/=web")
	for name, test := range map[string]struct {
		manifests       []string
		flag, policy    string
		profile, canary string
	}{
		"a second ingress-nginx": {manifests: []string{nginx, web}, profile: "ingress-nginx", canary: "true"},
		"the default class": {
			manifests: []string{strings.Replace(nginx, "name: edge", "name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}", 1), edgeIngress("old/web", "", "", "a.test/=web")},
			profile:   "ingress-nginx", canary: "true",
		},
		"no default class":  {manifests: []string{nginx, edgeIngress("old/web", "", nginxKey+"ssl-redirect: 'true'", "a.test/=web")}, profile: "generic"},
		"a default backend": {manifests: []string{nginx, strings.Replace(web, "rules:", "defaultBackend: {service: {name: web}}, rules:", 1)}, profile: "ingress-nginx", canary: "false"},
		"a rule with no paths": {
			manifests: []string{nginx, strings.Replace(web, "rules: [", "defaultBackend: {service: {name: web}}, rules: [{host: b.test}, ", 1)}, profile: "ingress-nginx", canary: "false",
		},
		"Traefik is installed": {manifests: []string{nginx, web, edgeClass("other", "traefik.io/ingress-controller")}, profile: "traefik-ingress-nginx", canary: "false"},
		"Traefik gave the address": {
			manifests: []string{nginx, strings.Replace(web, "name: web,", "name: web, managedFields: [{manager: traefik, subresource: status}],", 1)},
			profile:   "traefik-ingress-nginx", canary: "false",
		},
		"another controller's class": {manifests: []string{edgeClass("edge", "example.com/other"), edgeIngress("old/web", "edge", "konghq.com/strip-path: 'true'", "a.test/=web")}, profile: "generic"},
		"annotations alone":          {manifests: []string{edgeIngress("old/web", "edge", "konghq.com/strip-path: 'true'", "a.test/=web")}, profile: "kong"},
		"the policy":                 {manifests: []string{nginx, web}, policy: "traefik", profile: "traefik"},
		"the flag":                   {manifests: []string{web}, flag: "ingress-nginx", policy: "traefik", profile: "ingress-nginx", canary: "true"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEdge(t, test.manifests...)
			e.Controller, e.Policy.Controllers = test.flag, map[string]string{"edge": test.policy}
			require.Len(t, e.move(stage.Deploy).notes, 1)
			assert.Regexp(t, "^The profile of Ingress old/web is "+test.profile+"[,.] ", e.notes[0])
			assert.Equal(t, strings.HasPrefix(test.profile, "traefik"), strings.Contains(e.notes[0], "It has carried traffic in Handover's tests."))

			e.Options = &stage.Options{} // A later run need not repeat the choice.
			assert.Empty(t, e.move(stage.Overlap).obstacles)
			assert.Equal(t, test.canary, e.ingress("new/web").Annotations[nginxKey+"canary"])
			assert.Equal(t, test.canary == "true", onlyCanaries(e.State), "only a canary is probed by header")
			e.Soak = 1
			assert.Equal(t, test.canary != "true", switchSoak(e.State) > 0, "without weights, the switch has the soak")
			assert.NotContains(t, e.move("").ingress("new/web").Annotations, nginxKey+"canary")
		})
	}
}

func TestAMoveIsBlockedWhereNoOrderIsSafe(t *testing.T) {
	f5, minion := edgeClass("f5", "nginx.org/ingress-controller"), "nginx.org/mergeable-ingress-type: minion"
	for name, test := range map[string]struct {
		blocked, nearMiss []string
		because           string
	}{
		"a load balancer of its own": {
			[]string{edgeIngress("old/web", "gce", "", "a.test/=web", "a.test/shop=shop")}, []string{edgeIngress("old/web", "gce", "", "a.test/=web", "b.test/shop=shop")},
			"It has a load balancer of its own, and keeps other routes for a.test.",
		},
		"a place in an ALB group": {
			[]string{edgeIngress("old/web", "alb", inGroup, "a.test/=web"), edgeIngress("office/api", "alb", inGroup, "a.test/api=api")},
			[]string{edgeIngress("old/web", "alb", inGroup, "a.test/=web"), edgeIngress("office/api", "alb", inGroup+albKey+"group.order: '-1'", "a.test/api=api")},
			"only its name sets its place against Ingress office/api",
		},
		"a host on F5": {
			[]string{f5, edgeIngress("old/web", "f5", "", "a.test/=web", "a.test/shop=shop")}, []string{f5, edgeIngress("old/web", "f5", minion, "a.test/=web", "a.test/shop=shop")},
			"Ingress old/web would still have a rule for a.test.",
		},
		"a name in a tailnet": {
			[]string{edgeIngress("old/web", "tailscale", "", "/=web")}, []string{edgeIngress("old/web", "tailscale", "", "/=shop")},
			"To keep the name, leave the Ingress here",
		},
		"a rollout by canary": {
			[]string{edgeClass("edge", "k8s.io/ingress-nginx"), edgeIngress("old/web", "edge", nginxKey+"canary: 'true'", "a.test/=web")},
			[]string{edgeClass("edge", "k8s.io/ingress-nginx"), edgeIngress("old/web", "edge", nginxKey+"canary: 'false'", "a.test/=web")},
			"Finish that rollout first.",
		},
		"a node port": {
			[]string{
				edgeIngress("old/web", "alb", "", "a.test/=web"), "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: new}, spec: {type: ClusterIP}}",
				"{apiVersion: v1, kind: Service, metadata: {name: web, namespace: old}, spec: {type: NodePort, selector: {app: web}}}",
			},
			[]string{edgeIngress("old/web", "alb", "", "a.test/=web")},
			"through a node port, and the new Service has none",
		},
	} {
		t.Run(name, func(t *testing.T) {
			obstacles := newEdge(t, test.blocked...).move(stage.Overlap).obstacles
			require.Len(t, obstacles, 1)
			assert.Contains(t, obstacles[0], "Ingress old/web cannot move safely.")
			assert.Contains(t, obstacles[0], test.because)
			assert.Empty(t, newEdge(t, test.nearMiss...).move("").obstacles)
		})
	}
}

func TestThePolicysDedicatedClassesHaveLoadBalancersOfTheirOwn(t *testing.T) {
	e := newEdge(t, edgeIngress("old/web", "edge", "", "a.test/=web", "a.test/shop=shop"))
	e.Policy.DedicatedLoadBalancerClasses = []string{"edge"}
	assert.Contains(t, fmt.Sprint(e.move(stage.Overlap).obstacles), "It has a load balancer of its own")
}

func TestAnIngressInAnALBGroupWaitsBehindTheOneThatHasTargets(t *testing.T) {
	e := newEdge(t, edgeIngress("old/web", "alb", inGroup, "a.test/=web"))
	orders := func() (all string) {
		for _, id := range []string{e.Journal.From + "/web", e.Journal.To + "/web"} {
			if ingress := e.ingress(id); ingress != nil {
				all += fmt.Sprintf("%s[%s]", ingress.Namespace, ingress.Annotations[albKey+"group.order"])
			}
		}
		return all
	}
	assert.Equal(t, []string{"old[]", "old[]new[1]"}, e.take(false, stage.Overlap, orders))
	assert.Empty(t, e.Pending(Overlap(e.State)), "the wait is no difference")
	assert.Equal(t, []string{"old[]new[1]", "old[]new[]", "new[]"}, e.take(false, "", orders))
	assert.Equal(t, []string{"new[]", "old[]new[]", "old[]"}, e.take(true, "", orders))

	// Towards a namespace that sorts later, it is the rollback that waits.
	e = newEdge(t, edgeIngress("old/web", "alb", inGroup+albKey+"group.order: '5'", "a.test/=web"))
	e.Journal.To = "shop"
	assert.Equal(t, []string{"old[5]", "old[5]shop[5]", "shop[5]"}, e.take(false, "", orders))
	assert.Equal(t, []string{"shop[5]", "old[6]shop[5]", "old[5]shop[5]", "old[5]"}, e.take(true, "", orders))
	assert.NotContains(t, e.ingress("old/web").Annotations, annotationStandby)
	assert.Empty(t, e.obstacles)
}

func TestARedirectGoesWithTheRoutesOfItsHost(t *testing.T) {
	for name, test := range map[string]struct{ routes, moved, left []string }{
		"all of the host":  {[]string{"a.test/=!tls", "a.test/=web", "b.test/=shop"}, []string{"a.test/=tls", "a.test/=web"}, []string{"b.test/=shop"}},
		"part of the host": {[]string{"a.test/=!tls", "a.test/web=web", "a.test/shop=shop"}, []string{"a.test/=tls", "a.test/web=web"}, []string{"a.test/=tls", "a.test/shop=shop"}},
		"another host":     {[]string{"b.test/=!tls", "a.test/=web", "b.test/=shop"}, []string{"a.test/=web"}, []string{"b.test/=tls", "b.test/=shop"}},
		"any host":         {[]string{"/=!tls", "a.test/=web", "b.test/=shop"}, []string{"/=tls", "a.test/=web"}, []string{"/=tls", "b.test/=shop"}},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEdge(t, edgeIngress("old/web", "alb", inGroup+toHTTPS, test.routes...))
			before := e.routes("old/web")
			assert.Empty(t, e.move("").obstacles)
			assert.Equal(t, test.moved, e.routes("new/web-web"))
			assert.Equal(t, test.left, e.routes("old/web"))
			e.take(true, "", nil)
			assert.Equal(t, before, e.routes("old/web"))
			assert.Nil(t, e.ingress("new/web-web"))
		})
	}
}

func TestOnF5TheSwitchDoesNotWaitForAnAddress(t *testing.T) {
	for controller, waits := range map[string]bool{"nginx.org/ingress-controller": false, "example.com/other": true} {
		old := strings.Replace(edgeIngress("old/web", "edge", "", "a.test/=web"), "spec:", "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}, spec:", 1)
		e := newEdge(t, edgeClass("edge", controller), old).move(stage.Overlap)
		assert.Equal(t, waits, served(stage.Onward)(e.State) != "", controller)
	}
}

func TestWhatAnnotationsNameIsCopiedAndRewrittenBothWays(t *testing.T) {
	const pin = "kubernetes.io/ingress.global-static-ip-name"
	e := newEdge(t, "{apiVersion: v1, kind: Secret, metadata: {name: ca, namespace: old}}", "{apiVersion: v1, kind: ConfigMap, metadata: {name: headers, namespace: old}}",
		edgeIngress("old/web", "edge", nginxKey+"auth-tls-secret: old/ca, "+nginxKey+"custom-headers: headers, "+nginxKey+"proxy-ssl-secret: shared/ca, "+pin+": web", "a.test/=web"))
	assert.Empty(t, e.move("").obstacles)
	copied := e.ingress("new/web")
	assert.Subset(t, copied.Annotations, map[string]string{nginxKey + "auth-tls-secret": "new/ca", nginxKey + "proxy-ssl-secret": "shared/ca"})
	assert.NotContains(t, copied.Annotations, pin)
	assert.Equal(t, "[{Secret/ca} {ConfigMap/headers}]", fmt.Sprintf("[{%s} {%s}]", e.Journal.Copies[1].Ref, e.Journal.Copies[0].Ref))

	e.Simulate(stage.Work{Edits: []stage.Edit{stage.Change("new", "web", func(ingress *networkingv1.Ingress) { ingress.Annotations["added"] = "later" })}})
	e.take(true, "", nil)
	assert.Subset(t, e.ingress("old/web").Annotations, map[string]string{nginxKey + "auth-tls-secret": "old/ca", pin: "web", "added": "later"})
}

func TestExternalDNSIsToldUnderBothPrefixesAndOnlyOfAWholeIngress(t *testing.T) {
	const hidden = "external-dns.alpha.kubernetes.io/controller: handover, external-dns.kubernetes.io/controller: handover"
	e := newEdge(t, edgeIngress("old/web", "gce", hidden, "a.test/=web"), edgeIngress("old/site", "gce", "", "b.test/=web", "c.test/=shop"))
	assert.Contains(t, externalDNSAdvice(e.State, e.ingress("old/web")),
		"kubectl annotate ingress web --namespace old external-dns.alpha.kubernetes.io/controller=handover external-dns.kubernetes.io/controller=handover")
	assert.NotContains(t, externalDNSAdvice(e.State, e.ingress("old/site")), "kubectl")
	assert.NotContains(t, fmt.Sprint(e.move("").ingress("new/web").Annotations), "external-dns")
}
