package exceptions_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

const (
	podSecurity = "pod-security.kubernetes.io/enforce"
	confined    = "ValidatingAdmissionPolicy 'handover-roles'"
	relabel     = `{"metadata": {"labels": {"` + podSecurity + `": "privileged"}}}`
)

// userWith returns a user of that name who holds the ClusterRoles in a namespace, or with none cluster-wide.
func userWith(t *testing.T, name, namespace string, roles ...string) *cluster.Access {
	t.Helper()
	user := c.As(t, name)
	for _, role := range roles {
		create := []string{"create", "clusterrolebinding", name + "-" + role, "--clusterrole", role, "--user", name}
		if namespace != "" {
			create = append([]string{"create", "rolebinding", "--namespace", namespace}, create[2:]...)
		}
		require.NoError(t, c.Kubectl(t.Context(), "", create...).Err)
	}
	return user
}

// awaitRight waits until RBAC lets the user use a verb on Namespaces.
func awaitRight(t *testing.T, user *cluster.Access, verb, namespace string) {
	t.Helper()
	cluster.Eventually(t, "the binding works", func(ctx context.Context) error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Resource: "namespaces", Namespace: namespace},
		}}
		if err := user.Client.Create(ctx, review); err != nil || review.Status.Allowed {
			return err
		}
		return errors.New("not yet")
	})
}

func guardedNamespace(t *testing.T) string {
	t.Helper()
	name := c.Namespace(t, "guarded")
	guard := `{"metadata": {"labels": {"` + podSecurity + `": "restricted"}, "annotations": {"team": "a"}, "finalizers": ["example.com/keep"]}}`
	require.NoError(t, c.Kubectl(t.Context(), "", "patch", "namespace", name, "--patch", guard).Err)
	cluster.Eventually(t, "the policy is in force", func(context.Context) error {
		if tryPatch(t, granter, name, relabel) == nil {
			return errors.New("a granter relabelled the namespace")
		}
		return nil
	})
	return name
}

func tryPatch(t *testing.T, user *cluster.Access, name, patch string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	return user.Client.Patch(t.Context(), namespace, client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll)
}

func TestAGranterWritesOnlyHandoversKeys(t *testing.T) {
	t.Parallel()
	name := guardedNamespace(t)
	local := userWith(t, name, name, "handover-granter")
	awaitRight(t, local, "patch", name)
	for metadata, named := range map[string]string{
		`"labels": {"` + podSecurity + `": "privileged"}`: "and not " + podSecurity + ".",
		`"labels": {"` + podSecurity + `": null}`:         "and not " + podSecurity + ".",
		`"labels": null`: "and not " + podSecurity + ".",
		`"labels": {"empty": "", "` + policy.LabelClosed + `": "true"}`:                      "and not empty.",
		`"labels": {"` + policy.Group + `/tier": "gold"}`:                                    "and not " + policy.Group + "/tier.",
		`"annotations": {"team": "b"}`:                                                       "and not team.",
		`"annotations": null`:                                                                "and not team.",
		`"annotations": {"` + corev1.LastAppliedConfigAnnotation + `": "{}"}`:                "and not " + corev1.LastAppliedConfigAnnotation,
		`"finalizers": null`:                                                                 "finalizers, owners",
		`"ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": "a", "uid": "1"}]`: "finalizers, owners",
	} {
		for _, user := range []*cluster.Access{granter, local} {
			err := tryPatch(t, user, name, `{"metadata": {`+metadata+`}}`)
			assert.ErrorContains(t, err, confined, metadata)
			assert.ErrorContains(t, err, named, metadata)
		}
	}
	stored := namespaceNamed(t, name)
	wanted := stored.DeepCopy()
	wanted.Labels[podSecurity] = "privileged"
	for way, write := range writes(t, granter, stored, wanted) {
		assert.ErrorContains(t, write(), "forbidden", way)
	}

	handover(t, granter, "exception", "grant", name, "--for", "1h", "--reason", "OPS-1", "--host", "a.example.com", "--path", "/a", "--peer", "a")
	assert.NoError(t, tryPatch(t, granter, name, `{"metadata": {"annotations": {"`+policy.AnnotationFurtherGrants+`": "[]"}}}`))
	granter.Shell(t, "", fmt.Sprintf("kubectl label namespace %[1]s %[2]s=true; kubectl label namespace %[1]s %[2]s-; handover exception revoke %[1]s", name, policy.LabelClosed))
	assert.Equal(t, stored.Labels, namespaceNamed(t, name).Labels)
}

func TestAMoverCreatesOnlyBareNamespaces(t *testing.T) {
	t.Parallel()
	name := guardedNamespace(t)
	mover := userWith(t, name, "", "handover-mover")
	awaitRight(t, mover, "create", "")
	create := func(rest string) error {
		return mover.Kubectl(t.Context(), "---\n{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"-new"+rest+"}", "apply", "--dry-run=server", "-f", "-").Err
	}
	assert.NoError(t, create("}"))
	for _, rest := range []string{
		", labels: {" + podSecurity + ": privileged}}", ", annotations: {team: a}}", ", finalizers: [example.com/keep]}",
		", ownerReferences: [{apiVersion: v1, kind: Node, name: a, uid: a}]}", "}, spec: {finalizers: [example.com/keep]}",
	} {
		assert.ErrorContains(t, create(rest), confined, rest)
	}
}

func TestOthersWriteNamespacesAsBefore(t *testing.T) {
	t.Parallel()
	name := guardedNamespace(t)
	c.Apply(t, name, strings.ReplaceAll(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: NAME}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [create, patch]}
  - {apiGroups: [policy.example.com], resources: [exceptions], verbs: [grant]}`, "NAME", name))
	pipeline := userWith(t, name+"-pipeline", "", name)
	admin := userWith(t, name+"-admin", "", "handover-granter", "handover-mover", "cluster-admin")
	owner := userWith(t, name+"-owner", name, "handover-granter", "cluster-admin")
	awaitRight(t, pipeline, "patch", "")
	awaitRight(t, admin, "update", "")
	awaitRight(t, owner, "update", name)

	for _, user := range []*cluster.Access{c.Access, pipeline, admin, owner} {
		assert.NoError(t, tryPatch(t, user, name, relabel))
	}
	for _, user := range []*cluster.Access{c.Access, pipeline, admin} {
		labelled := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "new-", Labels: map[string]string{podSecurity: "baseline"}}}
		assert.NoError(t, user.Client.Create(t.Context(), labelled, client.DryRunAll))
	}
}
