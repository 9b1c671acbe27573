package preflight_test

import (
	"strings"
	"testing"
)

const (
	oldHost      = "auth.$FROM.svc.cluster.local"
	newHost      = "auth.$TO.svc.cluster.local"
	oldPrincipal = "cluster.local/ns/$FROM/sa/default"
	newPrincipal = "cluster.local/ns/$TO/sa/default"
	selectsAuth  = "selector: {matchLabels: {app: $APP}}, "
	fromShop     = "rules: [{from: [{source: {namespaces: [shop]}}]}]"
	strict       = "mtls: {mode: STRICT}"
)

func networking(kind, where, spec string) string {
	return object("networking.istio.io/v1", kind, where, "spec: {"+spec+"}")
}

func security(kind, where, spec string) string {
	return object("security.istio.io/v1", kind, where, "spec: {"+spec+"}")
}

func authorize(where, spec string) string { return security("AuthorizationPolicy", where, spec) }

func routeTo(host string) string {
	return "hosts: [login.example.com], http: [{route: [{destination: {host: " + host + "}}]}]"
}

var istioScenarios = []scenario{
	{"istio-routing", "a short host", []step{
		{apply: networking("DestinationRule", "$OTHER/auth", "host: auth") + networking("DestinationRule", "$FROM/db", "host: db, subsets: [{name: a, labels: {host: auth}}]")},
		{
			apply: networking("DestinationRule", "$FROM/auth", "host: auth"),
			want:  "blocker DestinationRule/$FROM/auth: DestinationRule $FROM/auth names the old host in spec.host.",
		},
		{bridge: true, want: "warning DestinationRule/$FROM/auth: …"},
		{apply: networking("DestinationRule", "$TO/auth", "host: auth")},
	}},
	{"istio-routing", "from other namespaces", []step{
		{
			apply: networking("VirtualService", "$OTHER/login", routeTo(oldHost)) + networking("ServiceEntry", "$OTHER/auth", "hosts: ["+oldHost+"]") +
				authorize("$OTHER/egress", "rules: [{to: [{operation: {hosts: ["+oldHost+"]}}]}]"),
			want: "blocker ServiceEntry/$OTHER/auth: ServiceEntry $OTHER/auth names the old host in spec.hosts.\n" +
				"blocker VirtualService/$OTHER/login: VirtualService $OTHER/login names the old host in spec.http.route.destination.host.\n" +
				"warning AuthorizationPolicy/$OTHER/egress: …in spec.rules.to.operation.hosts.",
		},
		{apply: networking("VirtualService", "$TO/login", routeTo(newHost)) + networking("ServiceEntry", "$OTHER/auth", "hosts: ["+oldHost+", "+newHost+"]") +
			authorize("$OTHER/egress", "rules: [{}]")},
	}},
	{"istio-identity", "subjectAltNames", []step{
		{
			apply: networking("DestinationRule", "$OTHER/auth", "host: x, trafficPolicy: {tls: {mode: ISTIO_MUTUAL, subjectAltNames: ['spiffe://"+oldPrincipal+"']}}"),
			want:  "blocker DestinationRule/$OTHER/auth: DestinationRule $OTHER/auth expects the server to be spiffe://" + oldPrincipal + ".",
		},
		{apply: networking("DestinationRule", "$OTHER/auth", "host: x") +
			networking("ServiceEntry", "$OTHER/auth", "hosts: [x.example.com], subjectAltNames: ['spiffe://"+oldPrincipal+"', 'spiffe://"+newPrincipal+"']")},
	}},
	{"istio-outbound", "an allow list", []step{
		{apply: authorize("$OTHER/db", "rules: [{from: [{source: {principals: [cluster.local/ns/$FROM/sa/other, '*/sa/default']}}]}]")},
		{
			apply: authorize("$OTHER/db", "rules: [{from: [{source: {principals: ["+oldPrincipal+"]}}]}]"),
			want:  "blocker AuthorizationPolicy/$OTHER/db: AuthorizationPolicy $OTHER/db allows $FROM/default and not $TO/default.",
		},
		// Neither a rule for one path nor one that asks for a token stands in for it.
		{
			apply: authorize("$OTHER/more", "rules: [{to: [{operation: {paths: [/health]}}]}, {from: [{source: {requestPrincipals: ['*']}}]}]"),
			want:  "blocker AuthorizationPolicy/$OTHER/db: …",
		},
		{apply: authorize("$OTHER/more", "rules: [{from: [{source: {namespaces: [$TO]}}]}]")},
	}},
	{"istio-outbound", "each spelling of an identity", []step{{
		apply: authorize("$OTHER/a", "rules: [{from: [{source: {principals: ['corp.example/ns/$FROM/*']}}]}]") +
			authorize("$OTHER/b", "rules: [{from: [{source: {principals: ['*/ns/$FROM/sa/default']}}]}]") +
			authorize("$OTHER/c", "rules: [{when: [{key: source.namespace, values: [$FROM]}]}]") +
			authorize("$OTHER/d", "rules: [{from: [{source: {serviceAccounts: [$FROM/default]}}]}]") +
			authorize("$FROM/e", "selector: {matchLabels: {app: db}}, rules: [{from: [{source: {serviceAccounts: [default]}}]}]"),
		want: "blocker AuthorizationPolicy/$FROM/e: …\nblocker AuthorizationPolicy/$OTHER/a: …\nblocker AuthorizationPolicy/$OTHER/b: …\n" +
			"blocker AuthorizationPolicy/$OTHER/c: …\nblocker AuthorizationPolicy/$OTHER/d: …",
	}}},
	{"istio-outbound", "a deny list", []step{
		{
			apply: authorize("$OTHER/db", "action: DENY, rules: [{from: [{source: {notNamespaces: [$FROM]}}]}]"),
			want:  "blocker AuthorizationPolicy/$OTHER/db: AuthorizationPolicy $OTHER/db (DENY) stops $TO/default and not $FROM/default.",
		},
		{
			apply: authorize("$OTHER/db", "action: DENY, rules: [{from: [{source: {namespaces: [$FROM]}}]}]"),
			want:  "blocker AuthorizationPolicy/$OTHER/db: AuthorizationPolicy $OTHER/db (DENY) stops $FROM/default and not $TO/default.",
		},
		{apply: authorize("$OTHER/db", "action: DENY, rules: [{from: [{source: {namespaces: [$FROM, $TO]}}]}]")},
	}},
	{"istio-inbound", "a policy that stays behind", []step{
		{apply: authorize("$FROM/db", "selector: {matchLabels: {app: db}}, "+fromShop)},
		{
			apply: authorize("$FROM/auth", "targetRefs: [{group: '', kind: Service, name: auth}], "+fromShop),
			want:  "blocker AuthorizationPolicy/$FROM/auth: AuthorizationPolicy $FROM/auth (ALLOW) guards the pods, and $TO lacks its rules.",
		},
		{apply: authorize("$TO/auth", selectsAuth+strings.ReplaceAll(fromShop, "shop", "blog")), want: "blocker AuthorizationPolicy/$FROM/auth: …\nblocker AuthorizationPolicy/$TO/auth: …"},
		{apply: authorize("$TO/auth", selectsAuth+fromShop)},
	}},
	{"istio-inbound", "a stricter target", []step{
		{
			apply: authorize("$TO/nothing", ""),
			want:  "blocker AuthorizationPolicy/$TO/nothing: AuthorizationPolicy $TO/nothing (ALLOW) would guard the pods, and nothing like it does in $FROM.",
		},
		{apply: authorize("$TO/nothing", fromShop), want: "warning AuthorizationPolicy/$TO/nothing: …"},
	}},
	{"istio-authentication", "mutual TLS", []step{
		{apply: security("PeerAuthentication", "$TO/default", "mtls: {mode: PERMISSIVE}")},
		{
			apply: security("PeerAuthentication", "$TO/default", strict),
			want:  "blocker PeerAuthentication/$TO/default: Mutual TLS is PERMISSIVE for the pods in $FROM and STRICT in $TO, through PeerAuthentication $TO/default.",
		},
		{apply: security("PeerAuthentication", "$FROM/auth", selectsAuth+strict)},
		{
			apply: security("PeerAuthentication", "$FROM/auth", selectsAuth+strict+", portLevelMtls: {'9090': {mode: DISABLE}}"),
			want:  "blocker PeerAuthentication/$FROM/auth: Mutual TLS is STRICT (port 9090 DISABLE) for the pods in $FROM and STRICT in $TO, …",
		},
	}},
	{"istio-authentication", "tokens", []step{
		{
			apply: security("RequestAuthentication", "$FROM/jwt", "jwtRules: [{issuer: login}]"),
			want:  "blocker RequestAuthentication/$FROM/jwt: RequestAuthentication $FROM/jwt verifies tokens for the pods, and $TO lacks its issuers.",
		},
		{apply: security("RequestAuthentication", "$TO/jwt", selectsAuth+"jwtRules: [{issuer: login}]")},
	}},
	{"istio-sidecar", "a caller's", []step{
		{apply: networking("Sidecar", "$OTHER/default", "egress: [{hosts: ['./*', '$FROM/db.$FROM.svc.cluster.local']}]")},
		{
			apply: networking("Sidecar", "$OTHER/default", "egress: [{hosts: ['$FROM/*']}]") + networking("Sidecar", "$FROM/default", "egress: [{hosts: ['./*']}]"),
			want:  "blocker Sidecar/$FROM/default: Sidecar $FROM/default imports the old host and not the new.\nblocker Sidecar/$OTHER/default: …",
		},
		{apply: networking("Sidecar", "$OTHER/default", "egress: [{hosts: ['$FROM/*', '*/"+newHost+"']}]") + networking("Sidecar", "$FROM/default", "egress: [{hosts: ['*/*']}]")},
	}},
	{"istio-sidecar", "its own", []step{
		{
			apply: networking("Sidecar", "$FROM/auth", "workloadSelector: {labels: {app: $APP}}, egress: [{hosts: ['./*', 'data/*']}]") +
				networking("Sidecar", "$TO/default", "egress: [{hosts: ['./*', 'data/*']}]"),
			want: "warning Sidecar/$TO/default: Under Sidecar $TO/default, the new pods would not import $FROM/*, as the old do.",
		},
		{apply: networking("Sidecar", "$TO/default", "egress: [{hosts: ['./*', '$FROM/*', 'data/*']}]")},
	}},
	{"istio-export", "a private ServiceEntry", []step{
		{
			apply: networking("ServiceEntry", "$FROM/bank", "hosts: [bank.example.com], exportTo: [.]"),
			want:  "warning ServiceEntry/$FROM/bank: ServiceEntry $FROM/bank, for bank.example.com, is exported to $FROM and not to $TO.",
		},
		{apply: networking("ServiceEntry", "$TO/bank", "hosts: [bank.example.com], exportTo: [.]")},
	}},
	{"istio-export", "private Services", []step{
		{
			apply: service("$FROM/auth annotations: {networking.istio.io/exportTo: .}", authSpec) + service("$FROM/db annotations: {networking.istio.io/exportTo: .}", "ports: [{port: 1}]"),
			want:  "blocker Service/$FROM/auth: Service $FROM/auth is exported to its own namespace only.\nwarning Service/$FROM/db: …",
		},
		{apply: service("$FROM/auth annotations: {networking.istio.io/exportTo: '., $FROM'}", authSpec) + service("$FROM/db", "ports: [{port: 1}]")},
	}},
}

// Mesh-wide policy would bear on every other test, so this one runs alone and removes it.
func TestMeshWideDefaults(t *testing.T) {
	w := newWorld(t)
	w.apply(namespace("istio-system") + security("PeerAuthentication", "istio-system/default", strict) +
		networking("Sidecar", "istio-system/default", "egress: [{hosts: ['./*', 'istio-system/*']}]"))
	defer w.paste("kubectl delete peerauthentication,sidecar --all --namespace istio-system")

	scenario{check: "istio-authentication", steps: []step{
		{apply: security("PeerAuthentication", "$FROM/default", "mtls: {mode: UNSET}")},
		{apply: security("PeerAuthentication", "$FROM/default", "mtls: {mode: PERMISSIVE}"), want: "blocker …is PERMISSIVE for the pods in $FROM and STRICT in $TO…"},
	}}.play(w)
	scenario{check: "istio-sidecar", steps: []step{{
		want: "blocker Sidecar/istio-system/default: …imports the old host and not the new.\nwarning Sidecar/istio-system/default: …would not import $FROM/*, as the old do.",
	}}}.play(w)
}
