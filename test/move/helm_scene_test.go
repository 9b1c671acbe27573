package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/test/cluster"
)

const helm3, helm4 = "helm3", "helm"

func eachHelm(t *testing.T, test func(t *testing.T, helm string)) {
	inWays(t, []string{helm3, helm4}, test)
}

// oneHelm is for a test to which the other version adds little. The flag -full runs both.
func oneHelm(t *testing.T, helm string, test func(t *testing.T, helm string)) {
	if *full {
		eachHelm(t, test)
	} else {
		inWays(t, []string{helm}, test)
	}
}

// releaseScene has a release of testdata/chart. It is judged by Helm and the API server alone.
type releaseScene struct {
	*scene
	program, name string
	// values are those of each install and upgrade, as for --set.
	values []string
	// extra is templates for the chart to render too.
	extra string
	// key is the value that the first install gave the chart's Secret.
	key string
}

// These are values for a releaseScene. ID stands for a name that no other scene has.
const withRights, withClaim = "rights=ID", "storage=" + cluster.StorageClass

func newRelease(t *testing.T, helm string, values ...string) *releaseScene {
	return plannedRelease(modelScene(t), helm, values...).installed()
}

func plannedRelease(s *scene, helm string, values ...string) *releaseScene {
	r := &releaseScene{scene: s, program: cluster.Program(s, helm), name: "shop", values: []string{"host=" + s.host}}
	for _, value := range values {
		r.values = append(r.values, strings.ReplaceAll(value, "ID", s.from))
	}
	return r
}

func (r *releaseScene) installed() *releaseScene {
	r.install(r.from)
	r.started()
	r.awaitRollouts()
	r.key = r.keyIn(r.from)
	return r
}

// install also deletes what the install hook leaves, so that a second run of it shows.
func (r *releaseScene) install(namespace string, values ...string) {
	r.Helper()
	r.upgrade(namespace, values...)
	require.NoError(r, r.Client.Delete(r.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "install-hook-ran"}}))
}

func (r *releaseScene) try(namespace string, args ...string) cluster.Result {
	return r.Exec(r.Context(), "", r.program, append(args, "--namespace", namespace)...)
}

func (r *releaseScene) must(namespace string, args ...string) string {
	r.Helper()
	got := r.try(namespace, args...)
	require.NoError(r, got.Err)
	return got.Stdout
}

// pipeline is the command of one.
func (r *releaseScene) pipeline(values ...string) []string {
	return []string{"upgrade", "--install", r.name, "testdata/chart", "--set-literal=extra=" + r.extra, "--set", strings.Join(slices.Concat(r.values, values), ",")}
}

func (r *releaseScene) upgrade(namespace string, values ...string) {
	r.Helper()
	r.must(namespace, r.pipeline(values...)...)
	r.awaitRollouts()
}

// failAtomically returns what Helm says of a run that must fail, at the latest at an invalid object of a kind.
func (r *releaseScene) failAtomically(namespace, kind string) string {
	r.Helper()
	got := r.try(namespace, append(r.pipeline("tag=broken", "broken="+kind), "--atomic", "--timeout=30s")...)
	require.Error(r, got.Err)
	r.awaitRollouts()
	return got.Stderr
}

// awaitRollouts passes over a side whose pods wait for their volume.
func (r *releaseScene) awaitRollouts() {
	r.Helper()
	cluster.Eventually(r, "the Deployments have rolled out", func(context.Context) (err error) {
		for _, namespace := range []string{r.from, r.to} {
			if claim := get[corev1.PersistentVolumeClaim](r.scene, namespace, "files"); claim == nil || claim.Status.Phase == corev1.ClaimBound {
				err = errors.Join(err, modelRolledOut(r.modelRead(appsv1.SchemeGroupVersion.WithKind("Deployment"), namespace, "auth")))
			}
		}
		return err
	})
}

func (r *releaseScene) move(more ...string) result {
	r.Helper()
	return r.do("move", append(more, "--carry=rbac,network-policy", "--accept=downtime")...)
}

// do runs a verb on the release, which must succeed.
func (r *releaseScene) do(verb string, more ...string) result {
	r.Helper()
	return r.expectOf("--release "+r.name, 0, verb, more...)
}

func (r *releaseScene) keyIn(namespace string) string {
	r.Helper()
	secret := get[corev1.Secret](r.scene, namespace, "key")
	require.NotNil(r, secret, "the Secret in %s", namespace)
	return string(secret.Data["key"])
}

func (r *releaseScene) tagIn(namespace string) string {
	return strings.TrimPrefix(r.deployment(namespace, "auth").Spec.Template.Spec.Containers[0].Image, "example.com/auth:")
}

// listed is what helm list shows, as "name status chart".
func (r *releaseScene) listed(namespace string) (releases []string) {
	r.Helper()
	var rows []struct{ Name, Status, Chart string }
	require.NoError(r, json.Unmarshal([]byte(r.must(namespace, "list", "--deployed", "--failed", "--pending", "--uninstalling", "--output=json")), &rows))
	for _, row := range rows {
		releases = append(releases, row.Name+" "+row.Status+" "+row.Chart)
	}
	return releases
}

// manifest names, as Kind/name, what helm uninstall would go through.
func (r *releaseScene) manifest(namespace string) (names []string) {
	r.Helper()
	got := r.try(namespace, "get", "manifest", r.name)
	if strings.Contains(got.Stderr, "release: not found") {
		return nil
	}
	require.NoError(r, got.Err)
	for document := range strings.SplitSeq("\n"+got.Stdout, "\n---") {
		var object metav1.PartialObjectMetadata
		if require.NoError(r, yaml.Unmarshal([]byte(document), &object)); object.Kind != "" {
			names = append(names, object.Kind+"/"+object.Name)
		}
	}
	return names
}

// history is all that Helm tells of the release in a namespace.
func (r *releaseScene) history(namespace string) string {
	r.Helper()
	return r.must(namespace, "history", r.name) + r.must(namespace, "get", "all", r.name)
}

// objectsIn has, by Kind/name, the objects of the chart's kinds in a namespace, but for Helm's records and Kubernetes' own.
// The namespace "" has the scene's ClusterRoles and bindings.
func (r *releaseScene) objectsIn(namespace string) map[string]*unstructured.Unstructured {
	r.Helper()
	kinds := map[string][]string{
		"v1": {"Service", "ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim"}, "apps/v1": {"Deployment"},
		"networking.k8s.io/v1": {"Ingress", "NetworkPolicy"}, "rbac.authorization.k8s.io/v1": {"Role", "RoleBinding"},
	}
	if namespace == "" {
		kinds = map[string][]string{"rbac.authorization.k8s.io/v1": {"ClusterRole", "ClusterRoleBinding"}}
	}
	objects := map[string]*unstructured.Unstructured{}
	for version, names := range kinds {
		for _, kind := range names {
			list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": version, "kind": kind + "List"}}
			require.NoError(r, r.Client.List(r.Context(), list, client.InNamespace(namespace)))
			for _, object := range list.Items {
				name := object.GetName()
				isOthers := name == "default" || name == "kube-root-ca.crt" || object.Object["type"] == "helm.sh/release.v1" || namespace == "" && !strings.HasPrefix(name, r.from)
				if !isOthers && object.GetDeletionTimestamp() == nil {
					objects[kind+"/"+name] = &object
				}
			}
		}
	}
	return objects
}

func (r *releaseScene) namesIn(namespace string) []string {
	return slices.Sorted(maps.Keys(r.objectsIn(namespace)))
}

// recordsIn counts Helm's Secrets, whatever their labels.
func (r *releaseScene) recordsIn(namespace string) int {
	var secrets corev1.SecretList
	require.NoError(r, r.Client.List(r.Context(), &secrets, client.InNamespace(namespace), client.MatchingFields{"type": "helm.sh/release.v1"}))
	return len(secrets.Items)
}

// identities has the UID of each object.
func (r *releaseScene) identities(namespaces ...string) map[string]types.UID {
	uids := map[string]types.UID{}
	for _, namespace := range namespaces {
		for name, object := range r.objectsIn(namespace) {
			uids[namespace+"/"+name] = object.GetUID()
		}
	}
	return uids
}

// contents has each object whole, but for what the cluster assigns and Handover's own marks.
func (r *releaseScene) contents(namespaces ...string) map[string]string {
	marksOf := func(all map[string]string) map[string]string {
		kept := map[string]string{}
		for key, value := range all {
			if !regexp.MustCompile(`^(policy\.example\.com|(deployment|pv|volume|volume\.beta)\.kubernetes\.io)/`).MatchString(key) {
				kept[key] = value
			}
		}
		return kept
	}
	contents := map[string]string{}
	for _, namespace := range namespaces {
		for name, object := range r.objectsIn(namespace) {
			object.Object["metadata"] = []any{marksOf(object.GetLabels()), marksOf(object.GetAnnotations()), object.GetOwnerReferences(), object.GetFinalizers()}
			for _, field := range []string{"status", "spec.clusterIP", "spec.clusterIPs", "spec.volumeName"} {
				unstructured.RemoveNestedField(object.Object, strings.Split(field, ".")...)
			}
			text, err := yaml.Marshal(object.Object)
			require.NoError(r, err)
			contents[namespace+"/"+name] = string(text)
		}
	}
	return contents
}

// assertUnchangedBy covers both namespaces and the cluster's objects.
func (r *releaseScene) assertUnchangedBy(what string, act func()) {
	r.Helper()
	identities, contents := r.identities("", r.from, r.to), r.contents("", r.from, r.to)
	act()
	assert.Equal(r, identities, r.identities("", r.from, r.to), what)
	assert.Equal(r, contents, r.contents("", r.from, r.to), what)
}

// requireRights asks the API server what the chart's Role and ClusterRole give the pods of a namespace.
func (r *releaseScene) requireRights(namespace string) {
	r.Helper()
	if !slices.ContainsFunc(r.values, func(value string) bool { return strings.HasPrefix(value, "rights=") }) {
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), 20*time.Second) // The authorizer's cache follows a watch.
	defer cancel()
	require.NoError(r, cluster.WaitUntil(ctx, "the pods of "+namespace+" have their rights", func(context.Context) error {
		for resource, within := range map[string]string{"endpoints": namespace, "nodes": ""} {
			if !r.mayGet(userOf(namespace, "auth"), resource, within) {
				return errors.New("they may not get " + resource)
			}
		}
		return nil
	}))
}

// requireServedBy holds where a move rests: the old name, the old address and the Ingress lead to pods that lack nothing.
func (r *releaseScene) requireServedBy(namespace string) {
	r.Helper()
	require.Subset(r, r.namesIn(namespace), []string{"ConfigMap/settings", "Deployment/auth", "Ingress/auth", "Service/auth", "ServiceAccount/auth"})
	require.Equal(r, r.key, r.keyIn(namespace), "the generated value")
	require.NotNil(r, r.service(r.from, "auth"), "the old Service")
	r.eventuallyReaches(r.nameIn(r.from), namespace)
	r.eventuallyReaches(r.address, namespace)
	r.requireRights(namespace)
}

func (r *releaseScene) assertNoHookRan() {
	r.Helper()
	assert.NotContains(r, fmt.Sprint(r.namesIn(r.from), r.namesIn(r.to)), "hook-ran")
}
