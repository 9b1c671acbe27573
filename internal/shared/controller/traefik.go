package controller

import (
	"regexp"
	"slices"
)

var traefikPrefixes = []string{"traefik.ingress.kubernetes.io/"}

// Traefik is Traefik's provider for Ingresses.
var Traefik = &Profile{
	Name: "traefik", Title: "Traefik", Tested: true,
	Controller: regexp.MustCompile(`^traefik\.io/ingress-controller$`),
	Classes:    []string{"traefik"},
	Prefixes:   traefikPrefixes,
	Claims:     Claims{ByCharacter: prefixAndLoose, Router: traefikPrefixes[0]},
	References: slices.Concat(
		traefikReferences("Middleware", "middlewares", "router.middlewares", "service.middlewares"),
		traefikReferences("TLSOption", "tlsoptions", "router.tls.options"),
		traefikReferences("ServersTransport", "serverstransports", "service.serverstransport"),
	),
}

// TraefikIngressNginx is Traefik's provider for ingress-nginx's annotations, which also takes that
// controller's name. It pairs a canary only with an Ingress of the same namespace, so a move can use
// none. Its order is safe on ingress-nginx too, which may run beside it during a migration.
var TraefikIngressNginx = &Profile{
	Name: "traefik-ingress-nginx", Title: "Traefik's ingress-nginx provider", Tested: true,
	Claims:     Claims{Widening: nginxWidening},
	References: nginxReferences,
	Overlap:    Overlap{Standby: notACanary, Obstacles: rolloutInProgress},
}

var traefikName = regexp.MustCompile(`^()` + nameGroup + `@kubernetescrd$`)

func traefikReferences(kind, resource string, suffixes ...string) []Reference {
	all := references(Kind{"traefik.io", kind, resource}, traefikName, traefikPrefixes, suffixes...)
	for i := range all {
		all[i].Global = true
	}
	return all
}
