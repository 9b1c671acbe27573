package exception

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/policy"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func namespaceWith(terms Terms) *corev1.Namespace {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "new"}}
	terms.Expires, terms.Reason = noon.Add(time.Hour), "OPS-1"
	terms.WriteTo(namespace)
	return namespace
}

// admitted asks the rules which of the routes, all held by another namespace, the terms let in.
func admitted(t *testing.T, terms Terms, routes ...policy.Route) []policy.Route {
	t.Helper()
	return admittedBy(t, namespaceWith(terms), noon, routes)
}

func admittedBy(t *testing.T, namespace *corev1.Namespace, now time.Time, routes []policy.Route) []policy.Route {
	t.Helper()
	engine, err := rules()
	require.NoError(t, err)
	index := policy.NewIndex()
	index.SetIngress(&policy.Ingress{Ref: policy.Ref{Namespace: "old", Name: "web"}, Routes: routes})
	written := &policy.Ingress{Ref: policy.Ref{Namespace: "new", Name: "web"}, Routes: routes}
	facts := index.IngressFacts(policy.DefaultSettings(), policy.NewNamespace(namespace), written, nil)
	verdict, err := engine.Judge(t.Context(), facts, now)
	require.NoError(t, err)
	var let []policy.Route
	for _, finding := range verdict.With(policy.EffectExcepted) {
		if finding.Rule == policy.RuleDuplicateIngress {
			let = append(let, finding.Route)
		}
	}
	return let
}

func exact(host, path string) policy.Route {
	return policy.Route{Host: host, Path: path, Match: policy.MatchExact}
}

func TestAnEntryCoversItsRouteAndNoOther(t *testing.T) {
	routes := []policy.Route{
		exact("a.io", "/"), exact("a.io", "/web"), exact("a.io", "/Web"), exact("a.io", "/web/v1"), exact("b.io", "/web/"),
		exact("", "/web"), exact("", "/"), exact("*.a.io", "/web"), exact("a.io", "/v[0-9]{1,3}"), exact("a.io", "/x,b.io"), exact("a.io", "/é ü "),
	}
	for _, route := range routes {
		terms := Terms{Paths: []string{PathOf(route)}}
		assert.Equal(t, []policy.Route{route}, admitted(t, terms, routes...))
		read, active := Active(namespaceWith(terms), noon)
		assert.True(t, active)
		assert.Equal(t, terms.Paths, read.Paths)
	}
}

func TestATypedPathIsReadAsTheRulesReadIt(t *testing.T) {
	for typed, want := range map[string]string{
		" A.io./Web/ ": "a.io/Web", "/api/*": "/api", "/*": "/", "a.io//": "a.io/", "_/x": "_/x", "*.a.io": "*.a.io",
		"https://a.io/web": "", "a.io:80/web": "", "*/web": "", " ": "",
	} {
		entry, err := ParsePath(typed)
		read, active := Active(namespaceWith(Terms{Paths: []string{typed}}), noon)
		assert.Equal(t, want, entry)
		assert.Equal(t, want != "", err == nil, typed)
		if assert.Equal(t, want != "", active, typed) && active {
			assert.Equal(t, []string{want}, read.Paths)
		}
	}
}

func TestTwoGrantsAdmitWhatEachDoesUntilItsOwnEnd(t *testing.T) {
	var routes []policy.Route
	for _, host := range []string{"a.io", "b.io", ""} {
		routes = append(routes, exact(host, "/web"), exact(host, "/pay"))
	}
	all := []Terms{
		{},
		{Hosts: []string{"a.io"}},
		{Hosts: []string{"b.io"}, Peers: []string{"other"}},
		{Paths: []string{"/web"}},
		{Paths: []string{"_/pay", "a.io/web"}},
		{Hosts: []string{"b.io"}, Paths: []string{"/pay"}},
		{Hosts: []string{"a.io"}, Paths: []string{"a.io/web", "b.io"}},
	}
	lets := make([][]policy.Route, len(all))
	for i, terms := range all {
		lets[i] = admitted(t, terms, routes...)
	}
	for i, a := range all {
		for j, b := range all {
			either := map[policy.Route]bool{}
			for _, route := range append(append([]policy.Route{}, lets[i]...), lets[j]...) {
				either[route] = true
			}
			both := namespaceWith(a)
			second := b
			second.Expires, second.Reason = noon.Add(2*time.Hour), "OPS-2"
			EditGrants(both, noon, func(grants []Terms) []Terms { return With(grants, second, noon) })
			got := admittedBy(t, both, noon, routes)
			assert.Len(t, got, len(either), "%v and %v", a, b)
			assert.Subset(t, either, got)
			assert.ElementsMatch(t, lets[j], admittedBy(t, both, noon.Add(time.Hour), routes), "%v has ended, and %v has not", a, b)
			assert.Empty(t, admittedBy(t, both, second.Expires, routes))
			summary, _ := Active(both, noon)
			assert.True(t, summary.Covers(a) && summary.Covers(second), "%v sums up %v and %v", summary, a, b)
			if a.Peers == nil && b.Peers == nil {
				assert.Equal(t, len(either) == len(lets[i]), a.Covers(b), "%v covers %v", a, b)
			}
		}
	}
}

func TestManyRoutesFitInAnAnnotation(t *testing.T) {
	routes := func(count, hosts, pathLength int) (made []policy.Route) {
		for i := range count {
			made = append(made, exact(fmt.Sprintf("shop-%04d.example.com", i%hosts), fmt.Sprintf("/%0*d", pathLength-1, i)))
		}
		return made
	}
	entries, exactly := PathsOf(routes(2000, 40, 27))
	assert.True(t, exactly)
	assert.Len(t, admitted(t, Terms{Paths: entries}, routes(2001, 40, 27)...), 2000)

	entries, exactly = PathsOf(append(routes(2000, 1, 100), exact("small.io", "/web")))
	assert.False(t, exactly)
	assert.Equal(t, []string{"shop-0000.example.com", "small.io/web"}, entries)

	entries, exactly = PathsOf(routes(5000, 5000, 10))
	assert.False(t, exactly)
	assert.Empty(t, entries)

	a, _ := PathsOf(routes(2000, 40, 26))
	b, _ := PathsOf(routes(2000, 40, 27))
	both := namespaceWith(Terms{Paths: a})
	EditGrants(both, noon, func(grants []Terms) []Terms {
		return With(grants, Terms{Expires: noon.Add(time.Hour), Reason: "OPS-2", Paths: b}, noon)
	})
	assert.Contains(t, both.Annotations, policy.AnnotationFurtherGrants)
	assert.NoError(t, apivalidation.ValidateAnnotationsSize(both.Annotations))
}
