package preflight_test

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var ownAccount = object("v1", "ServiceAccount", "$FROM/auth", "") + deployment("", "serviceAccountName: auth", "")

func binding(kind, where, role, subject string) string {
	return object("rbac.authorization.k8s.io/v1", kind, where, "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "+role+"}, subjects: ["+subject+"]")
}

func role(where, resource string) string {
	return object("rbac.authorization.k8s.io/v1", "Role", where, "rules: [{apiGroups: [''], resources: ["+resource+"], verbs: [get]}]")
}

// reader lets the account auth get one resource in its namespace, by a Role of a Helm release.
func reader(namespace, resource string) string {
	return role(namespace+"/read annotations: {meta.helm.sh/release-name: login, meta.helm.sh/release-namespace: "+namespace+"}", resource) +
		object("rbac.authorization.k8s.io/v1", "RoleBinding", namespace+"/read",
			"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read}, subjects: [{kind: ServiceAccount, name: auth}]")
}

// requireRights asks the API server: the new account may get the resource in the target, and has gained nothing else.
func (w *world) requireRights(resource string) {
	account := c.As(w, "system:serviceaccount:"+w.to+":auth")
	w.awaitAccess(account, authorizationv1.ResourceAttributes{Verb: "get", Resource: resource, Namespace: w.to})
	for _, denied := range []authorizationv1.ResourceAttributes{{Verb: "get", Resource: resource, Namespace: w.from}, {Verb: "get", Resource: "secrets", Namespace: w.to}} {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &denied}}
		require.NoError(w, account.Client.Create(w.Context(), review))
		assert.False(w, review.Status.Allowed, denied)
	}
}

const lostRead = "blocker RoleBinding/$FROM/read: RoleBinding $FROM/read gives Role read to ServiceAccount $FROM/auth."

var identityScenarios = []scenario{
	{"rbac-binding", "its own account", []step{
		{apply: ownAccount + binding("RoleBinding", "$OTHER/read", "view", "{kind: ServiceAccount, name: auth}")},
		{
			apply: binding("RoleBinding", "$FROM/edit", "edit", "{kind: ServiceAccount, name: auth}") +
				binding("ClusterRoleBinding", "/$APP", "system:auth-delegator", "{kind: User, name: 'system:serviceaccount:$FROM:auth'}"),
			want: "blocker ClusterRoleBinding/$APP: ClusterRoleBinding $APP gives ClusterRole system:auth-delegator to ServiceAccount $FROM/auth.\n" +
				"blocker RoleBinding/$FROM/edit: RoleBinding $FROM/edit gives ClusterRole edit to ServiceAccount $FROM/auth.",
		},
		{paste: true},
	}},
	{"rbac-binding", "rights follow the pods", []step{
		{apply: ownAccount + reader("$FROM", "configmaps"), want: lostRead},
		{do: shell("kubectl create rolebinding here --namespace $FROM --role read --serviceaccount $TO:auth"), want: lostRead},
		{do: shell("kubectl delete rolebinding here --namespace $FROM"), paste: true},
		{do: func(w *world) {
			w.requireRights("configmaps")
			copied := &rbacv1.Role{}
			require.NoError(w, c.Client.Get(w.Context(), client.ObjectKey{Namespace: w.to, Name: "read"}, copied))
			assert.Equal(w, w.to, copied.Annotations["meta.helm.sh/release-namespace"])
		}, toNew: true, want: lostRead},
		{paste: true, toNew: true},
	}},
	{"rbac-binding", "a Role that does not exist", []step{
		{apply: ownAccount + reader("$FROM", "configmaps"), want: lostRead},
		{do: shell("kubectl delete role read --namespace $FROM")},
	}},
	{"rbac-binding", "another Role of that name in the target", []step{
		{apply: ownAccount + reader("$FROM", "configmaps") + reader("$TO", "pods"), want: lostRead},
		{paste: true},
		{do: func(w *world) { w.requireRights("configmaps") }},
	}},
	{"rbac-binding", "the default account", []step{{
		apply: binding("RoleBinding", "$OTHER/read", "view", "{kind: Group, name: 'system:serviceaccounts:$FROM'}"),
		want:  "warning RoleBinding/$OTHER/read: RoleBinding $OTHER/read gives ClusterRole view to ServiceAccount $FROM/default.",
	}}},
	{"cloud-identity", "an IAM role", []step{
		{apply: ownAccount + object("v1", "ServiceAccount", "$FROM/other annotations: {eks.amazonaws.com/role-arn: 'role/other'}", "")},
		{
			apply: object("v1", "ServiceAccount", "$FROM/auth annotations: {eks.amazonaws.com/role-arn: 'role/auth'}", ""),
			want:  "blocker ServiceAccount/$FROM/auth: ServiceAccount $FROM/auth signs in as role/auth (eks.amazonaws.com/role-arn).",
		},
	}},
}
