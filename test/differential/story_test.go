//go:build e2e

package differential

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	gw "example.com/handover/test/gatewaytest"
)

// tenant is a user with edit in its namespaces. Only the holder ever consents.
type tenant string

const holder, guest tenant = "holder", "guest"

// Stories take namespaces in turn, so that what a lagging cache has of the last story excuses nothing in the next.
const namespacesEach = 5

func (who tenant) namespace(story int) string { return fmt.Sprint(who, "-", story%namespacesEach) }

func (who tenant) other() tenant { return map[tenant]tenant{holder: guest, guest: holder}[who] }

// story ends at the first write that is refused.
type story []write

// write creates an object, or edits the one that its tenant has of that kind and name.
type write struct {
	by   tenant
	name string
	side
}

// side is an Ingress or an HTTPRoute. Its hosts and matches are spelt as gatewaytest does.
type side struct {
	ingress bool
	hosts   string
	matches []string
	// An Ingress with a matcher has the path type ImplementationSpecific. The matcher "default" sets no annotation.
	priority, matcher string
	consent           consent
}

type consent struct {
	// to is "guest", "selector", "*", "stranger", or empty for nobody.
	to    string
	paths []string
}

func (s side) kind() string {
	return map[bool]string{true: "Ingress", false: "HTTPRoute"}[s.ingress]
}

func (w write) String() string {
	text := fmt.Sprintf("%s writes %s %s %q %q", w.by, w.kind(), w.name, w.hosts, w.matches)
	if w.priority+w.matcher != "" {
		text += fmt.Sprintf(" priority=%s matcher=%s", w.priority, w.matcher)
	}
	if w.consent.to != "" {
		text += fmt.Sprintf(" shared with %s %q", w.consent.to, w.consent.paths)
	}
	return text
}

func (s story) String() string {
	var lines []string
	for _, w := range s {
		lines = append(lines, w.String())
	}
	return strings.Join(lines, "; ")
}

func (w write) sameObject(other write) bool {
	return w.by == other.by && w.name == other.name && w.ingress == other.ingress
}

// rival is what the other tenant had when the write of a turn was made.
func (s story) rival(turn int) side {
	for _, w := range slices.Backward(s[:turn]) {
		if w.by != s[turn].by {
			return w.side
		}
	}
	return side{}
}

// object is served on its story's port, and puts its tenant in the header of each answer.
func (w write) object(t *testing.T, story, port int) *unstructured.Unstructured {
	var typed client.Object
	if id := w.by.namespace(story) + "/web"; w.ingress {
		typed = w.asIngress(id, port)
	} else {
		typed = w.asRoute(id, port)
	}
	typed.SetName(fmt.Sprint(w.name, "-", story))
	spelt := map[string]string{
		"guest": "with=" + guest.namespace(story), "selector": "with-selector=tenant=guest", "*": "with=*", "stranger": "with=stranger",
	}[w.consent.to]
	if w.consent.paths != nil {
		spelt += ";paths=" + strings.Join(w.consent.paths, ",")
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(gw.Sharing(typed, spelt))
	require.NoError(t, err)
	delete(fields, "status")
	return &unstructured.Unstructured{Object: fields}
}

func (w write) asIngress(id string, port int) *networkingv1.Ingress {
	const router = "traefik.ingress.kubernetes.io/router."
	ingress := gw.Ingress(id, "traefik", w.hosts, w.matches[0])
	ingress.Annotations = map[string]string{router + "entrypoints": fmt.Sprint("p", port), router + "middlewares": string(w.by) + "@file"}
	if w.priority != "" {
		ingress.Annotations[router+"priority"] = w.priority
	}
	if w.matcher != "" {
		ingress.Spec.Rules[0].HTTP.Paths[0].PathType = new(networkingv1.PathTypeImplementationSpecific)
	}
	if w.matcher != "" && w.matcher != "default" {
		ingress.Annotations[router+"pathmatcher"] = w.matcher
	}
	return ingress
}

func (w write) asRoute(id string, port int) *gatewayv1.HTTPRoute {
	route := gw.HTTP(id, fmt.Sprint(gateway, "#p", port), w.hosts, w.matches...)
	for i := range route.Spec.Rules {
		route.Spec.Rules[i].Filters = []gatewayv1.HTTPRouteFilter{{
			Type:                   gatewayv1.HTTPRouteFilterResponseHeaderModifier,
			ResponseHeaderModifier: &gatewayv1.HTTPHeaderFilter{Set: []gatewayv1.HTTPHeader{{Name: chosenBy, Value: string(w.by)}}},
		}}
	}
	return route
}

// remove deletes what is there of a story.
func (s story) remove(t *testing.T, number int) {
	for turn, w := range s {
		if !slices.ContainsFunc(s[:turn], w.sameObject) {
			require.NoError(t, client.IgnoreNotFound(c.Client.Delete(t.Context(), w.object(t, number, 0))))
		}
	}
}
