package gatekeeper_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
	gw "example.com/handover/test/gatewaytest"
)

const (
	legacyClass = "kubernetes.io/ingress.class"
	serverAlias = "nginx.ingress.kubernetes.io/server-alias"
	challenge   = "/.well-known/acme-challenge/token"
)

// stored is the cluster against which every example is judged.
func stored() []client.Object {
	objects := []client.Object{
		annotated(namespace("holder"), policy.AnnotationContact, "team@example.com"), namespace("other"),
		excepted("active", 3*time.Hour), excepted("lapsed", -time.Minute), excepted("far", 72*time.Hour), labelled("bare"),
		annotated(excepted("one-host", 3*time.Hour), policy.AnnotationHosts, "shop.test"),
		annotated(excepted("one-peer", 3*time.Hour), policy.AnnotationPeers, "other"),
		annotated(annotated(excepted("two-grants", 3*time.Hour), policy.AnnotationHosts, "shop.test"), policy.AnnotationFurtherGrants,
			`[{"expires": "`+time.Now().Add(3*time.Hour).Format(time.RFC3339)+`", "reason": "TICKET-2", "paths": ["auth.test/"]}]`),

		ingress("holder/auth", "public", "auth.test/"),
		ingress("holder/shop", "public", "shop.test/cart"),
		ingress("holder/wildcard", "public", "*.wild.test/"),
		ingress("holder/hostless", "public", "/hostless"),
		ingress("other/blog", "public", "shop.test/blog"),
		gw.Sharing(ingress("holder/portal", "public", "portal.test/"), "with=other;with-selector=kubernetes.io/metadata.name=bare;paths=/apps,/.well-known"),
		ingress("holder/twin", "public", "twin.test/"), ingress("other/twin", "public", "twin.test/"),
		ingress("holder/moving", "public", "moving.test/"), ingress("active/moving", "public", "moving.test/"),
		ingress("holder/outlived", "public", "outlived.test/"), ingress("lapsed/outlived", "public", "outlived.test/"),

		alias("holder/a", "b.other.svc.cluster.local"), alias("holder/before-a", "a.holder.svc.cluster.local"),
		alias("holder/ping", "pong.holder.svc.cluster.local"), alias("holder/pong", "ping.holder.svc.cluster.local"),
	}
	for i := 1; i <= 7; i++ {
		objects = append(objects, alias(fmt.Sprint("holder/link", i), fmt.Sprintf("link%d.holder.svc.cluster.local", i+1)))
	}
	return slices.Concat(objects, storedForControllers(), storedRoutes(), storedClosed())
}

func loadCorpus(ctx context.Context) error {
	if err := c.InstallGatewayAPI(ctx, gatewayResources...); err != nil {
		return err
	}
	for _, object := range stored() {
		if err := c.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func repointed(object *networkingv1.Ingress) *networkingv1.Ingress {
	object.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = "elsewhere"
	return object
}

// example is a write, which is an update if the object is stored, and its verdict.
type example struct {
	name  string
	write client.Object
	want  string
}

func corpus() []example {
	const duplicate, takeover = "denied: duplicate-ingress", "denied: ingress-takeover"
	return slices.Concat(controllerExamples(), routeExamples(), closedExamples(), []example{
		{"a free host", ingress("other/new", "public", "free.test/"), admitted},
		{"a held route", ingress("other/new", "public", "auth.test/"), duplicate},
		{"a clash in the third rule", ingress("other/new", "public", "free.test/", "free.test/a", "auth.test/"), duplicate},
		{"a trailing slash", ingress("other/new", "public", "shop.test/cart/"), duplicate},
		{"another class", ingress("other/new", "internal", "auth.test/"), admitted},
		{"no class", ingress("other/new", "", "auth.test/"), duplicate},
		{"the class in the annotation", annotated(ingress("other/new", "", "auth.test/"), legacyClass, "public"), duplicate},
		{"another class in the annotation", annotated(ingress("other/new", "", "auth.test/"), legacyClass, "internal"), admitted},
		{"a server alias", annotated(ingress("other/new", "public", "free.test/"), serverAlias, "x.test, AUTH.test"), duplicate},
		{"no host", ingress("other/new", "public", "/hostless"), duplicate},
		{"another path on a shared host", ingress("other/new", "public", "shop.test/news"), admitted},
		{"a canary in the same namespace", ingress("holder/canary", "public", "auth.test/"), admitted},
		{"a longer path", ingress("other/new", "public", "auth.test/login"), takeover},
		{"a host under a wildcard", ingress("other/new", "public", "a.wild.test/"), takeover},
		{"two labels under a wildcard", ingress("other/new", "public", "a.b.wild.test/"), admitted},
		{"a solver on a host that it shares", ingress("other/solver", "public", "shop.test"+challenge), admitted},
		{"a solver on another's host", ingress("other/solver", "public", "auth.test"+challenge), takeover},
		{"a guest", ingress("other/new", "public", "portal.test/apps/blog"), admitted},
		{"a guest by its labels", ingress("bare/new", "public", "portal.test/apps/blog"), admitted},
		{"a guest outside the shared paths", ingress("other/new", "public", "portal.test/login"), takeover},
		{"a guest's solver", ingress("other/solver", "public", "portal.test"+challenge), takeover},
		{"no guest", ingress("far/new", "public", "portal.test/apps/blog"), takeover},
		{"a route around another", ingress("other/new", "public", "shop.test/"), "warned: ingress-takeover"},
		{"repointing what an expired exception let in", repointed(ingress("lapsed/outlived", "public", "outlived.test/")), duplicate},
		{"repointing its holder", repointed(ingress("holder/outlived", "public", "outlived.test/")), admitted},
		{"an update that meets itself", ingress("holder/auth", "public", "auth.test/", "free.test/"), admitted},
		{"an update that adds a held route", ingress("other/blog", "public", "shop.test/blog", "auth.test/"), duplicate},
		{"an update of an old duplicate", ingress("other/twin", "public", "twin.test/", "free.test/"), admitted},

		{"an active exception", ingress("active/new", "public", "auth.test/"), "warned: duplicate-ingress"},
		{"an expired exception", ingress("lapsed/new", "public", "auth.test/"), duplicate},
		{"an exception too far off", ingress("far/new", "public", "auth.test/"), duplicate},
		{"a bare label", ingress("bare/new", "public", "auth.test/"), duplicate},
		{"a host that the exception lists", ingress("one-host/new", "public", "shop.test/cart"), "warned: duplicate-ingress"},
		{"a host that it does not", ingress("one-host/new", "public", "auth.test/"), duplicate},
		{"a peer that the exception lists", ingress("one-peer/new", "public", "shop.test/blog"), "warned: duplicate-ingress"},
		{"a peer that it does not", ingress("one-peer/new", "public", "auth.test/"), duplicate},
		{"a further grant", ingress("two-grants/new", "public", "auth.test/"), "warned: duplicate-ingress"},
		{"granting what cannot be read", annotated(excepted("granted", time.Hour), policy.AnnotationFurtherGrants, "["), "denied: exception-invalid"},
		{"granting", excepted("granted", time.Hour), admitted},
		{"granting with no expiry", labelled("granted"), "denied: exception-invalid"},
		{"granting for too long", excepted("granted", 48*time.Hour), "denied: exception-invalid"},
		{"applying a stale grant", excepted("granted", -time.Hour), "warned: exception-invalid"},

		{"an outside name", alias("other/b", "example.com"), admitted},
		{"a loop of one", alias("other/self", "self.other.svc.cluster.local"), "denied: externalname-loop"},
		{"a loop of two", alias("other/b", "a.holder.svc.cluster.local"), "denied: externalname-loop"},
		{"a loop of three, with a last dot", alias("other/b", "before-a.holder.svc.cluster.local."), "denied: externalname-loop"},
		{"an update that closes a loop", alias("holder/link3", "link1.holder.svc.cluster.local"), "denied: externalname-loop"},
		{"an update inside an old loop", annotated(alias("holder/ping", "pong.holder.svc.cluster.local"), "note", "x"), admitted},
		{"an alias into an old loop", alias("other/new", "ping.holder.svc.cluster.local"), "warned: externalname-loop"},
		{"a chain of seven", alias("other/new", "link2.holder.svc.cluster.local"), admitted},
		{"an eighth alias at the head", alias("other/new", "link1.holder.svc.cluster.local"), "denied: externalname-chain"},
		{"an eighth alias at the tail", alias("holder/link8", "example.com"), "denied: externalname-chain"},
		{"a missing target", alias("other/new", "absent.holder.svc.cluster.local"), "warned: externalname-target"},
		{"a pod of a missing target", alias("other/new", "db-0.absent.holder.svc.cluster.local"), "warned: externalname-target"},
		{"a pod of a Service", alias("other/new", "db-0.a.holder.svc.cluster.local"), admitted},
		{"a name that the cluster's DNS lacks", alias("other/new", "a.holder.cluster.local"), "warned: externalname-target"},
		{"a short name", alias("other/new", "a.holder"), "warned: externalname-target"},
		{"an IP address", alias("other/new", "192.0.2.1"), "warned: externalname-target"},
	})
}
