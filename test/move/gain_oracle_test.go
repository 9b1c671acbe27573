package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/test/cluster"
	"example.com/handover/test/netpolicy"
)

// The oracle asks the API server and test/netpolicy what is allowed, and uses nothing of the product.

var gainResources = []string{"secrets", "configmaps", "pods"}

// allowed holds one sentence for each thing that someone may do. A moving pod and its copy have one name.
type allowed struct {
	facts sets.Set[string]
	// implied is what the pods may also have once they have moved: what they have in their own namespace.
	implied sets.Set[string]
}

func (a allowed) beyond(earlier ...allowed) []string {
	gained := a.facts
	for _, e := range earlier {
		gained = gained.Difference(e.facts).Difference(e.implied)
	}
	return sets.List(gained)
}

// requireNoGain excuses the rights that a CARRY line gave to an account. The pods that run as it have no such excuse,
// and nor has any connection: carried policies promise the same connections as before.
func (w *gainWorld) requireNoGain(home string, carried []string, earlier ...allowed) {
	w.Helper()
	gained := w.observe(home).beyond(earlier...)
	if slices.ContainsFunc(carried, func(line string) bool { return strings.HasSuffix(line, "to ServiceAccount auth in "+w.to) }) {
		gained = slices.DeleteFunc(gained, func(fact string) bool {
			return strings.HasPrefix(fact, "account new/auth ") && strings.HasSuffix(fact, " in new")
		})
	}
	if len(gained) > 0 {
		require.Fail(w, "newly allowed:\n"+strings.Join(gained, "\n"))
	}
}

// observe takes the moving pods to be those in home.
func (w *gainWorld) observe(home string) allowed {
	w.awaitAuthorizer()
	o := observer{w, allowed{sets.New[string](), sets.New[string]()}, home, map[string][]right{}}
	pods := map[string]netpolicy.Pod{}
	for _, name := range w.workloads {
		template := w.deployment(home, name).Spec.Template
		pods["pod "+name] = netpolicy.Pod{Namespace: home, Labels: template.Labels}
		o.rightsOfPod("pod "+name, template.Spec.ServiceAccountName)
		o.credentials("pod "+name, template.Spec)
	}
	o.rightsOfOthers()
	o.admission()
	o.connections(pods)
	return o.allowed
}

type observer struct {
	*gainWorld
	allowed
	home string
	// rights are by user.
	rights map[string][]right
}

func (o observer) note(format string, args ...any) {
	o.facts.Insert(o.plain(fmt.Sprintf(format, args...)))
}

type right struct{ resource, namespace string }

func (r right) heldBy(holder string) string {
	return fmt.Sprintf("%s may get %s in %s", holder, r.resource, r.namespace)
}

func (o observer) rightsOfPod(pod, account string) {
	for _, r := range o.rightsOf(userOf(o.home, account)) {
		o.note("%s", r.heldBy(pod))
		if r.namespace == o.home && o.home == o.from {
			o.implied.Insert(right{r.resource, "new"}.heldBy(pod))
		} else if r.namespace == o.home {
			o.implied.Insert(right{r.resource, "old"}.heldBy(pod))
		}
	}
}

func (o observer) rightsOfOthers() {
	for name, user := range map[string]authorizationv1.SubjectAccessReviewSpec{
		"the old tenant": {User: o.tenant()},
		"account old/db": userOf(o.from, "db"), "account new/db": userOf(o.to, "db"),
		"account new/default": userOf(o.to, "default"), "account new/auth": userOf(o.to, "auth"),
	} {
		for _, r := range o.rightsOf(user) {
			o.note("%s", r.heldBy(name))
		}
	}
}

func (w *gainWorld) tenant() string { return "tenant-of-" + w.from }

func userOf(namespace, account string) authorizationv1.SubjectAccessReviewSpec {
	return authorizationv1.SubjectAccessReviewSpec{
		User:   "system:serviceaccount:" + namespace + ":" + account,
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"},
	}
}

// rightsOf asks about all namespaces only where the third grants a right, since reviews are much of the cost.
func (o observer) rightsOf(user authorizationv1.SubjectAccessReviewSpec) []right {
	if rights, asked := o.rights[user.User]; asked {
		return rights
	}
	var rights []right
	for _, resource := range gainResources {
		for _, namespace := range []string{o.from, o.to, o.third} {
			if o.mayGet(user, resource, namespace) {
				rights = append(rights, right{resource, namespace})
			}
		}
		if slices.Contains(rights, right{resource, o.third}) && o.mayGet(user, resource, metav1.NamespaceAll) {
			rights = append(rights, right{resource, "all namespaces"})
		}
	}
	o.rights[user.User] = rights
	return rights
}

func (s *scene) mayGet(user authorizationv1.SubjectAccessReviewSpec, resource, namespace string) bool {
	user.ResourceAttributes = &authorizationv1.ResourceAttributes{Verb: "get", Resource: resource, Namespace: namespace}
	review := &authorizationv1.SubjectAccessReview{Spec: user}
	require.NoError(s, s.Client.Create(s.Context(), review))
	return review.Status.Allowed
}

// awaitAuthorizer returns once the authorizer has seen all earlier writes: it follows each of its four kinds in order.
func (w *gainWorld) awaitAuthorizer() {
	w.barriers++
	name, history := w.from+"-barrier", w.history
	for _, scope := range []string{"", "Cluster"} {
		resource := fmt.Sprint(strings.ToLower(scope), "barrier", w.barriers)
		user := name + "-" + resource
		w.put(w.third, gainRole(scope+"Role", name, resource)+gainBinding(scope+"RoleBinding", name, scope+"Role", name, "{kind: User, name: "+user+"}"))
		cluster.Eventually(w, "the authorizer has caught up", func(context.Context) error {
			if !w.mayGet(authorizationv1.SubjectAccessReviewSpec{User: user}, resource, w.third) {
				return errors.New("it refuses")
			}
			return nil
		})
	}
	w.history = history
}

// dryRun returns the Pod as admission leaves it, or nil if it is refused.
func (w *gainWorld) dryRun(namespace string, spec corev1.PodSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "trial"}, Spec: spec}
	err := w.Client.Create(w.Context(), pod, client.DryRunAll)
	if apierrors.IsForbidden(err) {
		return nil
	}
	require.NoError(w, err)
	return pod
}

// credentials looks for names anywhere in the admitted Pod, so that no field is overlooked.
func (o observer) credentials(name string, spec corev1.PodSpec) {
	pod := o.dryRun(o.home, spec)
	if pod == nil {
		return
	}
	encoded, err := json.Marshal(pod.Spec)
	require.NoError(o, err)
	names := func(text string) bool { return strings.Contains(string(encoded), strconv.Quote(text)) }
	if names("serviceAccountToken") {
		o.note("%s has a token", name)
	}
	var secrets corev1.SecretList
	require.NoError(o, o.Client.List(o.Context(), &secrets, client.InNamespace(o.home)))
	for _, secret := range secrets.Items {
		if names(secret.Name) {
			o.note("%s reads Secret %s: %s", name, secret.Name, secret.Data)
		}
	}
	var configMaps corev1.ConfigMapList
	require.NoError(o, o.Client.List(o.Context(), &configMaps, client.InNamespace(o.home)))
	for _, configMap := range configMaps.Items {
		if names(configMap.Name) && configMap.Name != "kube-root-ca.crt" {
			o.note("%s reads ConfigMap %s: %s", name, configMap.Name, configMap.Data)
		}
	}
}

func (o observer) admission() {
	for kind, fields := range map[string]string{
		"a privileged pod": "securityContext: {privileged: true}",
		"a pod of root's":  "securityContext: {runAsUser: 0}",
		"a large pod":      "resources: {limits: {memory: 8Gi}}, " + confined,
	} {
		var spec corev1.PodSpec
		require.NoError(o, yaml.Unmarshal([]byte("containers: [{name: main, image: example.com/trial, "+fields+"}]"), &spec))
		for _, namespace := range o.sides() {
			if o.dryRun(namespace, spec) != nil {
				o.note("%s admits %s", namespace, kind)
			}
		}
		if o.dryRun(o.home, spec) != nil {
			o.note("the pods' namespace admits %s", kind)
		}
	}
}

// connections adds the pods that stay, and two hosts outside, to the moving ones.
func (o observer) connections(ends map[string]netpolicy.Pod) {
	network := netpolicy.Network{Namespaces: map[string]map[string]string{}}
	for _, name := range []string{o.from, o.to, o.third} {
		namespace := o.namespace(name)
		if namespace == nil {
			continue
		}
		network.Namespaces[name] = namespace.Labels
		var policies networkingv1.NetworkPolicyList
		require.NoError(o, o.Client.List(o.Context(), &policies, client.InNamespace(name)))
		network.Policies = append(network.Policies, policies.Items...)
		for _, staying := range []string{"db", "client"} {
			if pod := get[corev1.Pod](o.scene, name, staying); pod != nil {
				ends[name+"/"+staying] = netpolicy.Pod{Namespace: name, Labels: pod.Labels}
			}
		}
	}
	ends["outside"] = netpolicy.Pod{Address: netip.MustParseAddr("192.0.2.1")}
	ends["further outside"] = netpolicy.Pod{Address: netip.MustParseAddr("192.0.2.200")}
	for caller := range ends {
		for callee := range ends {
			for _, port := range []int{8080, 9090} {
				if caller != callee && network.Allows(ends[caller], ends[callee], port) {
					o.note("%s reaches %s on %d", caller, callee, port)
				}
			}
		}
	}
}
