package gatekeeper_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
)

const (
	albGroup      = "alb.ingress.kubernetes.io/group.name"
	albConditions = "alb.ingress.kubernetes.io/conditions.web"
	albAction     = "alb.ingress.kubernetes.io/actions.act"
	f5Role        = "nginx.org/mergeable-ingress-type"
	kongAliases   = "konghq.com/host-aliases"
	wwwRedirect   = "nginx.ingress.kubernetes.io/from-to-www-redirect"
	toHTTPS       = `{"type": "redirect", "redirectConfig": {"protocol": "HTTPS", "port": "443", "statusCode": "HTTP_301"}}`
	toElsewhere   = `{"type": "redirect", "redirectConfig": {"protocol": "HTTPS", "port": "443", "host": "elsewhere.test"}}`

	duplicate, takeover, admitted = "duplicate-ingress", "ingress-takeover", ""
	dedicated                     = "dedicatedLoadBalancerClasses: [alb, tailscale]"
)

func onHosts(hosts string) string {
	return `[{"field": "host-header", "hostHeaderConfig": {"values": [` + hosts + `]}}]`
}

func ingressClass(name, controller string) *networkingv1.IngressClass {
	return &networkingv1.IngressClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "IngressClass"},
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: networkingv1.IngressClassSpec{Controller: controller},
	}
}

func ingressClasses() []client.Object {
	return []client.Object{
		ingressClass("f5", "nginx.org/ingress-controller"), ingressClass("nginx", "k8s.io/internal-ingress-nginx"),
		ingressClass("aws", "ingress.k8s.aws/alb"), ingressClass("hap", "haproxy-ingress.github.io/controller/edge"),
		ingressClass("tech", "haproxy.org/ingress-controller/haproxy"), ingressClass("kong", "example.com/not-kong"),
	}
}

// routed makes an Ingress from "class route...". A route is host/path, a host alone, or tls:name for a default
// backend with that TLS host. A leading ~ makes it ImplementationSpecific, and ! sends it to the action "act".
func routed(spec string, annotations ...string) *networkingv1.Ingress {
	ingress, words := newIngress("", "web"), strings.Fields(spec)
	if words[0] != "-" {
		ingress.Spec.IngressClassName = &words[0]
	}
	for pair := range slices.Chunk(annotations, 2) {
		metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, pair[0], pair[1])
	}
	for _, route := range words[1:] {
		path := networkingv1.HTTPIngressPath{PathType: new(networkingv1.PathTypePrefix)}
		path.Backend.Service = &networkingv1.IngressServiceBackend{Name: "web"}
		if name, named := strings.CutPrefix(route, "tls:"); named {
			ingress.Spec.DefaultBackend, ingress.Spec.TLS = &path.Backend, []networkingv1.IngressTLS{{Hosts: []string{name}}}
			continue
		}
		if strings.Contains(route, "~") {
			path.PathType = new(networkingv1.PathTypeImplementationSpecific)
		}
		if strings.Contains(route, "!") {
			path.Backend.Service = &networkingv1.IngressServiceBackend{Name: "act", Port: networkingv1.ServiceBackendPort{Name: "use-annotation"}}
		}
		host, rest, hasPath := strings.Cut(strings.TrimLeft(route, "~!"), "/")
		rule := networkingv1.IngressRule{Host: host}
		if path.Path = "/" + rest; hasPath {
			rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{path}}
		}
		ingress.Spec.Rules = append(ingress.Spec.Rules, rule)
	}
	return ingress
}

// claimCase writes one Ingress, in place of before if that is set, while another namespace has held.
type claimCase struct {
	name, settings        string
	held, before, written *networkingv1.Ingress
	want                  string
}

func aliasCases() []claimCase {
	shop := routed("x shop.test/")
	return []claimCase{
		{name: "Kong's alias", held: shop, written: routed("x b.test/", kongAliases, "c.test,shop.test"), want: duplicate},
		{name: "Kong's alias of a free host", held: shop, written: routed("x b.test/", kongAliases, "c.test"), want: admitted},
		{name: "a host that is another's alias", held: routed("x b.test/", kongAliases, "shop.test"), written: shop, want: duplicate},
		{name: "an alias that an update adds", held: shop, before: routed("x b.test/"), written: routed("x b.test/", kongAliases, "shop.test"), want: duplicate},
		{name: "HAProxy Ingress's alias", held: shop, written: routed("x b.test/", "haproxy-ingress.github.io/server-alias", "shop.test"), want: duplicate},
		{name: "its alias under the old prefix", held: shop, written: routed("x b.test/", "ingress.kubernetes.io/server-alias", "shop.test"), want: duplicate},
		{name: "its redirect from a host", held: shop, written: routed("x b.test/", "haproxy-ingress.github.io/redirect-from", "shop.test"), want: duplicate},
		{name: "its redirect to a host", held: shop, written: routed("x b.test/", "haproxy-ingress.github.io/redirect-to", "shop.test"), want: admitted},
		{name: "the www of a redirect", held: routed("x shop.test/", wwwRedirect, "true"), written: routed("x www.shop.test/"), want: duplicate},
		{name: "a redirect to www", held: shop, written: routed("x www.shop.test/", wwwRedirect, "true"), want: duplicate},
		{name: "a redirect that is off", held: shop, written: routed("x www.shop.test/", wwwRedirect, "false"), want: admitted},
		{name: "two redirects on a shared host", held: routed("x shop.test/a", wwwRedirect, "true"), written: routed("x shop.test/b", wwwRedirect, "true"), want: admitted},
	}
}

func albCases() []claimCase {
	dev1, dev2 := onHosts(`"*-dev1.example.com"`), onHosts(`"*-dev2.example.com"`)
	capitals := `[{"Field": "host-header", "HostHeaderConfig": {"Values": ["shop.test"]}}]`
	paths := `[{"field": "path-pattern", "pathPatternConfig": {"values": ["/pay/*"]}}]`
	return []claimCase{
		{name: "different host conditions", held: routed("alb /", albConditions, dev1), written: routed("alb /", albConditions, dev2), want: admitted},
		{name: "by IngressClass", held: routed("aws /", albConditions, dev1), written: routed("aws /", albConditions, dev2), want: admitted},
		{name: "by setting", settings: "controllers: {x: aws-alb}", held: routed("x /"), written: routed("x /", albConditions, dev2), want: admitted},
		{name: "the same host condition", held: routed("alb /", albConditions, dev1), written: routed("alb /", albConditions, dev1), want: duplicate},
		{name: "a condition on another controller", held: routed("nginx /"), written: routed("nginx /", albConditions, dev2), want: duplicate},
		{name: "a condition with no class", held: routed("alb /"), written: routed("- /", albConditions, dev2), want: duplicate},
		{name: "a condition beside a second class", held: routed("nginx /"), written: routed("alb /", albConditions, dev2, "kubernetes.io/ingress.class", "nginx"), want: duplicate},
		{name: "a class that the settings disown", settings: "controllers: {alb: generic}", held: routed("alb /"), written: routed("alb /", albConditions, dev2), want: duplicate},
		{name: "a condition that matches every host", held: routed("alb /"), written: routed("alb /", albConditions, onHosts(`"a.test", "*"`)), want: duplicate},
		{name: "a condition that is not JSON", held: routed("alb /"), written: routed("alb /", albConditions, "[{"), want: duplicate},
		{name: "a condition that an update removes", held: routed("alb /"), before: routed("alb /", albConditions, dev2), written: routed("alb /"), want: duplicate},
		{name: "a condition beside a host", held: routed("alb shop.test/"), written: routed("alb b.test/", albConditions, capitals), want: duplicate},
		{name: "a pattern under a wildcard", held: routed("alb *.example.com/"), written: routed("alb /", albConditions, dev2), want: takeover},
		{name: "a path condition", held: routed("alb shop.test/pay"), written: routed("alb shop.test/b", albConditions, paths), want: duplicate},

		{name: "two redirects to HTTPS", held: routed("alb ~!/* a.test/", albAction, toHTTPS), written: routed("alb ~!/* b.test/", albAction, toHTTPS), want: admitted},
		{name: "a redirect elsewhere", held: routed("alb /"), written: routed("alb ~!/*", albAction, toElsewhere), want: duplicate},
		{name: "a redirect on another controller", held: routed("nginx /"), written: routed("nginx !/", albAction, toHTTPS), want: duplicate},
		{name: "a redirect that no path uses", held: routed("alb /"), written: routed("alb /", "alb.ingress.kubernetes.io/actions.web", toHTTPS), want: duplicate},
		{name: "a redirect that becomes a forward", held: routed("alb /"), before: routed("alb !/", albAction, toHTTPS), written: routed("alb !/", albAction, `{"type": "forward"}`), want: duplicate},

		{name: "one group", settings: dedicated, held: routed("alb /", albGroup, "one"), written: routed("alb /", albGroup, "one"), want: duplicate},
		{name: "two groups", settings: dedicated, held: routed("alb /", albGroup, "one"), written: routed("alb /", albGroup, "two"), want: admitted},
		{name: "no group", settings: dedicated, held: routed("alb /", albGroup, "one"), written: routed("alb /"), want: admitted},
		{name: "joining a group", settings: dedicated, held: routed("alb /", albGroup, "one"), before: routed("alb /"), written: routed("alb /", albGroup, "one"), want: duplicate},
		{name: "two groups in a class that may impose one", held: routed("alb /", albGroup, "one"), written: routed("alb /", albGroup, "two"), want: duplicate},
	}
}

func f5Cases() []claimCase {
	master, minion := routed("f5 shop.test", f5Role, "master"), routed("f5 shop.test/", f5Role, "minion")
	return []claimCase{
		{name: "a minion on the root", held: master, written: minion, want: admitted},
		{name: "a minion on a path", held: master, written: routed("f5 shop.test/cart", f5Role, "minion"), want: admitted},
		{name: "a master after its minion", held: minion, written: master, want: admitted},
		{name: "two masters", held: master, written: master, want: duplicate},
		{name: "two minions", held: minion, written: minion, want: duplicate},
		{name: "a minion beside a plain Ingress", held: routed("f5 shop.test/"), written: minion, want: duplicate},
		{name: "a minion that stops being one", held: master, before: minion, written: routed("f5 shop.test/"), want: duplicate},
		{name: "a minion that answers challenges", held: master, written: routed("f5 shop.test/.well-known/acme-challenge", f5Role, "minion"), want: takeover},
		{name: "a minion where a host has one owner", settings: "ingressScope: host", held: master, written: minion, want: duplicate},
		{name: "a minion on another controller", held: routed("nginx shop.test", f5Role, "master"), written: routed("nginx shop.test/", f5Role, "minion"), want: duplicate},
	}
}

func tailscaleCases() []claimCase {
	wiki := routed("tailscale tls:wiki")
	return []claimCase{
		{name: "two machines", held: wiki, written: routed("tailscale tls:photos"), want: admitted},
		{name: "two machines with no name", held: routed("tailscale /"), written: routed("tailscale /"), want: admitted},
		{name: "one machine", settings: dedicated, held: wiki, written: wiki, want: duplicate},
		{name: "one machine by its full name", held: wiki, written: routed("tailscale tls:wiki.tailnet.test"), want: duplicate},
		{name: "a machine's generated name", held: routed("tailscale /"), written: routed("tailscale tls:old-web-ingress"), want: duplicate},
		{name: "TLS names on another controller", held: routed("nginx tls:wiki"), written: routed("nginx tls:photos"), want: duplicate},
	}
}

func prefixCases() []claimCase {
	longer := func(class, held, want string) claimCase {
		return claimCase{name: "/apiv2 beside " + held + " on " + class, held: routed(class + " " + held), written: routed(class + " a.test/apiv2"), want: want}
	}
	return []claimCase{
		longer("traefik", "a.test/api", takeover), longer("traefik", "a.test/api/", admitted), longer("traefik", "a.test/app", admitted),
		longer("f5", "a.test/api", takeover), longer("alb", "~a.test/api", admitted),
		longer("nginx", "a.test/api", admitted), longer("nginx", "~a.test/api", takeover),
		longer("hap", "a.test/api", admitted), longer("hap", "~a.test/api", takeover),
		longer("tech", "a.test/api", admitted), longer("tech", "~a.test/api", takeover),
		longer("kong", "~a.test/api", admitted), // Its IngressClass names another controller.
		{name: "/apiv2 on Kong", settings: "controllers: {x: kong}", held: routed("x ~a.test/api"), written: routed("x a.test/apiv2"), want: takeover},
		{name: "/apiv2 with no class", held: routed("traefik a.test/api"), written: routed("- a.test/apiv2"), want: takeover},
		{name: "/api after /apiv2", held: routed("traefik a.test/apiv2"), written: routed("traefik a.test/api"), want: admitted},
	}
}

func TestTheEngineAndTheTemplateReadEachControllersClaims(t *testing.T) {
	template, engines := newAdapter(t), map[string]*policy.Engine{}
	in := func(namespace string, ingress *networkingv1.Ingress) *networkingv1.Ingress {
		ingress = ingress.DeepCopy()
		ingress.Namespace = namespace
		return ingress
	}
	for _, c := range slices.Concat(aliasCases(), albCases(), f5Cases(), tailscaleCases(), prefixCases()) {
		settings, err := policy.ParseSettings([]byte(c.settings))
		require.NoError(t, err)
		if engines[c.settings] == nil {
			engines[c.settings], err = policy.NewEngine(t.Context(), settings)
			require.NoError(t, err)
		}
		w := write{operation: "CREATE", object: in("new", c.written), stored: append(ingressClasses(), in("old", c.held))}
		if c.before != nil {
			w.operation, w.old = "UPDATE", in("new", c.before)
			w.stored = append(w.stored, w.old)
		}
		verdict, err := engines[c.settings].Judge(t.Context(), factsOf(settings, w), now)
		require.NoError(t, err)
		var byEngine, byTemplate []string
		for _, finding := range verdict.Findings {
			if !finding.Surrounds {
				byEngine = append(byEngine, string(finding.Rule))
			}
		}
		for _, message := range template.messages(t, settings, w) {
			if !strings.Contains(message, " surrounds ") {
				byTemplate = append(byTemplate, strings.TrimSuffix(strings.Fields(message)[1], ":"))
			}
		}
		assert.Equal(t, c.want, strings.Join(distinct(byEngine), " "), "the engine, on %s", c.name)
		assert.Equal(t, c.want, strings.Join(distinct(byTemplate), " "), "the template, on %s", c.name)
	}
}
