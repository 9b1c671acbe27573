package move

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

// modelPatience is short, so that a run of many seeds is not held up by those that fail.
const modelPatience = 40 * time.Second

func (w *modelWorld) await(what string, check func(context.Context) error) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), modelPatience)
	defer cancel()
	require.NoError(w, cluster.WaitUntil(ctx, what, func(context.Context) error { return check(w.Context()) }))
}

// settle waits for the rollouts that edits have begun, since a move may refuse one that is unfinished.
func (w *modelWorld) settle() {
	w.Helper()
	for _, m := range w.members {
		for side := range m.sides {
			if m.kind.Group == "apps" && m.sides[side].object != nil {
				w.await(fmt.Sprintf("%s has rolled out in %s", m, w.namespaceOf(side)), func(context.Context) error {
					return modelRolledOut(w.modelRead(m.kind, w.namespaceOf(side), m.name))
				})
			}
		}
	}
	w.awaitCallers()
}

func modelRolledOut(workload *unstructured.Unstructured) error {
	if workload == nil {
		return nil
	}
	number := func(path ...string) int64 {
		n, _, _ := unstructured.NestedInt64(workload.Object, path...)
		return n
	}
	wanted, counts := number("spec", "replicas"), []string{"replicas", "updatedReplicas", "availableReplicas"}
	if workload.GetKind() == "DaemonSet" {
		wanted, counts = number("status", "desiredNumberScheduled"), []string{"updatedNumberScheduled", "numberAvailable"}
	}
	if number("status", "observedGeneration") < workload.GetGeneration() ||
		slices.ContainsFunc(counts, func(count string) bool { return number("status", count) != wanted }) {
		return fmt.Errorf("its status is %v", workload.Object["status"])
	}
	return nil
}

// checkInvariants holds after every run, even one that was killed.
func (w *modelWorld) checkInvariants() {
	w.Helper()
	for _, m := range w.members {
		switch m.role {
		case modelSingleton:
			require.LessOrEqual(w, len(w.placesOf(m)), 1, "%s runs twice", m)
		case modelConfiguration:
			for side := range m.sides {
				needed := w.any(func(user *modelMember) bool {
					return user.isWorkload() && user.app == m.app && user.sides[side].active()
				})
				require.False(w, needed && m.sides[side].object == nil && !m.harmed(), "pods run in %s without %s", w.namespaceOf(side), m)
			}
		}
	}
	w.awaitCallers()
}

// placesOf returns the namespaces in which a singleton has pods, or is meant to.
func (w *modelWorld) placesOf(m *modelMember) (places []string) {
	for _, namespace := range []string{w.from, w.to, w.third} {
		if namespace == "" {
			continue
		}
		var pods corev1.PodList
		require.NoError(w, w.Client.List(w.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{"app": m.app}))
		if len(pods.Items) > 0 || (modelSide{object: w.modelRead(m.kind, namespace, m.name)}).active() {
			places = append(places, namespace)
		}
	}
	return places
}

// awaitCallers gives the controllers a moment. An alias that is half made has a gap, which is documented.
func (w *modelWorld) awaitCallers() {
	w.Helper()
	if w.interrupted && w.way == "alias" {
		return
	}
	for _, m := range w.members {
		retired := w.cleaned && w.phase == "moved" && m.role == modelAddress && m.sides[modelOld].object == nil
		if retired || m.hasData() && w.interrupted || slices.Contains(w.broken, m.app) || m.role != modelAddress && m.role != modelRoute {
			continue
		}
		w.await(m.String()+" leads to live pods", func(ctx context.Context) error {
			names := []string{serviceName(m.name, w.from)}
			if m.role == modelRoute {
				names = slices.Concat(modelBackends(m.sides[modelOld].object), modelBackends(m.sides[modelNew].object))
			}
			return w.answer(ctx, names, m.harmed())
		})
	}
}

func (w *modelWorld) answer(ctx context.Context, names []string, mayBeNone bool) error {
	if len(names) == 0 && !mayBeNone {
		return errors.New("it is on neither side")
	}
	for _, name := range names {
		if answered, err := w.routingBy(w.Client).answers(ctx, name); !answered {
			return errors.Join(errors.New(name+" leads nowhere"), err)
		}
	}
	return nil
}

// modelBackends returns the names of the Services to which a route sends requests.
func modelBackends(route *unstructured.Unstructured) (names []string) {
	if route == nil {
		return nil
	}
	if route.GetKind() == "Ingress" {
		return []string{serviceName("web", route.GetNamespace())}
	}
	rules, _, _ := unstructured.NestedSlice(route.Object, "spec", "rules")
	for _, rule := range rules {
		backends, _, _ := unstructured.NestedSlice(rule.(map[string]any), "backendRefs")
		for _, backend := range backends {
			fields := backend.(map[string]any)
			namespace, elsewhere := fields["namespace"].(string)
			if !elsewhere {
				namespace = route.GetNamespace()
			}
			if fields["weight"] != int64(0) {
				names = append(names, serviceName(fmt.Sprint(fields["name"]), namespace))
			}
		}
	}
	return names
}
