package preflight_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/preflight"
	"example.com/handover/test/cluster"
	"example.com/handover/test/netpolicy"
)

var neighbourScenarios = []scenario{
	{"neighbours", "a Service that stays", []step{
		{apply: service("$FROM/db", "ports: [{port: 1}]"), want: "warning: These Services stay in $FROM, and their bare names do not resolve from $TO: db."},
		{apply: service("$TO/db", "type: ExternalName, externalName: db.$FROM.svc.cluster.local")},
	}},
}

// must runs a verb that has to succeed.
func (w *world) must(result cluster.Result) cluster.Result {
	w.Helper()
	require.NoError(w, result.Err, result.Stdout)
	return result
}

func (w *world) rollBack() {
	w.Helper()
	w.must(w.handover(c.Access, "rollback", "--yes", "--settle", "0s", "--drain", "0s"))
}

// blockers returns the keys of what blocks the plan.
func (w *world) blockers(args ...string) []string {
	return blockingKeys(w.plan(c.Access, args...).Findings)
}

// listed returns the names of a namespace's objects of some kinds.
func (w *world) listed(kinds, namespace string) string {
	return w.must(c.Kubectl(w.Context(), "", "get", kinds, "--namespace", namespace, "--output", "jsonpath={.items[*].metadata.name}")).Stdout
}

// requireAccess asks the API server who may get what, on either side, until it has caught up.
func (w *world) requireAccess(want ...string) {
	w.Helper()
	namespaces := map[string]string{"old": w.from, "new": w.to}
	users := map[string]string{"alice": "alice"}
	for side, namespace := range namespaces {
		users[side+"/auth"], users[side+"/default"] = "system:serviceaccount:"+namespace+":auth", "system:serviceaccount:"+namespace+":default"
	}
	cluster.Eventually(w, "the rights are as wanted", func(ctx context.Context) error {
		var allowed []string
		for who, user := range users {
			for side, namespace := range namespaces {
				for _, resource := range []string{"configmaps", "secrets"} {
					review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
						User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "get", Resource: resource, Namespace: namespace},
					}}
					if require.NoError(w, c.Client.Create(ctx, review)); review.Status.Allowed {
						allowed = append(allowed, fmt.Sprintf("%s: %s in %s", who, resource, side))
					}
				}
			}
		}
		if slices.Sort(allowed); !slices.Equal(allowed, slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("they are %q", allowed)
		}
		return nil
	})
}

var runsAsAuth = object("v1", "ServiceAccount", "$FROM/auth", "") + deployment("replicas: 1", "serviceAccountName: auth", "")

func TestCarriedRightsFollowThePodsAndNobodyElse(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(runsAsAuth + role("$FROM/read", "configmaps") + role("$TO/read", "secrets") + object("rbac.authorization.k8s.io/v1", "RoleBinding", "$FROM/read",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read}, subjects: [{kind: ServiceAccount, name: auth}, {kind: User, name: alice}]"))
	before := []string{"alice: configmaps in old", "old/auth: configmaps in old"}
	w.requireAccess(before...)
	assert.Equal(t, []string{"rbac-binding:RoleBinding/" + w.from + "/read"}, w.blockers("--carry", "neighbours"))
	assert.Regexp(t, "CARRY RoleBinding "+w.to+"/read gives Role read-[0-9a-f]+ to ServiceAccount auth in "+w.to,
		w.must(w.handover(c.Access, "plan", "--to", w.to, "--carry", "rbac")).Stdout)
	assert.Contains(t, w.must(w.handover(c.Access, "plan", "--to", w.to, "--carry", "rbac", "--verbose")).Stdout, "    - configmaps\n")
	w.requireAccess(before...)

	w.must(w.move("--carry", "rbac", "--until", "deploy"))
	w.requireAccess(append(before, "new/auth: configmaps in new")...)
	w.must(w.move())
	w.rollBack()
	w.requireAccess(before...)
	assert.Equal(t, "read", w.listed("roles,rolebindings", w.to))
}

func TestNobodyCarriesARightThatTheyLack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(runsAsAuth + binding("RoleBinding", "$FROM/admin", "cluster-admin", "{kind: ServiceAccount, name: auth}"))
	mover := w.user("mover", anything("get, list, create, update, patch, delete"), w.from, w.to)
	refused := w.handover(mover, "move", "--to", w.to, "--carry", "rbac", "--accept", "unseen", "--yes")
	assert.Equal(t, 1, refused.ExitCode)
	assert.Regexp(t, "RoleBinding "+w.from+"/admin cannot be carried: .* is attempting to grant RBAC permissions not currently held", refused.Stdout+refused.Stderr)
	assert.Empty(t, w.listed("deployments", w.to))
}

// connections lists who may talk under the stored policies, with the moving pods in a namespace.
func (w *world) connections(authIn string) (allowed []string) {
	policies, network := &networkingv1.NetworkPolicyList{}, netpolicy.Network{Namespaces: map[string]map[string]string{}}
	require.NoError(w, c.Client.List(w.Context(), policies))
	network.Policies = policies.Items
	names, all := []string{"auth"}, []netpolicy.Pod{{Namespace: authIn, Labels: map[string]string{"app": w.names.Replace("$APP")}}}
	for _, where := range []string{"$FROM", "$TO", "$OTHER"} {
		namespace := &corev1.Namespace{}
		require.NoError(w, c.Client.Get(w.Context(), client.ObjectKey{Name: w.names.Replace(where)}, namespace))
		network.Namespaces[namespace.Name] = namespace.Labels
		names, all = append(names, where), append(all, netpolicy.Pod{Namespace: namespace.Name, Labels: map[string]string{"app": "db"}})
	}
	for i := range all {
		for k := range all {
			for _, port := range []int{80, 5432} {
				if i+k > 0 && i*k == 0 && network.Allows(all[i], all[k], port) {
					allowed = append(allowed, fmt.Sprintf("%s > %s:%d", names[i], names[k], port))
				}
			}
		}
	}
	return allowed
}

func TestCarriedNetworkPoliciesLetTheSamePodsTalk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(deployment("replicas: 1", "", "") + pod("$FROM/db labels: {app: db}", "", "") +
		networkPolicy("$FROM/deny", allPods+"policyTypes: [Ingress]") +
		networkPolicy("$FROM/auth", authPods+"ingress: [{from: [{podSelector: {}}], ports: [{port: 80}]}], egress: [{ports: [{port: 5432}]}]") +
		networkPolicy("$FROM/db", dbPods+"ingress: [{from: [{podSelector: {matchLabels: {app: $APP}}}]}]") +
		networkPolicy("$OTHER/db", dbPods+"ingress: [{from: ["+fromOld+"]}]"))
	before := []string{"auth > $FROM:5432", "auth > $TO:5432", "auth > $OTHER:5432", "$FROM > auth:80"}
	require.Equal(t, before, w.connections(w.from))
	require.NotEqual(t, before, w.connections(w.to))
	assert.Len(t, w.blockers(), 4)

	// The third namespace is its owner's to change.
	left := preflight.Blocking(w.plan(c.Access, "--carry", "network-policy").Findings)
	w.requireFindings("blocker NetworkPolicy/$OTHER/db: …", left)
	w.pasteAll(left)
	w.must(w.move("--carry", "network-policy", "--until", "deploy"))
	assert.Equal(t, before, w.connections(w.from))
	assert.Equal(t, before, w.connections(w.to))

	w.must(w.move("--carry", "network-policy"))
	w.must(w.handover(c.Access, "cleanup", "--yes"))
	assert.Equal(t, before, w.connections(w.to))
	assert.Equal(t, w.names.Replace("auth db db-with-$TO deny"), w.listed("networkpolicies", w.from))

	w.paste("kubectl delete pod db --namespace $FROM")
	w.must(w.handover(c.Access, "cleanup", "--yes"))
	assert.Equal(t, "auth db deny", w.listed("networkpolicies", w.from))
	assert.Equal(t, "auth deny", w.listed("networkpolicies", w.to))
}

func TestANeighboursAliasIsReplacedWhenItsServiceArrives(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(deployment("replicas: 1", "", "args: ['http://shop']") + service("$FROM/shop", "selector: {app: caller}, ports: [{port: 80}]") + caller("Deployment", "$FROM/shop", ""))
	assert.Equal(t, []string{"sibling:Service/" + w.from + "/shop"}, w.blockers())
	w.must(w.move("--carry", "neighbours"))
	alias, arrived := &corev1.Service{}, &corev1.Service{}
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKey{Namespace: w.to, Name: "shop"}, alias))
	assert.Equal(t, "shop."+w.from+".svc.cluster.local", alias.Spec.ExternalName)

	w.paste("handover move shop --from $FROM --to $TO --yes --soak 0s --settle 0s --drain 0s --until deploy")
	w.rollBack()
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(alias), arrived))
	assert.Equal(t, alias.UID, arrived.UID, "the name never stops resolving")
	assert.Equal(t, map[string]string{"app": "caller"}, arrived.Spec.Selector)
}

func TestCarriedMeshObjectsAndMonitorsPassTheirOwnSchemas(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const fromAuth = "rules: [{from: [{source: {principals: [cluster.local/ns/$FROM/sa/auth]}}], to: [{operation: {methods: [GET]}}]}]"
	w.apply(runsAsAuth + authorize("$FROM/inside", "rules: [{from: [{source: {namespaces: [$FROM]}}]}]") +
		authorize("$FROM/service", "targetRefs: [{group: '', kind: Service, name: auth}], "+fromShop) +
		authorize("$FROM/vault", "action: DENY, selector: {matchLabels: {app: vault}}, "+fromAuth) + authorize("$OTHER/db", fromAuth) +
		security("PeerAuthentication", "$FROM/default", strict) + security("RequestAuthentication", "$FROM/jwt", "jwtRules: [{issuer: login}]") +
		networking("Sidecar", "$FROM/auth", "workloadSelector: {labels: {app: $APP}}, egress: [{hosts: ['./*']}]") +
		networking("DestinationRule", "$FROM/auth", "host: auth") + networking("VirtualService", "$FROM/auth", "hosts: [auth], http: [{route: [{destination: {host: auth}}]}]") +
		networking("ServiceEntry", "$FROM/bank", "hosts: [bank.example.com], exportTo: [.]") + serviceExport("$FROM/auth") +
		monitor("ServiceMonitor", "$FROM/auth", "$APP", "endpoints: [{port: http}]") + monitor("PodMonitor", "$OTHER/auth", "$APP", "namespaceSelector: {matchNames: [$FROM]}"))
	const kinds = "authorizationpolicies,peerauthentications,requestauthentications,sidecars,destinationrules,virtualservices,serviceentries,serviceexports,servicemonitors"
	original := w.listed(kinds, w.from)
	// This cluster has no bridge, and an alias cannot be exported.
	asked := []string{"--carry", "all", "--accept", "service-export"}
	left := slices.DeleteFunc(w.plan(c.Access, asked...).Findings, func(f preflight.Finding) bool { return f.Accepted || f.ID == "consumers" })
	w.requireFindings("blocker AuthorizationPolicy/$OTHER/db: …\nwarning PodMonitor/$OTHER/auth: …", left)
	w.pasteAll(left)

	var planned struct {
		Carried  []struct{ Object json.RawMessage }
		Findings []preflight.Finding
	}
	require.NoError(t, json.Unmarshal([]byte(w.must(w.handover(c.Access, "plan", append(asked, "--to", w.to, "-o", "json")...)).Stdout), &planned))
	require.Len(t, planned.Carried, 12)
	assert.Empty(t, only("monitors", planned.Findings))
	var manifests []byte
	for _, carried := range planned.Carried {
		manifests = append(manifests, carried.Object...)
	}
	w.must(c.Kubectl(t.Context(), string(manifests), "create", "--dry-run=server", "--validate=strict", "--filename", "-"))
	w.must(w.move(append(asked, "--until", "deploy")...))
	assert.Equal(t, "inside service default jwt auth auth auth bank auth auth", w.listed(kinds, w.to))
	assert.Empty(t, w.blockers(), "the stored objects clear the findings by themselves")
	w.rollBack()
	assert.Empty(t, w.listed(kinds, w.to))
	assert.Equal(t, original, w.listed(kinds, w.from))
}

func TestAnExportCarriesInItsFirstCommit(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t), t.TempDir()
	w.apply(runsAsAuth + reader("$FROM", "configmaps"))
	file := filepath.Join(t.TempDir(), "move.yaml")
	require.NoError(t, os.WriteFile(file, []byte(w.names.Replace("{version: 1, service: auth, from: $FROM, to: $TO, carry: [rbac]}")), 0o600))
	w.must(c.Handover(t.Context(), "", "plan", "-f", file, "--export", dir))

	w.must(c.Kubectl(t.Context(), "", "apply", "--kustomize", filepath.Join(dir, "01-carry")))
	w.must(w.handover(c.Access, "status", "--wait", "carry"))
	w.requireAccess("old/auth: configmaps in old", "new/auth: configmaps in new")
	w.must(c.Kubectl(t.Context(), "", "delete", "--kustomize", filepath.Join(dir, "01-carry", "rollback", "delete")))
	w.requireAccess("old/auth: configmaps in old")
}
