package move

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

var (
	keptAddress = regexp.MustCompile(`\b10\.96\.\d+\.\d+\b`)
	keptUID     = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	keptTime    = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
)

// keptScene is a kept state, restored in two empty namespaces.
type keptScene struct {
	*scene
	before, state keptState
	// assigned maps each recorded UID and cluster IP to the one that this API server gave.
	assigned map[string]string
}

// restore creates a state's objects as if it had been recorded a moment ago. The webhook judges each write.
func restore(s *scene, before, state keptState) *keptScene {
	k := &keptScene{scene: s, before: before, state: state, assigned: map[string]string{}}
	for _, key := range slices.SortedFunc(maps.Keys(state.objects), k.inOrder) {
		k.restoreObject(key)
	}
	k.address = k.oldAddressOf("auth")
	cluster.Eventually(k, "the controllers have caught up", k.caughtUp)
	return k
}

func (k *keptScene) oldAddressOf(service string) string {
	return k.addressFor(keptAddress.FindString(string(k.before.objects[keptFrom+"/Service/"+service])))
}

// inOrder puts the journal last, since it names UIDs and addresses. The webhook wants an alias after its target,
// and the routes of a namespace with an exception after those that they overlap. A Secret's copy needs its source's UID.
func (k *keptScene) inOrder(a, b string) int {
	rank := func(key string) int {
		parts := strings.Split(key, "/")
		place := 2 * slices.IndexFunc(keptKinds(), func(kind [2]string) bool { return kind[1] == parts[1] })
		namespace := string(k.state.objects[parts[0]+"/Namespace/"+parts[0]])
		switch {
		case strings.HasPrefix(key, keptJournal):
			return 2 * len(keptKinds())
		case strings.Contains(string(k.state.objects[key]), `"externalName"`),
			parts[1] == "Secret" && parts[0] == keptTo,
			(parts[1] == "Ingress" || parts[1] == "HTTPRoute") && strings.Contains(namespace, "allow-duplicate-ingress"):
			return place + 1
		}
		return place
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

func (k *keptScene) restoreObject(key string) {
	recorded := string(k.state.objects[key])
	if strings.HasPrefix(key, keptJournal) {
		for _, address := range keptAddress.FindAllString(recorded, -1) {
			k.addressFor(address)
		}
	}
	object := k.translate(recorded)
	uid := object.GetUID()
	object.SetUID("")
	if strings.HasPrefix(key, keptJournal) && k.state.Lock != "" {
		require.NoError(k, unstructured.SetNestedField(object.Object, k.state.Lock, "data", "lock.json"))
	}
	switch object.GetKind() {
	case "Namespace":
		namespace := k.namespace(object.GetName())
		namespace.Labels, namespace.Annotations = object.GetLabels(), object.GetAnnotations()
		require.NoError(k, k.Client.Update(k.Context(), namespace))
		return
	case "Secret":
		k.salt(object)
	case "Service":
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
	}
	cluster.Eventually(k, key+" is admitted", func(ctx context.Context) error { return k.Client.Create(ctx, object) })
	k.assigned[string(uid)] = string(object.GetUID())
	if address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP"); address != "" {
		k.assigned[keptAddress.FindString(recorded)] = address
	}
}

// salt renews the fingerprint on a Secret's copy, which the release salted with its source's UID.
func (k *keptScene) salt(secret *unstructured.Unstructured) {
	const key = "policy.example.com/move-copied"
	annotations := secret.GetAnnotations()
	if annotations[key] == "" {
		return
	}
	content, err := json.Marshal(map[string]any{"type": secret.Object["type"], "data": secret.Object["data"]})
	require.NoError(k, err)
	digest := func(uid string) string { return fmt.Sprintf("%.6x", sha256.Sum256(append(content, uid...))) }
	source := keptUID.FindString(string(k.before.objects[keptFrom+"/Secret/"+secret.GetName()]))
	require.Contains(k, annotations[key], digest(source), "the fingerprint is made as this test expects")
	annotations[key] = strings.Replace(annotations[key], digest(source), digest(cmp.Or(k.assigned[source], source)), 1)
	secret.SetAnnotations(annotations)
}

// addressFor gives a free address in place of one that no Service held, as in the gap of an alias.
func (k *keptScene) addressFor(recorded string) string {
	if k.assigned[recorded] == "" {
		holder := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: k.from, GenerateName: "holder-"},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
		}
		require.NoError(k, k.Client.Create(k.Context(), holder))
		k.assigned[recorded] = holder.Spec.ClusterIP
		require.NoError(k, k.Client.Delete(k.Context(), holder))
	}
	return k.assigned[recorded]
}

// translate gives a recorded object this scene's namespaces, UIDs, addresses and time.
func (k *keptScene) translate(recorded string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	require.NoError(k, object.UnmarshalJSON([]byte(k.translateText(recorded))))
	return object
}

func (k *keptScene) translateText(recorded string) string {
	assigned := func(old string) string { return cmp.Or(k.assigned[old], old) }
	text := strings.NewReplacer(keptFrom, k.from, keptTo, k.to).Replace(recorded)
	text = keptUID.ReplaceAllStringFunc(keptAddress.ReplaceAllStringFunc(text, assigned), assigned)
	age := time.Since(k.state.At).Truncate(time.Second)
	return keptTime.ReplaceAllStringFunc(text, func(old string) string {
		then, err := time.Parse(time.RFC3339, old)
		require.NoError(k, err)
		return then.Add(age).Format(time.RFC3339Nano)
	})
}

// caughtUp fails until every pod is available, and behind each Service that selects or mirrors it.
func (k *keptScene) caughtUp(ctx context.Context) error {
	for _, namespace := range []string{k.from, k.to} {
		var deployments appsv1.DeploymentList
		if err := k.Client.List(ctx, &deployments, client.InNamespace(namespace)); err != nil {
			return err
		}
		hasPods := map[string]bool{}
		for _, deployment := range deployments.Items {
			if deployment.Status.ObservedGeneration == 0 || deployment.Status.AvailableReplicas != *deployment.Spec.Replicas {
				return fmt.Errorf("the Deployment %s/%s is not available", namespace, deployment.Name)
			}
			hasPods[deployment.Name] = deployment.Status.AvailableReplicas > 0
		}
		if err := k.servicesCaughtUp(ctx, namespace, hasPods); err != nil {
			return err
		}
	}
	return nil
}

func (k *keptScene) servicesCaughtUp(ctx context.Context, namespace string, hasPods map[string]bool) error {
	var services corev1.ServiceList
	if err := k.Client.List(ctx, &services, client.InNamespace(namespace)); err != nil {
		return err
	}
	for _, service := range services.Items {
		if service.Spec.ClusterIP == "" || !hasPods[service.Spec.Selector["app"]] && len(service.Spec.Selector) > 0 {
			continue
		}
		if found, err := k.reaches(ctx, service.Spec.ClusterIP); len(found) == 0 {
			return cmp.Or(err, fmt.Errorf("nothing is behind Service %s/%s", namespace, service.Name))
		}
	}
	return nil
}
