package preflight_test

import (
	"encoding/json"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/preflight"
	"example.com/handover/test/cluster"
	"example.com/handover/test/netpolicy"
)

// alone runs a verb on the store, which needs no bridge while it has no Service.
func (w *world) alone(verb, from string, args ...string) cluster.Result {
	return c.Handover(w.Context(), "", append([]string{verb, "statefulset/db", "--from", from}, args...)...)
}

func TestAVolumeFollowsOnceItsNamesakeHasGoneAndNoOtherMoveHoldsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.paste("kubectl delete service/auth deployment/auth --namespace $FROM")
	w.apply(store("replicas: 1", "") + claim("$TO/data-db-0", provisioned))
	w.runningPods(w.from, 1)
	volume, other := w.bound(w.from, "data-db-0").Spec.VolumeName, w.bound(w.to, "data-db-0").Spec.VolumeName
	blockers := func(from, to string) []preflight.Finding {
		var p plan
		result := w.alone("plan", from, "--to", to, "-o", "json")
		require.NoError(t, json.Unmarshal([]byte(result.Stdout), &p), result.Stderr)
		return preflight.Blocking(p.Findings)
	}
	w.requireFindings("blocker StatefulSet/$FROM/db: … their volumes do not follow: …", only("workload", blockers(w.from, w.to)))

	w.paste(`kubectl patch pv ` + other + ` --patch '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}' && kubectl delete pvc data-db-0 --namespace $TO`)
	left := blockers(w.from, w.to)
	w.requireFindings("blocker StatefulSet/$FROM/db: StatefulSet $FROM/db stops before its copy starts, since the volume of its claim data-db-0 follows it.", left)
	assert.Contains(t, left[0].Breaks, "one restart")
	w.must(w.alone("move", w.from, "--to", w.to, "--accept", "downtime", "--yes", "--soak", "0s", "--settle", "0s", "--drain", "0s"))
	assert.Equal(t, volume, w.bound(w.to, "data-db-0").Spec.VolumeName)

	held := only("claim", blockers(w.to, w.other))
	w.requireFindings("blocker PersistentVolumeClaim/$TO/data-db-0: The move $FROM/… still holds PersistentVolume "+volume+".", held)
	require.Len(t, held[0].Commands, 1)
	w.paste(held[0].Commands[0] + " --yes")
	w.requireFindings("blocker StatefulSet/$TO/db: … stops before its copy starts…", blockers(w.to, w.other))
}

func TestAMoverOfVolumesIsToldWhichRoleTheyLack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.installRoles()
	w.apply(claim("$FROM/data", provisioned) + mountsData)
	w.bound(w.from, "data")
	lacking := only("permissions", w.plan(w.mover("handover-planner", "handover-mover")).Findings)
	w.requireFindings("blocker move: The move needs what you may not do: …patch persistentvolumes.", lacking)
	assert.Contains(t, lacking[0].Fix, "handover-volume-mover, bound cluster-wide")
}

func TestCarriedPoliciesLetMembersTalkAcrossTheTwoNamespaces(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.paste("kubectl delete service/auth deployment/auth --namespace $FROM")
	const members = "[{" + storePods + "}]"
	w.apply(store("replicas: 2", "") + networkPolicy("$FROM/db", storePods+", ingress: [{from: "+members+"}], egress: [{to: "+members+"}]"))
	w.runningPods(w.from, 2)
	unaided := w.alone("plan", w.from, "--to", w.to)
	assert.Contains(t, unaided.Stdout, "Its 2 members restart one at a time")
	assert.Contains(t, unaided.Stdout, "--carry network-policy")
	w.must(w.alone("move", w.from, "--to", w.to, "--accept", "downtime", "--carry", "network-policy", "--until", "deploy", "--yes"))

	policies, network := &networkingv1.NetworkPolicyList{}, netpolicy.Network{Namespaces: map[string]map[string]string{}}
	require.NoError(t, c.Client.List(t.Context(), policies))
	network.Policies = policies.Items
	for _, namespace := range []string{w.from, w.to} {
		network.Namespaces[namespace] = map[string]string{corev1.LabelMetadataName: namespace}
	}
	member := func(namespace string) netpolicy.Pod {
		return netpolicy.Pod{Namespace: namespace, Labels: map[string]string{"app": w.names.Replace("$APP"), "tier": "db"}}
	}
	assert.True(t, network.Allows(member(w.from), member(w.to), 2380))
	assert.True(t, network.Allows(member(w.to), member(w.from), 2380))
	assert.False(t, network.Allows(netpolicy.Pod{Namespace: w.to, Labels: map[string]string{"tier": "db"}}, member(w.from), 2380), "another tenant's pod")
}

func TestAReleasesOwnClaimMayFollowToANamespaceThatTheMoveCreates(t *testing.T) {
	t.Parallel()
	w, chart := newWorld(t), t.TempDir()
	require.NoError(t, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml":         {Data: []byte("{apiVersion: v2, name: files, version: 1.0.0}")},
		"templates/all.yaml": {Data: []byte(w.names.Replace(claim("$FROM/data", provisioned) + cronJob("backup", "")))},
	}))
	w.must(c.Helm(t.Context(), "", "install", "files", chart, "--namespace", w.from))
	w.bound(w.from, "data")
	w.must(c.Handover(t.Context(), "", "plan", "--release", "files", "--from", w.from, "--to", w.names.Replace("$NEW"), "--accept", "downtime"))
}
