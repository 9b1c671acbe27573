package gatekeeper_test

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
	gw "example.com/handover/test/gatewaytest"
)

// The facts are built twice, in Go and in Rego. On any small cluster both must lead to the same findings.
func TestTheTemplateAgreesWithTheEngine(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	template := newAdapter(t)
	variants := settingsVariants()
	engines := make([]*policy.Engine, len(variants))
	for i, settings := range variants {
		var err error
		engines[i], err = policy.NewEngine(t.Context(), settings)
		require.NoError(t, err)
	}
	for kind, draw := range map[string]func(*rapid.T) write{"Ingress": ingressWrite, "Service": serviceWrite, "Namespace": namespaceWrite} {
		t.Run(kind, rapid.MakeCheck(func(rt *rapid.T) {
			i := rapid.IntRange(0, len(variants)-1).Draw(rt, "settings")
			w := draw(rt)
			if w.operation = "CREATE"; w.old != nil {
				w.operation, w.stored = "UPDATE", append(w.stored, w.old)
			}
			verdict, err := engines[i].Judge(t.Context(), factsOf(variants[i], w), now)
			require.NoError(rt, err)
			var want []string
			for _, finding := range verdict.Findings {
				constraint := "handover-warn"
				if finding.Effect == policy.EffectDeny {
					constraint = "handover-deny"
				}
				want = append(want, anyRoute(fmt.Sprintf("%s %s: %s", constraint, finding.Rule, finding.Problem)))
			}
			var got []string
			for _, message := range template.messages(rt, variants[i], w) {
				message = anyRoute(message)
				// Of two findings that differ only in their remedy, the engine keeps one.
				if at := slices.IndexFunc(want, func(start string) bool { return strings.HasPrefix(message, start) }); at >= 0 {
					message = want[at]
				}
				got = append(got, message)
			}
			require.Equal(rt, distinct(want), distinct(got), w)
		}))
	}
}

var rivalRoute = regexp.MustCompile(`(takes traffic from|surrounds) .* of Ingress`)

// anyRoute drops the rival's route: under a wildcard the engine names one for each Ingress, and the template all.
func anyRoute(message string) string {
	return rivalRoute.ReplaceAllString(message, "$1 Ingress")
}

func distinct(messages []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(messages)))
}

func settingsVariants() []policy.Settings {
	strict, lax := policy.DefaultSettings(), policy.DefaultSettings()
	strict.IngressScope, strict.ClusterDomain = policy.ScopeHost, "corp.test"
	lax.SharedPaths = []policy.SharedPath{{Namespace: "new", Path: "/api"}}
	lax.SameControllerClasses, lax.DedicatedLoadBalancerClasses = [][]string{{"a", "b"}}, []string{"b"}
	lax.Rules[policy.RuleDuplicateIngress], lax.Rules[policy.RuleExceptionInvalid] = policy.ModeWarn, policy.ModeOff
	lax.Rules[policy.RuleExternalNameLoop] = policy.ModeWarn
	return []policy.Settings{policy.DefaultSettings(), strict, lax}
}

func factsOf(settings policy.Settings, w write) policy.Facts {
	index := policy.NewIndex()
	for _, object := range w.stored {
		if class, is := object.(*networkingv1.IngressClass); is {
			index.SetIngressClass(class.Name, class.Spec.Controller)
		}
	}
	for _, object := range w.stored {
		switch object := object.(type) {
		case *networkingv1.Ingress:
			index.SetIngress(index.ReadIngress(settings, object))
		case *corev1.Service:
			index.SetService(policy.NewService(object))
		case *corev1.Namespace:
			index.SetNamespace(policy.NewNamespace(object))
		}
	}
	ref := policy.Ref{Namespace: w.object.GetNamespace(), Name: w.object.GetName()}
	switch object := w.object.(type) {
	case *networkingv1.Ingress:
		return index.IngressFacts(settings, index.Namespace(ref.Namespace), index.ReadIngress(settings, object), index.Ingress(ref))
	case *corev1.Service:
		return index.ServiceFacts(settings, policy.NewService(object), index.Service(ref))
	case *corev1.Namespace:
		requester := policy.Requester{Name: "dev", MayGrant: slices.Contains(w.groups, "security")}
		return policy.NamespaceFacts(policy.NewNamespace(object), index.Namespace(ref.Name), requester)
	}
	return policy.Facts{}
}

func pick[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func ingressWrite(t *rapid.T) write {
	w := write{object: drawIngress(t, "new", "written"), stored: []client.Object{drawNamespace(t, "new"), drawNamespace(t, "old")}}
	if rapid.Bool().Draw(t, "update") {
		w.old = drawIngress(t, "new", "written")
	}
	for _, class := range []string{"a", "b"} {
		served := pick(t, "controller", "example.com/other", "ingress.k8s.aws/alb", "nginx.org/ingress-controller", "traefik.io/ingress-controller", "tailscale.com/ts-ingress")
		w.stored = append(w.stored, ingressClass(class, served))
	}
	for i, namespace := range []string{"old", "old", "third", "new"} {
		w.stored = append(w.stored, drawIngress(t, namespace, fmt.Sprint("stored-", i)))
	}
	return w
}

const traefikRouter = "traefik.ingress.kubernetes.io/router."

func drawConsent[T client.Object](t *rapid.T, object T) T {
	return gw.Sharing(object, pick(t, "consent", "", "", "", "with=*", "with=third, NEW", "with=old;paths=/", "with=new;paths=/api/,x",
		"with-selector=kubernetes.io/metadata.name in (new, old)", "with-selector=tier!=web", "with-selector=tier:web", "paths=/api"))
}

func drawIngress(t *rapid.T, namespace, name string) *networkingv1.Ingress {
	ingress := newIngress(namespace, name)
	if class := pick(t, "class", "a", "", "b"); class != "" {
		ingress.Spec.IngressClassName = &class
	}
	ingress.Annotations = pick(t, "annotations", nil, nil,
		map[string]string{"kubernetes.io/ingress.class": "b"},
		map[string]string{"nginx.ingress.kubernetes.io/server-alias": "A.example.com., other.test"},
		map[string]string{kongAliases: "*.example.com", wwwRedirect: "true"},
		map[string]string{traefikRouter + "Priority": "900"}, map[string]string{traefikRouter + "pathmatcher": "PathRegexp"},
		map[string]string{traefikRouter + "priority": "-1"}, map[string]string{traefikRouter + "pathmatcher": "Path"},
		map[string]string{f5Role: "master"}, map[string]string{f5Role: "minion"},
		map[string]string{albGroup: "one", "alb.ingress.kubernetes.io/actions.api": toHTTPS},
		map[string]string{albGroup: "one", albConditions: onHosts(`"*-a.example.com", "A.example.com"`)})
	drawConsent(t, ingress)
	if rapid.Bool().Draw(t, "tls") {
		ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{pick(t, "machine", "a.example.com", "wiki")}}}
	}
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: pick(t, "backend", "web", "api")}}
	backend.Service.Port.Name = pick(t, "port", "http", "use-annotation")
	rules := pick(t, "rules", 1, 2, 1, 0)
	if rules == 0 || rapid.Bool().Draw(t, "default backend") {
		ingress.Spec.DefaultBackend = &backend
	}
	for range rules {
		rule := networkingv1.IngressRule{Host: pick(t, "host", "a.example.com", "*.example.com", "", "b.a.example.com", "www.a.example.com")}
		if paths := pick(t, "paths", 1, 2, 0); paths > 0 {
			rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: make([]networkingv1.HTTPIngressPath, paths)}
			for i := range paths {
				rule.HTTP.Paths[i] = networkingv1.HTTPIngressPath{
					Path:     pick(t, "path", "/", "/api", "/api/", "/api//", "/api/v1", "/.well-known/acme-challenge/token", "", "/api/*", "/apix", "/é/ü", "/é", "/api(/|$)(.*)", "/ap.*", "/api/x|/y"),
					PathType: new(pick(t, "type", networkingv1.PathTypePrefix, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific)),
					Backend:  backend,
				}
			}
		}
		ingress.Spec.Rules = append(ingress.Spec.Rules, rule)
	}
	return ingress
}

// serviceWrite rewires one Service of a chain that is long enough to break the limit.
func serviceWrite(t *rapid.T) write {
	const length = 10
	domain := pick(t, "domain", "cluster.local", "corp.test")
	name := func(i int) string { return fmt.Sprintf("s%d.ns%d.svc.%s", i, i%2, domain) }
	service := func(i int, target string) *corev1.Service {
		return &corev1.Service{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
			ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint("ns", i%2), Name: fmt.Sprint("s", i)},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: target},
		}
	}
	position := rapid.IntRange(0, length)
	written, plain, last := position.Draw(t, "written"), position.Draw(t, "not an alias"), position.Draw(t, "last")
	target := name(position.Draw(t, "target"))
	w := write{object: service(written, pick(t, "spelling", target, name(written+1), target+".", "10.0.0.1", "s1.ns1", "s1", "example.com"))}
	for i := range length {
		stored := service(i, name(i+1))
		if i == last {
			stored.Spec.ExternalName = name(i + length)
		}
		if i == plain && i != 1 {
			stored.Spec.Type = corev1.ServiceTypeClusterIP
		}
		if i != written {
			w.stored = append(w.stored, stored)
		} else if i == 1 || rapid.Bool().Draw(t, "update") {
			w.old = stored
		}
	}
	return w
}

func namespaceWrite(t *rapid.T) write {
	w := write{object: drawNamespace(t, "new"), groups: pick(t, "groups", []string{"dev"}, []string{"dev", "security"}, nil)}
	if rapid.Bool().Draw(t, "update") {
		w.old = drawNamespace(t, "new")
	}
	return w
}

func drawNamespace(t *rapid.T, name string) *corev1.Namespace {
	namespace := newNamespace(name)
	const absent = "absent"
	set := func(values map[string]string, key string, choices ...string) {
		if value := pick(t, key, choices...); value != absent {
			values[key] = value
		}
	}
	in := func(d time.Duration) string { return now.Add(d).Format(time.RFC3339) }
	set(namespace.Labels, policy.LabelException, "true", absent, "true", "false", "yes")
	set(namespace.Annotations, policy.AnnotationExpires, in(time.Hour), in(time.Second), in(0), in(25*time.Hour), "soon", absent)
	set(namespace.Annotations, policy.AnnotationReason, "TICKET-1", "TICKET-2", absent)
	set(namespace.Annotations, policy.AnnotationHosts, absent, "a.example.com", "other.test", "")
	set(namespace.Annotations, policy.AnnotationPaths, absent, "/api", "A.example.com/, _/api/*", "a.example.com", "http://a")
	set(namespace.Annotations, policy.AnnotationPeers, absent, "old", "old, third")
	set(namespace.Annotations, policy.AnnotationContact, absent, "team@example.com")
	return namespace
}
