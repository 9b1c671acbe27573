package gatekeeper_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	opa "github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/gatekeeper"
	"example.com/handover/policy"
)

var now = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

// write is one review. Without an operation it is an audit's.
type write struct {
	operation string
	groups    []string
	object    client.Object
	old       client.Object
	stored    []client.Object
}

func (w write) String() string {
	var lines []string
	for _, object := range append([]client.Object{w.object}, w.stored...) {
		encoded, _ := json.Marshal(object)
		lines = append(lines, string(encoded))
	}
	return strings.Join(lines, "\n")
}

// adapter evaluates the exported template's Rego at the instant now.
type adapter struct {
	t     testing.TB
	query opa.PreparedEvalQuery
	store storage.Store
}

func newAdapter(t testing.TB) *adapter {
	t.Helper()
	bundle, err := gatekeeper.Export(gatekeeper.Options{Settings: policy.DefaultSettings()})
	require.NoError(t, err)
	var template struct {
		Spec struct {
			Targets []struct {
				Code []struct {
					Source struct {
						Rego string
						Libs []string
					}
				}
			}
		}
	}
	roundTrip(t, bundle.Template, &template)
	source := template.Spec.Targets[0].Code[0].Source
	a := &adapter{t: t, store: inmem.New()}
	options := []func(*opa.Rego){opa.Query("[v.msg | v := data.entry.gatekeeper.violation[_]]"), opa.Store(a.store)}
	for i, module := range append(source.Libs, source.Rego) {
		options = append(options, opa.Module(fmt.Sprint(i, ".rego"), module))
	}
	a.query, err = opa.New(options...).PrepareForEval(t.Context())
	require.NoError(t, err)
	return a
}

func (a *adapter) sync(t require.TestingT, stored []client.Object) {
	inventory := map[string]any{}
	for _, object := range stored {
		kind := object.GetObjectKind().GroupVersionKind()
		path := []string{"cluster"}
		if object.GetNamespace() != "" {
			path = []string{"namespace", object.GetNamespace()}
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		require.NoError(t, err)
		require.NoError(t, unstructured.SetNestedField(inventory, fields, append(path, kind.GroupVersion().String(), kind.Kind, object.GetName())...))
	}
	require.NoError(t, storage.WriteOne(a.t.Context(), a.store, storage.AddOp, storage.MustParsePath("/inventory"), inventory))
}

// messages returns what each Constraint reports, as "<its name> <message>", sorted.
func (a *adapter) messages(t require.TestingT, settings policy.Settings, w write) []string {
	a.sync(t, w.stored)
	return a.review(t, settings, w)
}

func (a *adapter) review(t require.TestingT, settings policy.Settings, w write) []string {
	kind := w.object.GetObjectKind().GroupVersionKind()
	review := map[string]any{
		"kind": map[string]string{"group": kind.Group, "kind": kind.Kind}, "operation": w.operation,
		"object": w.object, "oldObject": w.old, "userInfo": map[string]any{"username": "dev", "groups": w.groups},
	}
	bundle, err := gatekeeper.Export(gatekeeper.Options{Settings: settings, GranterGroups: []string{"security"}})
	require.NoError(t, err)
	var all []string
	for _, constraint := range bundle.Constraints {
		if !matchesKind(t, constraint, kind.Kind) {
			continue
		}
		parameters, _, _ := unstructured.NestedMap(constraint.Object, "spec", "parameters")
		var input any
		roundTrip(t, map[string]any{"review": review, "parameters": parameters}, &input)
		results, err := a.query.Eval(a.t.Context(), opa.EvalInput(input), opa.EvalTime(now))
		require.NoError(t, err)
		var messages []string
		roundTrip(t, results[0].Expressions[0].Value, &messages)
		for _, message := range messages {
			all = append(all, constraint.GetName()+" "+strings.TrimSpace(message))
		}
	}
	slices.Sort(all)
	return all
}

func roundTrip(t require.TestingT, from, to any) {
	encoded, err := json.Marshal(from)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, to))
}

func matchesKind(t require.TestingT, constraint *unstructured.Unstructured, kind string) bool {
	var read struct {
		Spec struct {
			Match struct{ Kinds []struct{ Kinds []string } }
		}
	}
	roundTrip(t, constraint, &read)
	return slices.ContainsFunc(read.Spec.Match.Kinds, func(group struct{ Kinds []string }) bool { return slices.Contains(group.Kinds, kind) })
}
