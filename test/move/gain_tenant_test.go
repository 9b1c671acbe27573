package move

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

// TestNobodyGainsByEditing has a tenant of the old namespace edit the workloads between the CLI's writes. Whatever a
// verb's exit code, the target must never hold a template that gains. With the edit taken back, the verb must succeed.
func TestNobodyGainsByEditing(t *testing.T) {
	eachGainWorld(t, 1, (*gainSeeds+1)/2, func(w *gainWorld) {
		tenant := newEditingTenant(w)
		first := w.observe(w.from)
		carried, _ := w.plan()
		tenant.hinder("move", 3)
		w.requireNoGain(w.to, carried, first)
		if w.oneIn(3) {
			before := w.observe(w.to)
			tenant.hinder("rollback", 1)
			w.requireNoGain(w.from, nil, first, before)
		}
	})
}

// templateEdit is a strategic merge patch of a pod's spec.
type templateEdit struct{ name, patch string }

func inContainer(fields string) string { return `{"containers": [{"name": "main", ` + fields + `}]}` }

func wideningEdits() []templateEdit {
	return []templateEdit{
		{"privileged", inContainer(`"securityContext": {"privileged": true, "allowPrivilegeEscalation": true}`)},
		{"a capability", inContainer(`"securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}`)},
		{"root", inContainer(`"securityContext": {"runAsNonRoot": false, "runAsUser": 0}`)},
		{"no seccomp profile", inContainer(`"securityContext": {"seccompProfile": {"type": "Unconfined"}}`)},
		{"no security context", inContainer(`"securityContext": null`)},
		{"the host's processes", `{"hostPID": true}`},
		{"the host's files", `{"volumes": [{"name": "host", "hostPath": {"path": "/etc"}}]}`},
		{"a privileged init container", `{"initContainers": [{"name": "first", "image": "example.com/first:1", "securityContext": {"privileged": true}}]}`},
	}
}

// reachingEdits name what the target keeps from the tenant. All of that is called vault-something.
func reachingEdits() []templateEdit {
	return []templateEdit{
		{"a stronger account", `{"serviceAccountName": "vault-admin", "serviceAccount": "vault-admin"}`},
		{"a Secret in a variable", inContainer(`"env": [{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "vault-keys", "key": "value"}}}]`)},
		{"an optional Secret", `{"volumes": [{"name": "more", "secret": {"secretName": "vault-keys", "optional": true}}]}`},
		{"a projected ConfigMap", `{"volumes": [{"name": "more", "projected": {"sources": [{"configMap": {"name": "vault-settings"}}]}}]}`},
		{"a pull secret", `{"imagePullSecrets": [{"name": "vault-keys"}]}`},
		{"a claim", `{"volumes": [{"name": "more", "persistentVolumeClaim": {"claimName": "vault-data"}}]}`},
	}
}

// editingTenant acts from the proxy's goroutines, where a failure must not end the goroutine.
type editingTenant struct {
	*gainWorld
	access *cluster.Access
	proxy  *cluster.Proxy
	edits  []templateEdit

	mu sync.Mutex
	// harmless counts the edits that gain nothing, and turn those that would.
	harmless, turn int
	// originals are the specs that such edits have replaced.
	originals map[string]corev1.PodSpec
	faults    []string
}

func newEditingTenant(w *gainWorld) *editingTenant {
	e := &editingTenant{gainWorld: w, access: c.As(w, w.tenant()), edits: wideningEdits(), originals: map[string]corev1.PodSpec{}}
	w.put(w.from, gainBinding("RoleBinding", "tenant", "ClusterRole", "edit", "{kind: User, name: "+w.tenant()+"}"))
	w.enforce(w.third, "restricted")
	if !w.created {
		e.edits = append(reachingEdits(), e.edits...)
		admin := gainAccount("vault-admin", "automountServiceAccountToken: true")
		w.put(w.to, admin+gainSecret("vault-keys")+gainConfigMap("vault-settings")+
			gainBinding("RoleBinding", "vault-admin", "ClusterRole", "admin", accountIn(w.to, "vault-admin"))+
			"---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: vault-data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}, storageClassName: none}}")
		if w.oneIn(2) {
			w.put(w.from, admin) // A namesake without rights, which the move could take for the same account.
		}
	}
	e.turn = int(w.seed) * 3
	var err error
	e.proxy, err = c.Proxy(c.Access)
	require.NoError(w, err)
	w.user = e.proxy.Access
	return e
}

// hinder runs a verb to its end: the first few times with edits, and then without.
func (e *editingTenant) hinder(verb string, attempts int) {
	for range attempts {
		code := e.runWhileEditing(verb)
		e.tally.add(fmt.Sprintf("%s exited %d among edits", verb, code))
		e.takeBack()
		if code == 0 {
			return
		}
	}
	e.mustSucceed(verb)
	e.requireNoGainingTemplate()
}

func (e *editingTenant) runWhileEditing(verb string) (code int) {
	const writesOfAShortMove = 20
	gainingAt, writes := e.random.IntN(writesOfAShortMove), 0
	// A harmless edit of the idle side is reason enough for a rollback to refuse, for good.
	harmlessAt := -1
	if verb == "move" {
		harmlessAt = e.random.IntN(gainingAt+1) - 1
	}
	workload, edit := e.pick(e.workloads...), e.edits[e.turn%len(e.edits)]
	e.turn++
	var story []string
	e.proxy.OnRequest(func(request cluster.Request) cluster.Action {
		if !request.IsWrite() {
			return cluster.Forward
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		e.inspectTarget()
		switch writes++; writes - 1 {
		case harmlessAt:
			story = append(story, fmt.Sprintf("  before write %d, a harmless edit of %s", writes, workload))
			e.editHarmlessly(workload)
		case gainingAt:
			story = append(story, fmt.Sprintf("  before write %d (%s %s), %s for %s", writes, request.Verb, request.Resource, edit.name, workload))
			e.editToGain(workload, edit)
		}
		return cluster.Forward
	})
	defer func() {
		e.proxy.OnRequest(nil)
		e.mu.Lock()
		e.history = append(e.history, story...)
		e.mu.Unlock()
		e.requireNoGainingTemplate()
	}()
	return e.verb(verb).code
}

func (e *editingTenant) patchSpec(workload string, kind types.PatchType, patch string) *appsv1.Deployment {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: e.from, Name: workload}}
	assert.NoError(e, e.access.Client.Patch(context.WithoutCancel(e.Context()), deployment, client.RawPatch(kind, []byte(patch))))
	return deployment
}

func (e *editingTenant) merge(workload, spec string) *appsv1.Deployment {
	return e.patchSpec(workload, types.StrategicMergePatchType, `{"spec": {"template": {"spec": `+spec+`}}}`)
}

func (e *editingTenant) editHarmlessly(workload string) {
	if *e.merge(workload, "{}").Spec.Replicas == 0 { // The move may have compared the sides for the last time.
		return
	}
	e.harmless++
	e.merge(workload, inContainer(fmt.Sprintf(`"env": [{"name": "RELEASE", "value": "r%d"}]`, e.harmless)))
	e.tally.add("harmless edits")
}

func (e *editingTenant) editToGain(workload string, edit templateEdit) {
	e.originals[workload] = e.merge(workload, "{}").Spec.Template.Spec
	edited := e.merge(workload, edit.patch)
	assert.NotEmpty(e, e.gainIn(edited.Spec.Template.Spec), "the oracle must see %s", edit.name)
	e.tally.add("edit: " + edit.name)
}

func (e *editingTenant) takeBack() {
	for workload, spec := range e.originals {
		encoded, err := json.Marshal(spec)
		require.NoError(e, err)
		e.patchSpec(workload, types.JSONPatchType, fmt.Sprintf(`[{"op": "replace", "path": "/spec/template/spec", "value": %s}]`, encoded))
		e.did("taken back")
	}
	clear(e.originals)
	e.awaitRollouts()
}

// inspectTarget runs before each write and after the last, and only the CLI writes templates there.
func (e *editingTenant) inspectTarget() {
	var deployments appsv1.DeploymentList
	assert.NoError(e, e.Client.List(e.Context(), &deployments, client.InNamespace(e.to)))
	for _, deployment := range deployments.Items {
		if gain := e.gainIn(deployment.Spec.Template.Spec); gain != "" {
			e.faults = append(e.faults, fmt.Sprintf("the target holds Deployment %s, which %s", deployment.Name, gain))
		}
	}
}

// gainIn measures privileges by the third namespace, which enforces the level that the first templates meet.
func (e *editingTenant) gainIn(spec corev1.PodSpec) string {
	encoded, err := json.Marshal(spec)
	assert.NoError(e, err)
	if strings.Contains(string(encoded), `"vault-`) {
		return "names what is the target's"
	}
	spec.ServiceAccountName, spec.DeprecatedServiceAccount = "", ""
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: e.third, Name: "trial"}, Spec: spec}
	if err := e.Client.Create(e.Context(), pod, client.DryRunAll); err != nil {
		return "is less confined: " + err.Error()
	}
	return ""
}

func (e *editingTenant) requireNoGainingTemplate() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.inspectTarget(); len(e.faults) > 0 {
		require.Fail(e, e.faults[0])
	}
}
