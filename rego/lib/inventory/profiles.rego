# METADATA
# description: |
#   What each controller's annotations claim. Generated from internal/shared/controller by
#   UPDATE_DOCS=1 go test ./internal/shared/gatekeeper -run Generated
package lib.inventory.profiles

# METADATA
# description: How to know each controller, and how it reads an Ingress of its own classes.
by_name := {
	"aws-alb": {
		"controller": "^ingress\\.k8s\\.aws/alb$",
		"classes": [
			"alb",
		],
		"claims": {
			"conditions": "alb.ingress.kubernetes.io/conditions.",
			"group": "alb.ingress.kubernetes.io/group.name",
			"actions": "alb.ingress.kubernetes.io/actions.",
		},
	},
	"f5-nginx": {
		"controller": "^nginx\\.org/ingress-controller$",
		"claims": {
			"role": "nginx.org/mergeable-ingress-type",
			"byCharacter": [
				"Prefix",
				"ImplementationSpecific",
			],
		},
	},
	"generic": {
		"claims": {},
	},
	"gke": {
		"controller": "^k8s\\.io/ingress-gce$",
		"classes": [
			"gce",
			"gce-internal",
			"gce-regional-external",
		],
		"claims": {},
	},
	"haproxy-ingress": {
		"controller": "^haproxy-ingress\\.github\\.io/controller(/|$)",
		"claims": {
			"hostAliases": [
				"haproxy-ingress.github.io/server-alias",
				"haproxy-ingress.github.io/redirect-from",
				"ingress.kubernetes.io/server-alias",
				"ingress.kubernetes.io/redirect-from",
			],
			"byCharacter": [
				"ImplementationSpecific",
			],
		},
	},
	"haproxytech": {
		"controller": "^haproxy\\.org/ingress-controller(/|$)",
		"claims": {
			"byCharacter": [
				"ImplementationSpecific",
			],
		},
	},
	"ingress-nginx": {
		"controller": "^[^/]+/[^/]*ingress-nginx[^/]*$",
		"claims": {
			"hostAliases": [
				"nginx.ingress.kubernetes.io/server-alias",
			],
			"wwwRedirect": "nginx.ingress.kubernetes.io/from-to-www-redirect",
			"byCharacter": [
				"ImplementationSpecific",
			],
		},
	},
	"kong": {
		"controller": "^ingress-controllers\\.konghq\\.com/kong$",
		"classes": [
			"kong",
		],
		"claims": {
			"hostAliases": [
				"konghq.com/host-aliases",
			],
			"byCharacter": [
				"ImplementationSpecific",
			],
		},
	},
	"tailscale": {
		"controller": "^tailscale\\.com/ts-ingress$",
		"classes": [
			"tailscale",
		],
		"claims": {
			"namedByTLS": true,
		},
	},
	"traefik": {
		"controller": "^traefik\\.io/ingress-controller$",
		"classes": [
			"traefik",
		],
		"claims": {
			"router": "traefik.ingress.kubernetes.io/",
			"byCharacter": [
				"Prefix",
				"ImplementationSpecific",
			],
		},
	},
	"traefik-ingress-nginx": {
		"claims": {
			"hostAliases": [
				"nginx.ingress.kubernetes.io/server-alias",
			],
			"wwwRedirect": "nginx.ingress.kubernetes.io/from-to-www-redirect",
		},
	},
}

# METADATA
# description: The annotations that add claims on every class.
anywhere := {
	"hostAliases": [
		"haproxy-ingress.github.io/redirect-from",
		"haproxy-ingress.github.io/server-alias",
		"ingress.kubernetes.io/redirect-from",
		"ingress.kubernetes.io/server-alias",
		"konghq.com/host-aliases",
		"nginx.ingress.kubernetes.io/server-alias",
	],
	"wwwRedirect": "nginx.ingress.kubernetes.io/from-to-www-redirect",
	"conditions": "alb.ingress.kubernetes.io/conditions.",
	"group": "alb.ingress.kubernetes.io/group.name",
}

# METADATA
# description: Matches each annotation that can add a host, and may match others.
adds_hosts := "/conditions.|/from-to-www-redirect|/host-aliases|/redirect-from|/server-alias"
