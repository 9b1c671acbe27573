package preflight_test

// onHost is an Ingress with one prefix on the test's own host.
func onHost(where, path, backend string) string {
	return object("networking.k8s.io/v1", "Ingress", where, "spec: {ingressClassName: consent, rules: [{host: $APP.example.com, http: {paths: [{path: "+path+
		", pathType: Prefix, backend: {service: {name: "+backend+", port: {number: 80}}}}]}}]}")
}

func sharing(key, value string) string {
	return " annotations: {policy.example.com/" + key + ": '" + value + "'}"
}

const lacksConsent = " lacks a consent that it has or does not need today: …"

var consentScenarios = []scenario{
	{"consent", "a guest moves", []step{
		{apply: onHost("$OTHER/portal"+sharing("share-with", "*"), "/", "portal") + onHost("$FROM/auth", "/login", "auth")},
		{apply: onHost("$OTHER/portal"+sharing("share-with", "$FROM"), "/", "portal"), want: "warning Ingress/$OTHER/portal: After the move, Ingress $TO/auth" + lacksConsent},
		{paste: true},
	}},
	{"consent", "a guest by its namespace's labels", []step{
		{
			apply: namespace("$FROM labels: {env: preview}") + onHost("$OTHER/portal"+sharing("share-with-selector", "env=preview"), "/", "portal") +
				onHost("$FROM/auth", "/login", "auth"),
			want: "warning Ingress/$OTHER/portal: After the move, Ingress $TO/auth" + lacksConsent,
		},
		{apply: namespace("$TO labels: {env: preview}")},
	}},
	{"consent", "a path leaves its own namespace's host", []step{
		{apply: onHost("$FROM/portal", "/", "portal") + onHost("$FROM/auth", "/login", "auth"), want: "warning Ingress/$FROM/portal: After the move, Ingress $TO/auth" + lacksConsent},
		{paste: true},
	}},
	{"consent", "the holder leaves a path behind", []step{
		{apply: onHost("$FROM/auth", "/", "auth") + onHost("$FROM/blog", "/blog", "blog"), want: "warning Ingress/$FROM/auth: After the move, Ingress $FROM/blog" + lacksConsent},
		{paste: true},
	}},
	{"consent", "there was none before", []step{
		{apply: onHost("$FROM/auth", "/login", "auth") + onHost("$OTHER/portal", "/", "portal")},
	}},
}
