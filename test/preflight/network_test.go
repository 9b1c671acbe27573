package preflight_test

const (
	fromOld  = "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $FROM}}}"
	fromNew  = "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $TO}}}"
	authPods = "podSelector: {matchLabels: {app: $APP}}, "
	dbPods   = "podSelector: {matchLabels: {app: db}}, "
	allPods  = "podSelector: {}, "
)

func networkPolicy(where, spec string) string {
	return object("networking.k8s.io/v1", "NetworkPolicy", where, "spec: {"+spec+"}")
}

var networkScenarios = []scenario{
	{"network-policy", "whom it calls", []step{
		{apply: networkPolicy("$OTHER/db", dbPods+"ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {app: $APP}}}]}]")},
		{
			apply: networkPolicy("$OTHER/db", dbPods+"ingress: [{from: ["+fromOld+"], ports: [{port: 5432}]}]"),
			want:  "blocker NetworkPolicy/$OTHER/db: NetworkPolicy $OTHER/db lets these pods in from $FROM, but not from $TO.",
		},
		{apply: networkPolicy("$OTHER/more", allPods+"ingress: [{from: ["+fromNew+"], ports: [{port: 80}]}]"), want: "blocker NetworkPolicy/$OTHER/db: …\nblocker NetworkPolicy/$OTHER/more: …"},
		{apply: networkPolicy("$OTHER/more", dbPods+"ingress: [{from: ["+fromNew+"], ports: [{port: 5432}]}]")},
	}},
	{"network-policy", "a sibling that lets in its own namespace", []step{
		{apply: networkPolicy("$FROM/db", dbPods+"ingress: [{from: [{podSelector: {matchLabels: {app: shop}}}]}]")},
		{apply: networkPolicy("$FROM/db", dbPods+"ingress: [{from: [{podSelector: {}}]}]"), want: "blocker NetworkPolicy/$FROM/db: …lets these pods in from $FROM, but not from $TO."},
	}},
	{"network-policy", "a caller's egress", []step{
		{
			apply: networkPolicy("$OTHER/out", allPods+"policyTypes: [Egress], egress: [{to: ["+fromOld+"]}]"),
			want:  "blocker NetworkPolicy/$OTHER/out: NetworkPolicy $OTHER/out lets its pods out to these pods in $FROM, but not in $TO.",
		},
		{apply: networkPolicy("$OTHER/out", allPods+"policyTypes: [Egress], egress: [{to: ["+fromOld+", "+fromNew+"]}]")},
	}},
	{"network-policy", "its own policy", []step{
		{
			apply: networkPolicy("$FROM/auth", authPods+"ingress: [{from: [{podSelector: {}}]}]"),
			want:  "blocker NetworkPolicy/$FROM/auth: NetworkPolicy $FROM/auth limits the pods' ingress, and no policy in $TO does.",
		},
		{
			// A verbatim copy lets in the new neighbours instead of the old.
			apply: networkPolicy("$TO/auth", authPods+"ingress: [{from: [{podSelector: {}}]}]"),
			want: "blocker NetworkPolicy/$FROM/auth: NetworkPolicy $FROM/auth allows ingress that the policies in $TO do not.\n" +
				"blocker NetworkPolicy/$TO/auth: NetworkPolicy $TO/auth allows ingress that the policies in $FROM do not: every pod in $TO.",
		},
		{apply: networkPolicy("$TO/auth", authPods+"ingress: [{from: ["+fromOld+"]}]")},
	}},
	{"network-policy", "a stricter target", []step{
		{apply: networkPolicy("$TO/deny", dbPods)},
		{apply: networkPolicy("$TO/deny", allPods), want: "blocker NetworkPolicy/$TO/deny: NetworkPolicy $TO/deny would limit the pods' ingress, which is open in $FROM."},
		{apply: networkPolicy("$TO/some", authPods+"ingress: [{from: ["+fromOld+"]}]"), want: "warning NetworkPolicy/$TO/deny: …"},
		{apply: networkPolicy("$TO/some", authPods+"ingress: [{}]")},
	}},
}
