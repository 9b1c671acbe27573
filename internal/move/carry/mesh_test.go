package carry_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	security   = "security.istio.io/v1"
	networking = "networking.istio.io/v1"
)

func TestARuleForAnOldIdentityGetsOneForTheNewAlone(t *testing.T) {
	const newWeb = "{source: {principals: ['*/ns/new/sa/web']}}"
	for name, test := range map[string]struct{ rule, added string }{
		"a principal keeps its trust domain and its operations": {
			"{from: [{source: {principals: [corp/ns/old/sa/web, corp/ns/old/sa/db]}}], to: [{operation: {methods: [GET]}}]}",
			"[{from: [{source: {principals: [corp/ns/new/sa/web]}}], to: [{operation: {methods: [GET]}}]}]",
		},
		"a namespace becomes its moving accounts": {
			"{from: [{source: {namespaces: [old], notServiceAccounts: [old/api]}}, {source: {namespaces: [lab]}}]}", "[{from: [" + newWeb + "]}]",
		},
		"a token is still asked for": {
			"{from: [{source: {serviceAccounts: [web], requestPrincipals: ['*']}}]}", "[{from: [{source: {principals: ['*/ns/new/sa/web'], requestPrincipals: ['*']}}]}]",
		},
		"other conditions stay": {
			"{when: [{key: source.principal, values: ['*/ns/old/sa/web']}, {key: 'request.headers[x]', values: [z]}]}",
			"[{from: [" + newWeb + "], when: [{key: 'request.headers[x]', values: [z]}]}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "mesh", deployment("old/db", "db"), object(security, "AuthorizationPolicy", "old/db", "spec: {selector: {matchLabels: {app: db}}, rules: ["+test.rule+"]}")).deploy()
			w.requireField(security, "AuthorizationPolicy/old/db-with-new", "spec", "{selector: {matchLabels: {app: db}}, rules: "+test.added+"}")
			w.cleanUp()
			assert.Equal(t, []string{"AuthorizationPolicy/old/db-with-new"}, w.carried(), "db stays, and needs it")
		})
	}
	both := object(security, "AuthorizationPolicy", "old/db", "spec: {selector: {matchLabels: {app: db}}, rules: [{from: [{source: {principals: ['*/sa/web']}}]}]}")
	assert.Empty(t, newWorld(t, "mesh", both).deploy().carried())
}

func TestANamespacesPolicyGuardsOnlyTheMovingPodsInTheNewOne(t *testing.T) {
	w := newWorld(t, "mesh", object(security, "AuthorizationPolicy", "old/staff", "spec: {rules: [{from: [{source: {serviceAccounts: [db]}}]}]}"),
		object(security, "PeerAuthentication", "old/default", "spec: {mtls: {mode: STRICT}}"),
		object(security, "PeerAuthentication", "old/web", "spec: {selector: {matchLabels: {app: web}}, portLevelMtls: {'9090': {mode: DISABLE}}}"),
		object(networking, "Sidecar", "old/web", "spec: {workloadSelector: {labels: {app: web}}, egress: [{hosts: ['./*', 'istio-system/*']}]}")).deploy()
	assert.Equal(t, []string{
		"AuthorizationPolicy/new/staff-deployment-api", "AuthorizationPolicy/new/staff-deployment-web", "PeerAuthentication/new/web", "PeerAuthentication/new/default", "Sidecar/new/web",
	}, w.carried())
	w.requireField(security, "AuthorizationPolicy/new/staff-deployment-api", "spec", "{selector: {matchLabels: {app: api}}, rules: [{from: [{source: {serviceAccounts: [old/db]}}]}]}")
	w.requireField(security, "PeerAuthentication/new/web", "spec", "{selector: {matchLabels: {app: web}}, mtls: {mode: STRICT}, portLevelMtls: {'9090': {mode: DISABLE}}}")
	w.requireField(security, "PeerAuthentication/new/default", "spec", "{selector: {matchLabels: {app: api}}, mtls: {mode: STRICT}}")
	w.requireField(networking, "Sidecar/new/web", "spec",
		"{workloadSelector: {labels: {app: web}}, egress: [{hosts: ['old/*', new/api.new.svc.cluster.local, new/web.new.svc.cluster.local, 'istio-system/*']}]}")
	w.rollBack()
	assert.Empty(t, w.carried())
}

func TestRoutingIsWrittenForTheNewHosts(t *testing.T) {
	w := newWorld(t, "mesh",
		object(networking, "VirtualService", "old/web", "spec: {hosts: [web, db], exportTo: [.], http: [{route: [{destination: {host: api, subset: a}}], mirror: {host: db}}]}"),
		object(networking, "VirtualService", "old/outside", "spec: {hosts: [web], gateways: [edge]}"),
		object(networking, "DestinationRule", "old/api", "spec: {host: api.old.svc.cluster.local, subsets: [{name: a, labels: {host: a}}], "+
			"trafficPolicy: {tls: {subjectAltNames: ['spiffe://corp/ns/old/sa/api']}}}"),
		object(networking, "DestinationRule", "old/db", "spec: {host: db}")).deploy()
	assert.Equal(t, []string{"DestinationRule/new/api", "VirtualService/new/web"}, w.carried())
	w.requireField(networking, "VirtualService/new/web", "spec", "{hosts: [web.new.svc.cluster.local], exportTo: [., old], "+
		"http: [{route: [{destination: {host: api.new.svc.cluster.local, subset: a}}], mirror: {host: db.old.svc.cluster.local}}]}")
	w.requireField(networking, "DestinationRule/new/api", "spec", "{host: api.new.svc.cluster.local, subsets: [{name: a, labels: {host: a}}], "+
		"trafficPolicy: {tls: {subjectAltNames: ['spiffe://corp/ns/old/sa/api', 'spiffe://corp/ns/new/sa/api']}}}")
}
