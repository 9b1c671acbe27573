package preflight

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

const (
	labelWaypoint          = "istio.io/use-waypoint"
	labelWaypointNamespace = "istio.io/use-waypoint-namespace"
)

type waypointSpec struct {
	Listeners []struct {
		AllowedRoutes struct {
			Namespaces struct {
				From     string
				Selector *metav1.LabelSelector
			}
		}
	}
}

var waypoints = survey.Custom[waypointSpec]("gateway.networking.k8s.io", "Gateway")

// checkIstioWaypoint finds a waypoint that the copies would not get. Istio then sends traffic straight to the pods.
func checkIstioWaypoint(m *move) {
	sourceLabels, targetLabels := survey.NamespaceLabels(m.view, m.From), survey.NamespaceLabels(m.view, m.To)
	labelSets := []map[string]string{m.Service.Labels}
	for _, w := range m.Workloads {
		labelSets = append(labelSets, w.Template.Labels)
	}
	for _, own := range labelSets {
		if before := waypointOf(m.From, own, sourceLabels); before.Name != "" {
			lostWaypoint(m, before, waypointOf(m.To, own, targetLabels), targetLabels)
		}
	}
}

// waypointOf returns the waypoint that an object's labels name, or else its namespace's. It is zero if there is none.
func waypointOf(namespace string, labelSets ...map[string]string) policy.Ref {
	for _, labels := range labelSets {
		if name := labels[labelWaypoint]; name == "none" {
			break
		} else if name != "" {
			return policy.Ref{Namespace: cmp.Or(labels[labelWaypointNamespace], namespace), Name: name}
		}
	}
	return policy.Ref{}
}

func lostWaypoint(m *move, before, after policy.Ref, targetLabels map[string]string) {
	old := &metav1.ObjectMeta{Namespace: before.Namespace, Name: before.Name}
	if gateway, seen := waypoints.Named(m.view, before.Namespace, before.Name); gateway != nil {
		old = &gateway.ObjectMeta
	} else if seen {
		return // Nothing guards the old pods either.
	}
	f := Finding{
		Severity: Blocker, Subject: plainKey("Gateway", old.Namespace, old.Name).Path(),
		Breaks: "Callers of the new name reach the pods directly, past the waypoint's authorization policies and routes.",
		Fix:    fmt.Sprintf("Give %s its waypoint:", m.To),
	}
	lacks := fmt.Sprintf("%s has no Gateway %s", after.Namespace, after.Name)
	if after.Name == "" {
		after, lacks = policy.Ref{Namespace: m.To, Name: before.Name}, m.To+" names none"
		label := []string{"label", "--overwrite", "namespace", m.To, labelWaypoint + "=" + before.Name}
		if before.Namespace != m.From {
			after, label = before, append(label, labelWaypointNamespace+"="+before.Namespace)
		}
		f.Commands = []string{kubectl(label...)}
	}
	switch next, seen := waypoints.Named(m.view, after.Namespace, after.Name); {
	case next == nil && seen && after.Namespace == m.To:
		f.Commands = append([]string{m.copyCommand(waypoints.Resource(), old, after.Name)}, f.Commands...)
	case next == nil && seen:
		f.Fix = fmt.Sprintf("Create the waypoint %s.", after)
	case next != nil && !admits(next, m.To, targetLabels):
		lacks = fmt.Sprintf("Gateway %s does not admit %s", after, m.To)
		f.Fix = fmt.Sprintf("Have its owner add %s to the allowedRoutes of its listener.", m.To)
	case len(f.Commands) == 0:
		return
	}
	f.Found = fmt.Sprintf("Calls pass through the waypoint %s, and %s.", before, lacks)
	if len(f.Commands) > 0 {
		f.Commands = m.inTarget(f.Commands...)
	}
	m.report(f)
}

func admits(waypoint *survey.Resource[waypointSpec], namespace string, labels map[string]string) bool {
	for _, listener := range waypoint.Spec.Listeners {
		switch allowed := listener.AllowedRoutes.Namespaces; allowed.From {
		case "All":
			return true
		case "Selector":
			return workload.Matches(allowed.Selector, labels)
		}
	}
	return waypoint.Namespace == namespace
}
