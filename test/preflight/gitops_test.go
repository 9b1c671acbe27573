package preflight_test

const (
	inCluster = "https://kubernetes.default.svc"
	automated = "syncPolicy: {automated: {selfHeal: true}}"
	manual    = "syncPolicy: {automated: {enabled: false}}"
	theAuth   = "{kind: Service, namespace: $FROM, name: auth}"
)

func application(where, server, syncPolicy, resource string) string {
	return object("argoproj.io/v1alpha1", "Application", where, "spec: {project: default, destination: {server: '"+server+"'}, "+syncPolicy+"}, status: {resources: ["+resource+"]}")
}

func applicationSet(syncPolicy, spec string) string {
	return object("argoproj.io/v1alpha1", "ApplicationSet", "$FROM/all",
		"spec: {generators: [], template: {metadata: {}, spec: {project: default, destination: {}, "+syncPolicy+"}}, "+spec+"}")
}

// generated applies a paused Application of that ApplicationSet.
func generated(name, resource string) func(*world) {
	return ownedBy("argoproj.io/v1alpha1", "ApplicationSet", "all", true,
		func(where, syncPolicy string) string { return application(where, inCluster, syncPolicy, resource) }, name, manual)
}

func rollingSync(operator string) string {
	return "strategy: {type: RollingSync, rollingSync: {steps: [{matchExpressions: [{key: env, operator: " + operator + ", values: [test]}]}]}}"
}

func tracked(app string) string {
	return service("$FROM/auth annotations: {argocd.argoproj.io/tracking-id: '"+app+":/Service:$FROM/auth'}", authSpec)
}

func kustomization(where string) string {
	return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", where, "spec: {interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: git}}")
}

const kustomized = "$FROM/auth labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: $OTHER}"

var gitOpsScenarios = []scenario{
	{"argo-cd", "automated sync", []step{
		{apply: application("$OTHER/staging", "https://staging.example.com", automated, theAuth) + application("$OTHER/auth", inCluster, manual, theAuth)},
		{apply: application("$OTHER/auth", inCluster, automated, theAuth), want: "blocker Application/$OTHER/auth: Application $OTHER/auth syncs the objects automatically."},
		{paste: true},
		{
			do:   shell(`kubectl patch application auth --namespace $OTHER --type merge --patch '{"operation":{"sync":{}}}'`),
			want: "blocker Application/$OTHER/auth: Application $OTHER/auth is syncing now.",
		},
	}},
	{"argo-cd", "an app of apps", []step{
		{
			apply: application("$OTHER/auth", inCluster, manual, theAuth) + application("$OTHER/root", inCluster, automated,
				"{kind: Application, namespace: $OTHER, name: auth}, {kind: Application, namespace: $OTHER, name: root}"),
			want: "blocker Application/$OTHER/root: Application $OTHER/root syncs Application $OTHER/auth automatically.",
		},
		{paste: true},
	}},
	{"argo-cd", "an ApplicationSet", []step{
		{
			apply: applicationSet(automated, ""), do: generated("auth", theAuth),
			want: "blocker ApplicationSet/$FROM/all: ApplicationSet $FROM/all generates Application $FROM/auth with automated sync.",
		},
		{paste: true},
	}},
	{"argo-cd", "two Applications of one set", []step{
		{
			apply: applicationSet(automated, ""),
			do: func(w *world) {
				generated("auth", theAuth)(w)
				generated("pods", "{kind: Deployment, namespace: $FROM, name: auth}")(w)
			},
			want: "blocker ApplicationSet/$FROM/all: … Application $FROM/auth with automated sync.\nblocker ApplicationSet/$FROM/all: … Application $FROM/pods with automated sync.",
		},
		{paste: true},
	}},
	{"argo-cd", "RollingSync", []step{
		{apply: applicationSet(manual, rollingSync("In")), do: generated("auth", theAuth)},
		{apply: applicationSet(manual, rollingSync("NotIn")), want: "blocker ApplicationSet/$FROM/all: ApplicationSet $FROM/all syncs Application $FROM/auth by RollingSync."},
		{paste: true},
	}},
	{"argo-cd", "known only by its mark", []step{
		{apply: tracked("$APP"), want: "blocker Application/$APP: Argo CD tracks the objects for Application $APP, which cannot be seen from here, so no pause can be verified."},
		{apply: application("$OTHER/$APP", "https://this.example.com", automated, ""), want: "blocker Application/$OTHER/$APP: …syncs the objects automatically."},
		{apply: application("$OTHER/$APP annotations: {argocd.argoproj.io/skip-reconcile: 'true'}", "https://this.example.com", automated, "")},
	}},
	{"flux", "a Kustomization", []step{
		{apply: service(kustomized, authSpec), want: "blocker Kustomization/$OTHER/apps: The objects are labelled for Kustomization $OTHER/apps, which cannot be seen from here…"},
		{apply: kustomization("$OTHER/apps") + service(kustomized+", annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}", authSpec)},
		{apply: service(kustomized, authSpec), want: "blocker Kustomization/$OTHER/apps: Kustomization $OTHER/apps reconciles the objects."},
		{paste: true},
	}},
	{"flux", "a HelmRelease", []step{
		{
			apply: object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "$OTHER/auth", "") +
				service("$FROM/auth labels: {helm.toolkit.fluxcd.io/name: auth, helm.toolkit.fluxcd.io/namespace: $OTHER}", authSpec),
			want: "blocker HelmRelease/$OTHER/auth: HelmRelease $OTHER/auth reconciles the objects.",
		},
		{paste: true},
		// It has no record that a move could change.
		{apply: service("$FROM/auth labels: {helm.toolkit.fluxcd.io/name: auth, helm.toolkit.fluxcd.io/namespace: $OTHER},"+inRelease, authSpec)},
	}},
}
