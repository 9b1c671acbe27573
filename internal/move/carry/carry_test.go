package carry_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

const rbac = "rbac.authorization.k8s.io/v1"

func role(where, resource string) string {
	return object(rbac, "Role", where, "rules: [{apiGroups: [''], resources: ["+resource+"], verbs: [get]}]")
}

func binding(kind, where, role, subjects string) string {
	return object(rbac, kind, where, "roleRef: {apiGroup: rbac.authorization.k8s.io, "+role+"}, subjects: ["+subjects+"]")
}

var readers = []string{role("old/read", "configmaps"), binding("RoleBinding", "old/read", "kind: Role, name: read", "{kind: ServiceAccount, name: web}, {kind: User, name: alice}")}

func TestAnUnknownWordIsRefused(t *testing.T) {
	require.NoError(t, carry.Validate([]string{"rbac", "all"}))
	assert.EqualError(t, carry.Validate([]string{"secrets"}), `--carry cannot take "secrets": use rbac, network-policy, monitors, mesh, neighbours or all`)
}

func TestOnlyWhatThisRunAsksForIsCarried(t *testing.T) {
	w := newWorld(t, "neighbours", readers...)
	w.claimCarried("rbac", view.KeyFor[*rbacv1.Role]("new", "read"))
	assert.Empty(t, w.deploy().carried())
}

func TestOnlyTheMovingAccountsAreBound(t *testing.T) {
	w := newWorld(t, "rbac", append(readers, deployment("old/db", "db"),
		binding("RoleBinding", "old/all", "kind: ClusterRole, name: view", "{kind: Group, name: 'system:serviceaccounts:old'}"),
		binding("RoleBinding", "old/db", "kind: ClusterRole, name: edit", "{kind: ServiceAccount, name: db}"),
		binding("RoleBinding", "old/dangling", "kind: Role, name: admin", "{kind: ServiceAccount, name: web}"), role("new/admin", "secrets"),
	)...).deploy()
	assert.Equal(t, []string{"RoleBinding/new/all", "Role/new/read", "RoleBinding/new/read"}, w.carried())
	w.requireField(rbac, "RoleBinding/new/read", "subjects", "[{kind: ServiceAccount, namespace: new, name: web}]")
	w.requireField(rbac, "RoleBinding/new/all", "subjects", "[{kind: ServiceAccount, namespace: new, name: api}, {kind: ServiceAccount, namespace: new, name: web}]")
}

func TestTheDefaultAccountIsNeverBound(t *testing.T) {
	w := newWorld(t, "rbac", binding("RoleBinding", "old/edit", "kind: ClusterRole, name: edit", "{kind: ServiceAccount, name: default}"),
		object("apps/v1", "Deployment", "old/web", "spec: {template: {metadata: {labels: {app: web}}}}"))
	assert.Empty(t, w.deploy().carried())
}

func TestAnotherTeamsRoleOfTheSameNameIsNeitherUsedNorChanged(t *testing.T) {
	w := newWorld(t, "rbac", append(readers, role("new/read", "secrets"))...).deploy()
	renamed := w.Journal.Carried[0].Name
	assert.Regexp(t, "^read-[0-9a-f]{6}$", renamed)
	w.requireField(rbac, "RoleBinding/new/read", "roleRef", "{apiGroup: rbac.authorization.k8s.io, kind: Role, name: "+renamed+"}")

	w.rollBack()
	assert.Empty(t, w.carried())
	w.requireField(rbac, "Role/new/read", "rules", "[{apiGroups: [''], resources: [secrets], verbs: [get]}]")
}

func TestATranslationFollowsItsSourceUntilSomeoneChangesIt(t *testing.T) {
	w := newWorld(t, "rbac", readers...).deploy()
	w.put(role("old/read", "pods"))
	assert.Equal(t, "update Role new/read, since Role old/read has changed", w.pending())
	w.deploy().requireField(rbac, "Role/new/read", "rules", "[{apiGroups: [''], resources: [pods], verbs: [get]}]")

	w.put(binding("RoleBinding", "old/read", "kind: ClusterRole, name: view", "{kind: ServiceAccount, name: web}"))
	assert.Equal(t, []string{"RoleBinding/new/read"}, w.deploy().carried(), "what has been revoked is revoked on both sides")

	w.do(stage.Work{Edits: []stage.Edit{stage.Change("new", "read", func(b *rbacv1.RoleBinding) {
		b.Subjects = append(b.Subjects, rbacv1.Subject{Kind: "User", Name: "bob"})
	})}})
	w.put(binding("RoleBinding", "old/read", "kind: ClusterRole, name: edit", "{kind: ServiceAccount, name: web}"))
	assert.Contains(t, w.pending(), "RoleBinding new/read has been changed since it was copied from namespace old")
	w.rollBack()
	assert.Contains(t, w.notes, "RoleBinding new/read stays: it has been changed since the move created it.")
}

func TestARollbackKeepsWhatOthersHaveComeToUse(t *testing.T) {
	w := newWorld(t, "rbac,neighbours", append(readers, object("v1", "Service", "old/db", ""), object("v1", "Service", "old/cache", ""))...).deploy()
	w.put(binding("RoleBinding", "new/theirs", "kind: Role, name: read", "{kind: User, name: bob}"),
		object("apps/v1", "Deployment", "new/theirs", "spec: {template: {spec: {containers: [{name: main, args: ['postgres://db:5432']}]}}}"))
	w.rollBack()
	assert.Equal(t, []string{"Role/new/read", "Service/new/db"}, w.carried())
	assert.Subset(t, w.notes, []string{"Role new/read stays, for RoleBinding new/theirs.", "Service new/db stays, for Deployment/theirs."})
}

func TestAForgedJournalDeletesNothing(t *testing.T) {
	w := newWorld(t, "rbac", role("new/theirs", "secrets")).deploy()
	w.claimCarried("rbac", view.KeyFor[*rbacv1.Role]("new", "theirs"))
	w.claimCarried("neighbours", stage.ServiceKey("new", "web"))
	w.deploy().cleanUp()
	w.do(carry.TakeBack(w.State))
	assert.Equal(t, []string{"Role/new/theirs", "Service/new/web"}, w.carried())
}

func TestAReleasesClusterBindingIsBridgedUntilTheReleaseNamesTheNewAccount(t *testing.T) {
	ofRelease := func(name, release, namespace string) string {
		return binding("ClusterRoleBinding", "/"+name+" annotations: {meta.helm.sh/release-name: "+release+", meta.helm.sh/release-namespace: "+namespace+"}",
			"kind: ClusterRole, name: "+name, "{kind: ServiceAccount, name: web, namespace: "+namespace+"}")
	}
	w := newWorld(t, "rbac", ofRelease("nodes", "shop", "old"), ofRelease("volumes", "storage", "old"))
	w.Journal.Releases = []journal.Release{{Name: "shop", Whole: true, Objects: []journal.Shared{{Kind: "ClusterRoleBinding", Name: "nodes"}}}}
	w.deploy().cleanUp()
	assert.Equal(t, []string{"ClusterRoleBinding//nodes-with-new"}, w.carried())
	w.put(ofRelease("nodes", "shop", "new"))
	w.cleanUp()
	assert.Empty(t, w.carried())
}

func TestEachNeighbourGetsAnAliasForAsLongAsItStays(t *testing.T) {
	w := newWorld(t, "neighbours", object("v1", "Service", "old/db", ""), object("v1", "Service", "old/cache", ""), object("v1", "Service", "old/mail", ""),
		object("v1", "Service", "new/mail", "spec: {selector: {app: theirs}}")).deploy()
	assert.Equal(t, []string{"Service/new/cache", "Service/new/db"}, w.carried())
	w.requireField("v1", "Service/new/db", "spec", "{type: ExternalName, externalName: db.old.svc.cluster.local}")
	w.View.Delete(stage.ServiceKey("old", "cache"))
	w.cleanUp()
	assert.Equal(t, []string{"Service/new/db"}, w.carried())
}

func TestAMonitorScrapesTheNewSideAndNobodyElse(t *testing.T) {
	const monitoring = "monitoring.coreos.com/v1"
	w := newWorld(t, "monitors", deployment("new/theirs", "theirs"), object("v1", "Secret", "old/token", ""),
		object(monitoring, "ServiceMonitor", "old/web", "spec: {selector: {matchLabels: {app: web}}, namespaceSelector: {matchNames: [old, lab]}, "+
			"endpoints: [{authorization: {credentials: {name: token, key: value}}}]}"),
		object(monitoring, "ServiceMonitor", "metrics/api", "spec: {selector: {matchLabels: {app: api}}, namespaceSelector: {matchNames: [old]}}"),
		object(monitoring, "PodMonitor", "old/team", "spec: {selector: {matchLabels: {team: shop}}}"))
	_, forOwners := carry.Preview(w.State)
	require.Len(t, forOwners, 1)
	assert.Equal(t, "ServiceMonitor metrics/api-with-new scrapes in new what ServiceMonitor metrics/api does in old", forOwners[0].Says)

	assert.Equal(t, []string{"ServiceMonitor/new/web"}, w.deploy().carried())
	w.requireField(monitoring, "ServiceMonitor/new/web", "spec", "{selector: {matchLabels: {app: web}}, endpoints: [{authorization: {credentials: {name: token, key: value}}}]}")
	token := workload.Ref{Kind: workload.KindSecret, Name: "token"}.In("new")
	assert.NotNil(t, w.View.Get(token))
	assert.Contains(t, w.notes, "PodMonitor old/team is not carried: in namespace new it would also scrape what is not part of this move.")
	w.rollBack()
	assert.Empty(t, w.carried())
	assert.Nil(t, w.View.Get(token))
}
