package preflight_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/workload"
	"example.com/handover/test/cluster"
)

// mayLocally gives the account auth a Role, and mayEverywhere a ClusterRole.
func mayLocally(rules ...string) string {
	return object("rbac.authorization.k8s.io/v1", "Role", "$FROM/own", "rules: ["+strings.Join(rules, ", ")+"]") + object("rbac.authorization.k8s.io/v1", "RoleBinding", "$FROM/own",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: own}, subjects: [{kind: ServiceAccount, name: auth}]")
}

func mayEverywhere(rules ...string) string {
	return object("rbac.authorization.k8s.io/v1", "ClusterRole", "/$FROM", "rules: ["+strings.Join(rules, ", ")+"]") +
		binding("ClusterRoleBinding", "/$FROM", "$FROM", "{kind: ServiceAccount, name: auth, namespace: $FROM}")
}

func ruleOn(group, resources, verbs string) string {
	return "{apiGroups: ['" + group + "'], resources: [" + resources + "], verbs: [" + verbs + "]}"
}

func controllerWith(container string) string {
	return object("v1", "ServiceAccount", "$FROM/auth", "") + deployment("", "serviceAccountName: auth", container)
}

func emptySecret(where string) string    { return object("v1", "Secret", "$FROM/"+where, "") }
func emptyConfigMap(where string) string { return object("v1", "ConfigMap", "$FROM/"+where, "") }

// busy is what other applications keep in the namespace, some of it under names and labels like the controller's.
var busy = emptySecret("unmarked") + emptySecret("sh.helm.release.v1.auth.v1 labels: {owner: helm, app: $APP}") +
	emptySecret("auth-blog annotations: {meta.helm.sh/release-name: blog}") + emptySecret("auth-admin") + emptyConfigMap("deployed labels: {argocd.argoproj.io/instance: blog}") +
	emptySecret("auth-callers labels: {app: caller}") + caller("Deployment", "$FROM/admin", "envFrom: [{secretRef: {name: auth-admin}}]")

func staysBehind(severity, objects string) string {
	return severity + ": The pods of Deployment/auth read from their own namespace what stays behind: " + objects + "."
}

const argoApplication = "spec: {project: default, destination: {}}"

var stateScenarios = []scenario{
	{"own-state", "like Argo CD", []step{
		{apply: busy + controllerWith("") + mayEverywhere(ruleOn("*", "'*'", "'*'")) + object("argoproj.io/v1alpha1", "Application", "$FROM/guestbook", argoApplication) +
			emptySecret("repository labels: {argocd.argoproj.io/secret-type: repository}") + emptyConfigMap("settings labels: {app.kubernetes.io/part-of: auth}") + emptySecret("auth-initial-password")},
		{
			apply: mayLocally(ruleOn("argoproj.io", "applications", "list, update"), ruleOn("", "secrets, configmaps, events, pods, endpoints", "list, create")),
			want:  staysBehind("blocker", "Application/guestbook, ConfigMap/settings, Secret/auth-initial-password and Secret/repository"),
		},
	}},
	{"own-state", "like sealed-secrets", []step{
		{apply: busy + controllerWith("") + mayLocally(ruleOn("", "secrets", "list, create")) + mayEverywhere(ruleOn("bitnami.com", "sealedsecrets", "list"), ruleOn("", "secrets", "list, update")) +
			object("bitnami.com/v1alpha1", "SealedSecret", "$FROM/blog", "spec: {encryptedData: {}}")},
		{apply: emptySecret("keyx7 labels: {sealedsecrets.bitnami.com/sealed-secrets-key: active}"), want: staysBehind("blocker", "Secret/keyx7")},
		{apply: object("v1", "Secret", "$TO/keyx7", "")},
	}},
	{"own-state", "like cert-manager", []step{
		{apply: busy + controllerWith("") + mayEverywhere(ruleOn("cert-manager.io", "clusterissuers, issuers", "list, update"), ruleOn("", "secrets", "get, list, create")) +
			emptySecret("issued labels: {controller.cert-manager.io/fao: 'true'}") + emptySecret("$FROM-account") + emptySecret("webhook-ca") +
			object("cert-manager.io/v1", "Issuer", "$FROM/blog", "spec: {ca: {secretName: issued}}")},
		{
			apply: mayLocally("{apiGroups: [''], resources: [secrets], resourceNames: [webhook-ca], verbs: [get, list]}") +
				object("cert-manager.io/v1", "ClusterIssuer", "/$FROM", "spec: {acme: {server: 'https://acme.example.com', privateKeySecretRef: {name: $FROM-account}}}"),
			want: staysBehind("blocker", "Secret/$FROM-account and Secret/webhook-ca"),
		},
	}},
	{"own-state", "like ingress-nginx", []step{
		{apply: busy + controllerWith("") + mayLocally(ruleOn("", "secrets, configmaps, services", "get, list"), ruleOn("networking.k8s.io", "ingresses", "list")) + emptySecret("wildcard")},
		{apply: controllerWith("args: ['--default-ssl-certificate=$(POD_NAMESPACE)/wildcard']"), want: staysBehind("blocker", "Secret/wildcard")},
	}},
	{"own-state", "like Grafana's sidecar", []step{
		{apply: busy + controllerWith("env: [{name: LABEL, value: dashboard}, {name: NAMESPACE, value: ALL}]") + mayEverywhere(ruleOn("", "secrets, configmaps", "get, list")) +
			emptyConfigMap("latency labels: {dashboard: '1'}") + emptyConfigMap("blog labels: {dashboard: '1'}, annotations: {meta.helm.sh/release-name: blog}")},
		{apply: controllerWith("env: [{name: LABEL, value: dashboard}]"), want: staysBehind("blocker", "ConfigMap/latency") + "\n" + staysBehind("warning shared", "ConfigMap/blog")},
	}},
	{"own-state", "a reader of every namespace", []step{
		{
			apply: controllerWith("") + mayLocally(ruleOn("argoproj.io", "applications", "list")) + object("argoproj.io/v1alpha1", "Application", "$FROM/guestbook", argoApplication),
			want:  staysBehind("blocker", "Application/guestbook"),
		},
		{apply: mayEverywhere(ruleOn("argoproj.io", "applications", "list"))},
	}},
	{"own-state", "an operator of its own namespace, with rights in all", []step{
		{apply: controllerWith("") + mayEverywhere(ruleOn("argoproj.io", "applications", "list, update")) + object("argoproj.io/v1alpha1", "Application", "$FROM/guestbook", argoApplication)},
		{
			apply: controllerWith("env: [{name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]"),
			do: func(w *world) {
				assert.Contains(w, w.handover(c.Access, "plan", "--to", w.to, "--with", "applications.argoproj.io").Stdout, "it acts on the applications that --with copies")
			},
			want: staysBehind("blocker", "Application/guestbook"),
		},
	}},
	{"own-state", "a resource that owns data", []step{
		{
			apply: controllerWith("") + mayLocally(ruleOn("argoproj.io", "applications", "list")) + object("argoproj.io/v1alpha1", "Application", "$FROM/db", argoApplication),
			do: func(w *world) {
				uid := w.must(c.Kubectl(w.Context(), "", "get", "applications.argoproj.io", "db", "-n", w.from, "-o", "jsonpath={.metadata.uid}")).Stdout
				w.apply(object("v1", "PersistentVolumeClaim", "$FROM/rows ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Application, name: db, uid: "+uid+"}]",
					"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"))
				assert.Contains(w, w.handover(c.Access, "plan", "--to", w.to, "--with", "applications.argoproj.io").Stdout, "its copy would start without that data")
			},
			want: "blocker Application/$FROM/db: Deployment/auth looks after Application $FROM/db, which owns PersistentVolumeClaim/rows.",
		},
	}},
	{"namespace-name", "flags and variables", []step{
		{apply: controllerWith("args: [--database=$FROM, '--namespace=$(POD_NAMESPACE)', --namespace=$FROM-2]")},
		{
			apply: controllerWith("args: [--leader-elect, --namespace=$FROM, --leader-election-namespace, $FROM], env: [{name: WATCH_NAMESPACE, value: $FROM}]"),
			want:  "warning Deployment/$FROM/auth: Container main of Deployment $FROM/auth is given the name $FROM in --leader-election-namespace, --namespace and WATCH_NAMESPACE.",
		},
		{apply: mayLocally(ruleOn("", "pods", "list")), want: "blocker Deployment/$FROM/auth: …"},
		{paste: true},
	}},
	{"namespace-name", "a script and a ConfigMap", []step{
		{
			apply: controllerWith("command: [sh, -c, 'kubectl get pods -n $FROM'], envFrom: [{configMapRef: {name: env}}]") + object("v1", "ConfigMap", "$FROM/env", "data: {NAMESPACES: 'a,$FROM'}"),
			want:  "warning Deployment/$FROM/auth: … in -n and NAMESPACES.",
		},
	}},
}

func TestTheWordDefaultIsChanceUnlessASettingMeansKubernetes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for args, want := range map[string]string{"--log-level=default, --metrics-namespace=default": "", "--watch-namespace=default": "warning …in --watch-namespace."} {
		objects, err := cluster.DecodeObjects(strings.ReplaceAll(w.names.Replace(deployment("", "", "args: ["+args+"]")), "namespace: "+w.from, "namespace: default"))
		require.NoError(t, err)
		input := w.input(c.Access)
		input.View.Put(objects[0]) // Other tests share the real namespace default.
		input.From, input.Selecting, input.Named = "default", nil, []workload.Ref{auth}
		w.requireFindings(want, only("namespace-name", preflight.Run(input)))
	}
}

func TestALeaseMakesALeaderOfItsHolderAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(runsAsAuth)
	running, stops := w.runningPods(w.from, 1)[0].Name, "downtime:Deployment/"+w.from+"/auth"
	for holder, leads := range map[string]bool{
		running: true, running + "_6f1c": true, running + "-external-provisioner": true, "auth-5d9c7b6f4-x2x9z_ended": true, "": false, "auth-web-5d9c7b6f4-x2x9z": false, "o" + running: false,
	} {
		w.apply(object("coordination.k8s.io/v1", "Lease", "$FROM/lock", "spec: {holderIdentity: '"+holder+"'}"))
		assert.Equal(t, leads, slices.Contains(w.blockers(), stops), holder)
	}
	w.apply(object("coordination.k8s.io/v1", "Lease", "$FROM/lock", "spec: {holderIdentity: ''}") + controllerWith("args: [--leader-elect]"))
	assert.NotContains(t, w.blockers(), stops, "its lock is in another namespace, and holds for both sides")
	w.apply(mayLocally(ruleOn("coordination.k8s.io", "leases", "update")))
	assert.Contains(t, w.blockers(), stops)
}
