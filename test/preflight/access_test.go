package preflight_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/stage"
	"example.com/handover/test/cluster"
)

// user may do what rules say in each of the namespaces, and nothing else.
func (w *world) user(name, rules string, namespaces ...string) *cluster.Access {
	w.Helper()
	name += "-" + w.from
	access := w.cluster.As(w, name)
	for _, namespace := range namespaces {
		w.apply(object("rbac.authorization.k8s.io/v1", "Role", namespace+"/"+name, "rules: ["+rules+", {apiGroups: [example.com], resources: ["+name+"], verbs: [get]}]") +
			object("rbac.authorization.k8s.io/v1", "RoleBinding", namespace+"/"+name,
				"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "+name+"}, subjects: [{kind: User, name: "+name+"}]"))
		w.awaitAccess(access, authorizationv1.ResourceAttributes{Verb: "get", Group: "example.com", Resource: name, Namespace: namespace})
	}
	return access
}

// awaitAccess waits out the authorizer's cache.
func (w *world) awaitAccess(user *cluster.Access, wanted authorizationv1.ResourceAttributes) {
	cluster.Eventually(w, "the binding takes effect", func(ctx context.Context) error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &wanted}}
		if err := user.Client.Create(ctx, review); err != nil || !review.Status.Allowed {
			return errors.Join(err, errors.New("not allowed yet"))
		}
		return nil
	})
}

func anything(verbs string) string {
	return "{apiGroups: ['*'], resources: ['*'], verbs: [" + verbs + "]}"
}

func TestPermissionsForTheMoveAndItsRollback(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(secret("$FROM/keys", "") + deployment("", "", usesSecret) + ingress("$FROM/auth", ""))
	permissions := func(user *cluster.Access) []preflight.Finding {
		return only("permissions", w.plan(user).Findings)
	}
	admin := w.user("admin", anything("'*'"), w.from, w.to)
	w.requireFindings("blocker move: The move needs what you may not do: …get, list, create, update moves.policy.example.com.", permissions(admin))
	w.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $FROM},
  rules: [{apiGroups: [policy.example.com, apiextensions.k8s.io], resources: [moves, customresourcedefinitions], verbs: ['*']}]}`)
	w.paste("kubectl create clusterrolebinding $FROM --clusterrole $FROM --user admin-$FROM --user keeper-$FROM")
	w.awaitAccess(admin, authorizationv1.ResourceAttributes{Verb: "get", Group: "policy.example.com", Resource: "moves"})
	w.requireFindings("", permissions(admin))
	w.requireFindings("blocker move: The move needs what you may not do: delete ingresses.networking.k8s.io in $FROM.\n"+
		"blocker rollback: The rollback needs what you may not do: delete deployments.apps in $TO; delete ingresses.networking.k8s.io in $TO; "+
		"delete secrets in $TO; delete services in $TO.",
		permissions(w.user("keeper", anything("get, list, create, update, patch"), w.from, w.to)))
}

func TestAReaderOfTwoNamespacesIsToldWhatWasNotSeen(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(networkPolicy("$FROM/db", dbPods+"ingress: [{from: [{podSelector: {}}]}]") + networkPolicy("$OTHER/db", dbPods+"ingress: [{from: ["+fromOld+"]}]"))
	findings := preflight.Run(w.input(w.user("reader", anything("get, list"), w.from, w.to)))

	w.requireFindings("blocker NetworkPolicy/$FROM/db: …\n"+
		"unseen network-policy: Could not list networkpolicies.networking.k8s.io outside $FROM and $TO (forbidden).", only("network-policy", findings))
	w.requireFindings("unseen pod-admission: Could not create a Pod in $TO as a dry run (forbidden).", only("pod-admission", findings))
	w.requireFindings("unseen rbac-binding: Could not list clusterrolebindings.rbac.authorization.k8s.io (forbidden), list rolebindings…", only("rbac-binding", findings))
	// These need nothing outside the two namespaces.
	for _, id := range []string{"workload", "sibling", "keda", "istio-inbound", "namespace-labels"} {
		w.requireFindings("", only(id, findings), id)
	}
	assert.True(t, only("pod-admission", findings)[0].Blocks)
	assert.False(t, only("consumers", findings)[0].Blocks)
}

func TestAReaderWithoutSecretsPassesNoCheckOfThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(secret("$FROM/keys", "") + deployment("", "", usesSecret))
	viewer := w.user("viewer", "{apiGroups: ['', apps, networking.k8s.io], resources: [services, deployments, ingresses, configmaps, serviceaccounts], verbs: [get, list]}", w.from, w.to)
	findings := preflight.Run(w.input(viewer))
	for _, id := range []string{"managed-secret", "certificate-names", "sibling"} {
		w.requireFindings("unseen "+id+": Could not get Secret $FROM/keys (forbidden).", only(id, findings))
	}
	w.requireFindings("unseen image: Could not list pods in $FROM (forbidden).", only("image", findings))
	w.requireFindings("", only("cloud-identity", findings))
}

func TestAFailedReadIsNotAPass(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	input := w.input(proxy.Access)
	input.Needs.Move = []stage.Right{{Verb: "create", Resource: "services", Namespace: w.to}}
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Resource == "scaledobjects" || r.Resource == "selfsubjectaccessreviews" || r.DryRun {
			return cluster.Fail(http.StatusInternalServerError)
		}
		return cluster.Forward
	})
	keys := blockingKeys(preflight.Run(input))
	assert.ElementsMatch(t, []string{"unseen:keda", "unseen:permissions", "unseen:pod-admission", "unseen:quota", "unseen:injection"}, keys)
}

func TestNothingIsListedTwiceThroughOneView(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	input := w.input(proxy.Access)
	var listed sync.Map
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Verb == "list" && !strings.HasPrefix(r.HTTP.URL.Query().Get("fieldSelector"), "metadata.name=") {
			listed.Store(strings.Replace(r.HTTP.URL.Path, "/namespaces/"+w.from, "", 1), true)
			_, again := listed.LoadOrStore(r.HTTP.URL.String(), true)
			assert.False(t, again, r.HTTP.URL)
			assert.Equal(t, "500", r.HTTP.URL.Query().Get("limit"), r.HTTP.URL)
			assert.NotContains(t, []string{"events", "replicasets", "endpoints"}, r.Resource)
			if r.Resource == "secrets" {
				assert.Contains(t, r.HTTP.Header.Get("Accept"), "as=PartialObjectMetadataList")
			}
		}
		return cluster.Forward
	})
	preflight.Run(input)
	preflight.Run(input)
	for _, path := range []string{"/apis/apps/v1/deployments", "/api/v1/secrets", "/apis/example.com/v1/widgets"} {
		_, seen := listed.Load(path)
		assert.True(t, seen, path)
	}
}

// Every kind that a check reads is installed here, so one that the roles leave out shows. No role can name an unknown kind.
func TestTheChartsRolesLetEveryCheckLook(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.installRoles()
	w.apply(service("$FROM/auth"+inRelease, authSpec) + secret("$FROM/keys", "") + deployment("", "", usesSecret) + ingress("$FROM/auth", ""))
	w.requireFindings("unseen reference: Could not list outsideissuers.issuers.example.com, widgets.example.com in $FROM (forbidden).",
		preflight.Run(w.input(w.mover("handover-planner", "handover-mover"))))
}

func (w *world) installRoles() {
	roles, err := c.RenderChart(w.Context(), "", "--show-only", "templates/role-mover.yaml")
	require.NoError(w, err)
	for _, role := range roles {
		require.NoError(w, client.IgnoreAlreadyExists(c.Client.Create(w.Context(), role)))
	}
}

// mover is a user with the two ClusterRoles, bound as the manual says.
func (w *world) mover(planner, mover string) *cluster.Access {
	const subject = "{kind: User, name: $APP}"
	w.apply(binding("RoleBinding", "$FROM/mover", mover, subject) + binding("RoleBinding", "$TO/mover", mover, subject) + binding("ClusterRoleBinding", "/$APP", planner, subject))
	user := c.As(w, w.names.Replace("$APP"))
	w.awaitAccess(user, authorizationv1.ResourceAttributes{Verb: "list", Resource: "pods"})
	for _, namespace := range []string{w.from, w.to} {
		w.awaitAccess(user, authorizationv1.ResourceAttributes{Verb: "patch", Resource: "services", Namespace: namespace})
	}
	return user
}
