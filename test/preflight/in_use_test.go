package preflight_test

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

// definition has no served version, so no other test sees its kind and nothing calls its webhook.
func definition(metadata, spec string) string {
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "/things.$FROM.example.com "+metadata,
		"spec: {group: $FROM.example.com, scope: Namespaced, names: {kind: Thing, plural: things}, "+
			"versions: [{name: v1, served: false, storage: true, schema: {openAPIV3Schema: {type: object}}}], "+spec+"}")
}

func gatewayWith(certificate string) string {
	return object("gateway.networking.k8s.io/v1", "Gateway", "$OTHER/edge",
		"spec: {gatewayClassName: any, listeners: [{name: tls, protocol: HTTPS, port: 443, tls: {certificateRefs: [{"+certificate+"}]}}]}")
}

// mount gives the moving Deployment an account, a ConfigMap and these Secrets.
func (w *world) mount(secrets ...string) {
	manifest, sources := configMap("$FROM/settings", "")+object("v1", "ServiceAccount", "$FROM/robot", "imagePullSecrets: [{name: pull}]")+secret("$FROM/pull", ""), ""
	for _, name := range secrets {
		manifest, sources = manifest+secret("$FROM/"+name, ""), sources+fmt.Sprintf(", {secretRef: {name: %s}}", name)
	}
	w.apply(manifest + deployment("replicas: 1", "serviceAccountName: robot", "envFrom: [{configMapRef: {name: settings}}"+sources+"]"))
}

// configurationIn names a namespace's ConfigMaps, Secrets and accounts, apart from Kubernetes' own.
func (w *world) configurationIn(namespace string) []string {
	listed := c.Kubectl(w.Context(), "", "get", "configmaps,secrets,serviceaccounts", "--namespace", namespace, "-o", "name",
		"--field-selector", "metadata.name!=default,metadata.name!=kube-root-ca.crt")
	require.NoError(w, listed.Err)
	return strings.Fields(listed.Stdout)
}

func (w *world) succeeds(user *cluster.Access, verb string, args ...string) (said string) {
	w.Helper()
	result := w.handover(user, verb, append(args, "--yes")...)
	require.NoError(w, result.Err, result.Stderr)
	return result.Stderr
}

func TestAPurgeKeepsWhatIsUsedFromElsewhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	secrets := []string{"gateway", "basic", "clients", "fallback", "variables", "mirrored", "volume", "share", "class", "store", "injected", "$APP"}
	w.mount(append(secrets, "spare")...)
	moved := w.move()
	require.NoError(t, moved.Err, moved.Stdout+moved.Stderr)

	users := gatewayWith("name: gateway, namespace: $FROM") +
		ingress("$OTHER/shop annotations: {nginx.ingress.kubernetes.io/auth-secret: $FROM/basic, nginx.ingress.kubernetes.io/auth-tls-secret: $FROM/clients}", "") +
		caller("CronJob", "$OTHER/proxy", "args: [--default-ssl-certificate=$FROM/fallback], env: [{name: SECRET_NAME, value: variables}, {name: SECRET_NAMESPACE, value: $FROM}]") +
		secret("$OTHER/mirror annotations: {reflector.v1.k8s.emberstack.com/reflects: $FROM/mirrored}", "") +
		object("v1", "PersistentVolume", "/$APP", "spec: {storageClassName: $APP, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], "+
			"csi: {driver: example.com, volumeHandle: a, nodeStageSecretRef: {name: volume, namespace: $FROM}}}") +
		object("v1", "PersistentVolume", "/$APP-share", "spec: {storageClassName: $APP, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], "+
			"azureFile: {shareName: a, secretName: share, secretNamespace: $FROM}}") +
		object("storage.k8s.io/v1", "StorageClass", "/$APP", "provisioner: example.com, "+
			"parameters: {csi.storage.k8s.io/provisioner-secret-name: class, csi.storage.k8s.io/provisioner-secret-namespace: $FROM}") +
		object("external-secrets.io/v1", "ClusterSecretStore", "/$APP", "spec: {provider: {vault: {server: 'https://vault.example.com', auth: {tokenSecretRef: {name: store, namespace: $FROM}}}}}") +
		definition("annotations: {cert-manager.io/inject-ca-from-secret: $FROM/injected}", "") +
		object("cert-manager.io/v1", "ClusterIssuer", "/$APP", "spec: {ca: {secretName: $APP}}") +
		object("networking.k8s.io/v1", "IngressClass", "/$APP", "spec: {controller: example.com/any, parameters: {kind: ConfigMap, name: settings, namespace: $FROM, scope: Namespace}}") +
		binding("RoleBinding", "$OTHER/robot", "view", "{kind: ServiceAccount, name: robot, namespace: $FROM}")
	// None of these uses the Secret spare, and a binding beside its account does not keep that.
	w.apply(users + binding("RoleBinding", "$FROM/robot", "view", "{kind: ServiceAccount, name: robot, namespace: $FROM}") +
		widget("$OTHER/namesakes", "secretName: spare, keyRef: {name: spare, namespace: $TO}, configMapRef: {name: spare, namespace: $FROM}, repository: $FROM/spare"))

	said := w.succeeds(c.Access, "cleanup", "--purge")
	for _, note := range []string{
		"Secret $FROM/gateway stays: Gateway $OTHER/edge names it, in spec.listeners[0].tls.certificateRefs[0].name.",
		"Secret $FROM/basic stays: Ingress $OTHER/shop names it, in annotation nginx.ingress.kubernetes.io/auth-secret.",
		"Secret $FROM/volume stays: PersistentVolume $APP names it, in spec.csi.nodeStageSecretRef.name.",
		"Secret $FROM/pull stays: ServiceAccount $FROM/robot uses it.",
	} {
		assert.Contains(t, said, w.names.Replace(note))
	}
	kept := "configmap/settings serviceaccount/robot secret/pull secret/" + strings.Join(secrets, " secret/")
	assert.ElementsMatch(t, strings.Fields(w.names.Replace(kept)), w.configurationIn(w.from))

	require.NoError(t, c.Kubectl(t.Context(), w.names.Replace(users), "delete", "--filename", "-").Err)
	w.succeeds(c.Access, "cleanup", "--purge")
	assert.Empty(t, w.configurationIn(w.from))
}

func TestAnAliasStaysForWhatNamesItFromElsewhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(deployment("replicas: 1", "", ""))
	require.NoError(t, w.move().Err)
	conversion := func(namespace string) string {
		return definition("", "conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: auth, namespace: "+namespace+"}}}}")
	}
	others := widget("$OTHER/front", "upstream: {name: auth, namespace: $FROM}") + widget("$OTHER/probe", "target: 'https://auth.$FROM.svc/'") +
		caller("CronJob", "$OTHER/proxy", "args: [--default-backend-service=$FROM/auth]") +
		object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "/$APP", // Without rules it is never called.
			"webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: auth, namespace: $FROM}}}]")
	w.apply(conversion("$FROM") + others +
		widget("$OTHER/namesakes", "service: auth, url: 'http://auth/', secretRef: {name: auth, namespace: $FROM}, leader: $FROM/auth"))

	report, _ := w.consumers(c.Access)
	var found []string
	for _, consumer := range report.Consumers {
		found = append(found, strings.Join([]string{consumer.Object, consumer.Field, string(consumer.Spelling), consumer.Replacement}, " | "))
	}
	assert.Equal(t, w.names.Replace(`CustomResourceDefinition/things.$FROM.example.com | spec.conversion.webhook.clientConfig.service.name | backend | $TO/auth
ValidatingWebhookConfiguration/$APP | webhooks[0].clientConfig.service.name | backend | $TO/auth
CronJob/proxy | container main, command | backend | $TO/auth
Widget/front | spec.upstream.name | mention | $TO/auth, if it means this Service
Widget/probe | spec.target | qualified | auth.$TO.svc`), strings.Join(found, "\n"))

	require.NoError(t, c.Kubectl(t.Context(), w.names.Replace(others), "delete", "--filename", "-").Err)
	refused := w.handover(c.Access, "cleanup", "--remove-alias", "--yes")
	assert.Equal(t, 1, refused.ExitCode)
	assert.Contains(t, refused.Stderr, w.names.Replace("Service $FROM/auth still has 1 consumer, such as CustomResourceDefinition/things.$FROM.example.com. List them"))
	w.paste("kubectl get service auth --namespace $FROM")

	w.apply(conversion("$TO"))
	w.succeeds(c.Access, "cleanup", "--remove-alias")
}

func TestARollbackKeepsACopyThatIsUsedFromElsewhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.mount("gateway")
	require.NoError(t, w.move("--until", "deploy").Err)
	w.apply(gatewayWith("name: gateway, namespace: $TO"))
	assert.Contains(t, w.succeeds(c.Access, "rollback", "--settle", "0s", "--drain", "0s"), w.names.Replace("Secret $TO/gateway stays: Gateway $OTHER/edge names it"))
	assert.Equal(t, []string{"secret/gateway"}, w.configurationIn(w.to))

	w.succeeds(c.Access, "cleanup")
	assert.Equal(t, []string{"secret/gateway"}, w.configurationIn(w.to))
	w.paste("kubectl delete gateways.gateway.networking.k8s.io edge --namespace $OTHER")
	w.succeeds(c.Access, "cleanup")
	assert.Empty(t, w.configurationIn(w.to))
}

// unknownKinds are all that the chart's roles may not list here.
const unknownKinds = "could not list outsideclusterissuers.issuers.example.com, outsideissuers.issuers.example.com, widgets.example.com everywhere (forbidden)."

func TestAPurgeWaitsForKindsThatCannotBeListed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.installRoles()
	w.mount()
	require.NoError(t, w.move().Err)
	mover := w.mover("handover-planner", "handover-mover")
	refused := w.handover(mover, "cleanup", "--purge", "--yes")
	assert.Equal(t, 1, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "The old configuration may still be in use: "+unknownKinds+" To go on anyway, add --accept unseen")
	assert.Len(t, w.configurationIn(w.from), 3)

	w.succeeds(mover, "cleanup", "--purge", "--accept", "unseen")
	assert.Empty(t, w.configurationIn(w.from))
}

func TestARollbackKeepsWhatItCannotVouchFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.installRoles()
	w.mount()
	require.NoError(t, w.move("--until", "deploy").Err)
	mover := w.mover("handover-planner", "handover-mover")
	said := w.succeeds(mover, "rollback", "--settle", "0s", "--drain", "0s")
	assert.Contains(t, said, "The new Services are kept, since they may have consumers: "+unknownKinds)
	w.paste("kubectl get service auth --namespace $TO")
	saidByCleanup := w.succeeds(mover, "cleanup")
	assert.Contains(t, saidByCleanup, "The copied configuration stays, since it may be in use: "+unknownKinds)
	assert.Len(t, w.configurationIn(w.to), 3)

	for _, advice := range []string{saidByCleanup, said} {
		printed := regexp.MustCompile(`anyway: handover (.*)`).FindStringSubmatch(advice)
		require.NotNil(t, printed, advice)
		result := mover.Handover(t.Context(), "", append(strings.Fields(printed[1]), "--yes")...)
		require.NoError(t, result.Err, result.Stderr)
		assert.Empty(t, w.configurationIn(w.to))
	}
	assert.Empty(t, c.Kubectl(t.Context(), "", "get", "services", "--namespace", w.to, "-o", "name").Stdout)
}

func TestAMoveDoesNotListEveryKindAcrossTheCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.mount()
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	var lists atomic.Int32
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Resource == "widgets" && r.Namespace == "" {
			lists.Add(1)
		}
		return cluster.Forward
	})
	w.succeeds(proxy.Access, "move", "--to", w.to, "--soak", "0s", "--settle", "0s", "--drain", "0s")
	assert.Zero(t, lists.Load())
	w.succeeds(proxy.Access, "cleanup", "--purge")
	assert.NotZero(t, lists.Load())
}
