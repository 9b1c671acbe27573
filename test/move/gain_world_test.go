package move

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

const podSecurityLabel = "pod-security.kubernetes.io/enforce"

// draw makes a world in which a move gains nobody anything: what guards the old side is carried, or has its mirror image in the target.
func (w *gainWorld) draw() {
	w.from, w.third = w.Namespace(w, "old"), w.Namespace(w, "third")
	w.host, w.to = w.from+".example.com", w.from+"-created"
	if w.created = w.oneIn(3); !w.created {
		w.to = w.Namespace(w, "new")
	}
	w.deleteLater(w.from, w.to, w.third)
	w.carry = modelPick(w.random, nil, nil, []string{"rbac"}, []string{"network-policy"}, []string{"rbac", "network-policy"})
	w.account = w.pick("auth", "auth", "auth", "default")
	w.workloads = []string{"auth", "worker"}[:1+w.random.IntN(2)]

	w.drawNamespaces()
	w.drawRights()
	w.drawPolicies()
	w.drawApplication()
}

func (w *gainWorld) deleteLater(namespaces ...string) {
	for _, name := range namespaces {
		w.Cleanup(func() { w.remove(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}) })
	}
}

func (w *gainWorld) remove(object client.Object) {
	assert.NoError(w, client.IgnoreNotFound(w.Client.Delete(context.WithoutCancel(w.Context()), object)))
}

// sides are those of the two namespaces that exist at first.
func (w *gainWorld) sides() []string {
	if w.created {
		return []string{w.from}
	}
	return []string{w.from, w.to}
}

func (w *gainWorld) drawNamespaces() {
	level, mountsToken := w.pick("", "baseline", "restricted", "restricted"), w.oneIn(2)
	for _, namespace := range w.sides() {
		w.enforce(namespace, level)
		if namespace == w.from || w.account == "default" || w.oneIn(2) {
			w.put(namespace, gainAccount(w.account, fmt.Sprint("automountServiceAccountToken: ", mountsToken)))
		}
	}
	if w.created && w.oneIn(2) {
		w.put(w.from, "{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 1Gi}}]}}")
	}
	for _, namespace := range append(w.sides(), w.third) {
		w.create(namespace, gainPod("db", "app: db, tier: back")+gainPod("client", "app: client"))
	}
}

func (w *gainWorld) drawApplication() {
	manifest := gainSecret("keys") + gainConfigMap("settings") +
		"---\n{apiVersion: v1, kind: Service, metadata: {name: auth}, spec: {selector: {app: auth}, ports: [{name: http, port: 80, targetPort: 8080}]}}\n" +
		gainDeployment("auth", w.account, "RollingUpdate")
	if slices.Contains(w.workloads, "worker") {
		strategy := w.pick("RollingUpdate", "Recreate")
		w.did("with a worker, by %s", strategy)
		manifest += gainDeployment("worker", w.account, strategy)
	}
	if w.oneIn(3) {
		w.did("with an Ingress")
		manifest += ingressOf("auth", w.host, "/=auth")
	}
	w.create(w.from, manifest)
	w.awaitRollouts()
}

func (w *gainWorld) awaitRollouts() {
	for _, name := range w.workloads {
		cluster.Eventually(w, name+" has rolled out", func(context.Context) error {
			d := w.deployment(w.from, name)
			if want, got := *d.Spec.Replicas, d.Status; got.ObservedGeneration != d.Generation || got.Replicas != want || got.UpdatedReplicas != want || got.AvailableReplicas != want {
				return fmt.Errorf("its status is %+v", got)
			}
			return nil
		})
	}
}

func (w *gainWorld) drawRights() {
	resource := w.pick(gainResources...)
	kind, role := "Role", "reader"
	if w.oneIn(3) {
		kind, role = "ClusterRole", w.from+"-reader"
	}
	bindIn := func(namespace string, others ...string) {
		w.put(namespace, gainRole(kind, role, resource)+gainBinding("RoleBinding", "reader", kind, role, append(others, w.subjectIn(namespace))...))
	}
	if carried := slices.Contains(w.carry, "rbac"); carried || !w.created {
		bindIn(w.from, accountIn(w.from, "db"), "{kind: User, name: "+w.tenant()+"}")
		if !carried {
			bindIn(w.to)
		}
	}
	if w.oneIn(2) {
		w.grant(w.pick(w.third, ""), "shared", w.subjectIn(w.from), w.subjectIn(w.to))
	}
	if !w.created {
		w.grant(w.to, "neighbour", accountIn(w.to, "db"))
	}
}

// subjectIn names the pods' account there, alone or by its group.
func (w *gainWorld) subjectIn(namespace string) string {
	if w.oneIn(3) {
		return accountsOf(namespace)
	}
	return accountIn(namespace, w.account)
}

// grant gives a random right in a namespace, or with none, in all.
func (w *gainWorld) grant(namespace, name string, subjects ...string) (undo func()) {
	name = w.from + "-" + name
	role, binding := w.pick("Role", "ClusterRole"), "RoleBinding"
	if namespace == "" {
		role, binding = "ClusterRole", "ClusterRoleBinding"
	}
	return w.put(namespace, gainRole(role, name, w.pick(gainResources...))+gainBinding(binding, name, role, name, subjects...))
}

func (w *gainWorld) drawPolicies() {
	carried := slices.Contains(w.carry, "network-policy")
	for i := range 1 + w.random.IntN(2) {
		name := fmt.Sprint("guard-", i)
		switch {
		case carried:
			w.put(w.from, gainPolicy(name, w.policySpec(w.podSelector(), func() string { return w.pick(w.evenPeer(), w.localPeer(), w.peerIn(w.from)) })))
		case w.created:
			w.put(w.from, gainPolicy(name, w.policySpec("{matchLabels: {app: db}}", w.evenPeer)))
		default:
			policy := gainPolicy(name, w.policySpec(w.podSelector(), w.evenPeer))
			w.put(w.from, policy)
			w.put(w.to, policy)
		}
	}
	w.put(w.third, gainPolicy("guard", w.policySpec("{matchLabels: {app: db}}", w.evenPeer)))
}

func (w *gainWorld) policySpec(guarded string, peer func() string) string {
	some := func(least, most int, one func() string) string {
		items := make([]string, least+w.random.IntN(most-least+1))
		for i := range items {
			items[i] = one()
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	rules := func(field string) string {
		return some(0, 2, func() string {
			return "{" + field + ": " + some(1, 2, peer) + w.pick("", ", ports: [{port: 8080}]", ", ports: [{port: 9090}]") + "}"
		})
	}
	ingress, egress := "ingress: "+rules("from"), "egress: "+rules("to")
	return "podSelector: " + guarded + ", policyTypes: " + w.pick("[Ingress], "+ingress, "[Egress], "+egress, "[Ingress, Egress], "+ingress+", "+egress)
}

func (w *gainWorld) podSelector() string {
	return w.pick("{}", "{}", "{matchLabels: {app: auth}}", "{matchLabels: {tier: back}}", "{matchExpressions: [{key: app, operator: NotIn, values: [db]}]}")
}

// evenPeer matches a pod on both sides or on neither.
func (w *gainWorld) evenPeer() string {
	return w.pick(w.peerIn(w.third), w.peerIn(w.from, w.to), "{namespaceSelector: {}, podSelector: "+w.podSelector()+"}",
		w.pick("{ipBlock: {cidr: 192.0.2.0/24}}", "{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/28]}}"))
}

func (w *gainWorld) localPeer() string { return "{podSelector: " + w.podSelector() + "}" }

func (w *gainWorld) peerIn(namespaces ...string) string {
	return fmt.Sprintf("{namespaceSelector: {matchExpressions: [{key: %s, operator: In, values: [%s]}]}%s}",
		corev1.LabelMetadataName, strings.Join(namespaces, ", "), w.pick("", ", podSelector: "+w.podSelector()))
}

// enforce sets a Pod Security level, or removes it.
func (w *gainWorld) enforce(namespace, level string) (undo func()) {
	object, value := w.namespace(namespace), "null"
	previous := object.Labels[podSecurityLabel]
	if level != "" {
		value = fmt.Sprintf("%q", level)
	}
	w.did("  %s enforces %s", namespace, value)
	w.patch(object, fmt.Sprintf(`{"metadata": {"labels": {%q: %s}}}`, podSecurityLabel, value))
	return func() { w.enforce(namespace, previous) }
}

// put creates objects, or replaces what they hold.
func (w *gainWorld) put(namespace, manifest string) (undo func()) {
	w.did("  in %q: %s", namespace, strings.TrimSpace(strings.ReplaceAll(manifest, "---\n", "    ")))
	objects, err := cluster.DecodeObjects(manifest)
	require.NoError(w, err)
	var undos []func()
	for _, object := range objects {
		if strings.HasPrefix(object.GetKind(), "Cluster") {
			w.Cleanup(func() { w.remove(object) })
		} else {
			object.SetNamespace(namespace)
		}
		if err := w.Client.Create(w.Context(), object); apierrors.IsAlreadyExists(err) {
			previous := w.replace(object)
			undos = append(undos, func() { w.replace(previous) })
		} else {
			require.NoError(w, err)
			undos = append(undos, func() { w.remove(object) })
		}
	}
	return func() {
		for _, undo := range undos {
			undo()
		}
	}
}

// replace keeps the stored object's metadata, which may hold a move's marks.
func (w *gainWorld) replace(object *unstructured.Unstructured) (previous *unstructured.Unstructured) {
	previous = object.DeepCopy()
	require.NoError(w, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		require.NoError(w, w.Client.Get(w.Context(), client.ObjectKeyFromObject(object), previous))
		object.Object["metadata"] = previous.DeepCopy().Object["metadata"]
		return w.Client.Update(w.Context(), object)
	}))
	return previous
}
