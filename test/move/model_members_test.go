package move

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const modelOld, modelNew = 0, 1

type modelRole int

const (
	modelServed modelRole = iota // a workload behind a Service
	modelWorker
	modelSingleton
	modelAddress
	modelRoute
	modelConfiguration
	modelCompanion
)

// modelMember is an object and its counterpart.
type modelMember struct {
	kind schema.GroupVersionKind
	name string
	role modelRole
	// app is the workload that it belongs to.
	app     string
	adopted bool
	// dormant is a workload that was stopped before any move.
	dormant bool
	// base is what the two sides held when they last agreed.
	base  modelContent
	sides [2]modelSide
	// waived is set once the rules no longer say which side should prevail, as after --accept differences.
	waived bool
	// settled is set when it gets no more edits, and movedOn when a later move has taken it.
	settled, movedOn bool
}

type modelSide struct {
	// object is nil if there is none. content is then the last that was seen, as it is for an alias.
	object  *unstructured.Unstructured
	content modelContent
	// deleted and stopped are what a person did, and no verb has undone.
	deleted, stopped bool
}

func newModelMember(object *unstructured.Unstructured, all []*unstructured.Unstructured) *modelMember {
	m := &modelMember{kind: object.GroupVersionKind(), name: object.GetName(), app: object.GetName()}
	switch m.kind.Kind {
	case "Service":
		m.role, m.app = modelAddress, modelText(object, "spec", "selector", "app")
	case "Ingress", "HTTPRoute":
		m.role, m.app = modelRoute, "web"
	case "ConfigMap", "Secret", "ServiceAccount":
		m.role = modelConfiguration
	case "HorizontalPodAutoscaler", "PodDisruptionBudget", "NetworkPolicy":
		m.role = modelCompanion
	default:
		m.role = modelWorker
		if m.kind.Kind == "CronJob" || modelText(object, "spec", "strategy", "type") == "Recreate" {
			m.role = modelSingleton
		}
		if slices.ContainsFunc(all, func(other *unstructured.Unstructured) bool {
			return modelText(other, "spec", "selector", "app") == m.name
		}) {
			m.role = modelServed
		}
	}
	return m
}

func (m *modelMember) String() string   { return m.kind.Kind + "/" + m.name }
func (m *modelMember) isWorkload() bool { return m.role <= modelSingleton }

func (m *modelMember) changed(side int) bool {
	return m.sides[side].content != nil && !maps.Equal(m.sides[side].content, m.base)
}

// differs holds if either side has a change that the other lacks.
func (m *modelMember) differs() bool {
	return m.sides[modelNew].content != nil && !maps.Equal(m.sides[modelOld].content, m.sides[modelNew].content)
}

func (m *modelMember) harmed() bool { return m.sides[modelOld].harmed() || m.sides[modelNew].harmed() }
func (s modelSide) harmed() bool    { return s.deleted || s.stopped }

// active holds for a workload that is meant to run, and for anything else that exists.
func (s modelSide) active() bool {
	if s.object == nil {
		return false
	}
	replicas, counted, _ := unstructured.NestedInt64(s.object.Object, "spec", "replicas")
	suspended, _, _ := unstructured.NestedBool(s.object.Object, "spec", "suspend")
	nodes, _, _ := unstructured.NestedStringMap(s.object.Object, "spec", "template", "spec", "nodeSelector")
	return (replicas > 0 || !counted) && !suspended && (s.object.GetKind() != "DaemonSet" || len(nodes) == 0)
}

func (s modelSide) isAlias() bool {
	return s.object != nil && modelText(s.object, "spec", "type") == "ExternalName"
}

func (s modelSide) forwards() bool {
	return s.isAlias() || s.object != nil && s.object.GetKind() == "Service" && modelText(s.object, "spec", "selector", "app") == ""
}

func modelText(object *unstructured.Unstructured, path ...string) string {
	text, _, _ := unstructured.NestedString(object.Object, path...)
	return text
}

func (w *modelWorld) namespaceOf(side int) string { return []string{w.from, w.to}[side] }

// modelRead returns nil for an object that does not exist.
func (s *scene) modelRead(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object)
	if apierrors.IsNotFound(err) || object.GetDeletionTimestamp() != nil {
		return nil
	}
	require.NoError(s, err)
	return object
}

func (w *modelWorld) look(m *modelMember) {
	for i := range m.sides {
		side := &m.sides[i]
		if side.object = w.modelRead(m.kind, w.namespaceOf(i), m.name); i == modelNew && m.lacksBalancer() {
			side.object = nil
		}
		if side.object != nil && !side.isAlias() {
			side.content = modelContentOf(side.object)
		}
	}
}

// lacksBalancer holds for a copy that is half made, and so counts as missing: its load balancer may take a second write.
func (m *modelMember) lacksBalancer() bool {
	const path = ".spec.type"
	copied := m.sides[modelNew]
	return copied.object != nil && modelText(copied.object, "spec", "type") == "ClusterIP" &&
		m.base[path] == "LoadBalancer" && m.sides[modelOld].content[path] != "ClusterIP"
}

func (w *modelWorld) any(holds func(*modelMember) bool) bool {
	return slices.ContainsFunc(w.members, holds)
}

// modelContent maps the path of each value in an object to that value.
type modelContent map[string]string

// modelNotContent matches what belongs to the cluster or to a move. Whether a workload runs, and where a Service or a
// route leads, are checked apart.
var modelNotContent = regexp.MustCompile(strings.Join([]string{
	`^\.(apiVersion|kind|status)\b`,
	`^\.metadata\.(name|namespace|uid|resourceVersion|generation|creationTimestamp|managedFields|finalizers|ownerReferences)\b`,
	`policy\.example\.com/|deployment\.kubernetes\.io/|deprecated\.daemonset\.|last-applied-configuration`,
	`^\.spec\.(replicas|suspend|selector\.app|clusterIPs?|healthCheckNodePort)\b`,
	`\.(nodePort|backendRefs)\b`,
}, "|"))

func modelContentOf(object *unstructured.Unstructured) modelContent {
	content := modelContent{}
	content.add("", object.Object)
	if object.GetName() == "db" {
		maps.DeleteFunc(content, func(path, _ string) bool { return modelOfMembers.MatchString(path) })
	}
	return content
}

func (c modelContent) add(path string, value any) {
	if modelNotContent.MatchString(path) {
		return
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			c.add(path+"."+key, inner)
		}
	case []any:
		for i, inner := range value {
			c.add(fmt.Sprint(path, ".", i), inner)
		}
	default:
		c[path] = fmt.Sprint(value)
	}
}

// against says where it is not as wanted, or returns "".
func (c modelContent) against(wanted modelContent) string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(c)), maps.Keys(wanted))
	slices.Sort(paths)
	var found []string
	for _, path := range slices.Compact(paths) {
		if c[path] != wanted[path] {
			found = append(found, fmt.Sprintf("%s is %q, not %q", path, c[path], wanted[path]))
		}
	}
	return strings.Join(found, "; ")
}
