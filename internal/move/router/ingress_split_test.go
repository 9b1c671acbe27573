package router

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/workload"
)

var (
	hosts    = []string{"a.test", "b.test", "c.test"}
	paths    = []string{"/", "/api", "/api/v1", "/shop"}
	services = []string{"web", "shop", "errors"}
)

func randomSpec(random *rand.Rand) *networkingv1.IngressSpec {
	backend := func() *networkingv1.IngressBackend {
		return &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: services[random.IntN(len(services))]}}
	}
	spec := &networkingv1.IngressSpec{}
	if random.IntN(2) == 0 {
		spec.DefaultBackend = backend()
	}
	for _, host := range hosts {
		http := &networkingv1.HTTPIngressRuleValue{}
		for _, path := range paths {
			if random.IntN(4) == 0 {
				kind := []networkingv1.PathType{networkingv1.PathTypePrefix, networkingv1.PathTypeExact}[random.IntN(2)]
				http.Paths = append(http.Paths, networkingv1.HTTPIngressPath{Path: path, PathType: &kind, Backend: *backend()})
			}
		}
		if len(http.Paths) > 0 {
			spec.Rules = append(spec.Rules, networkingv1.IngressRule{Host: host, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: http}})
		}
		if random.IntN(3) == 0 {
			spec.TLS = append(spec.TLS, networkingv1.IngressTLS{Hosts: []string{host}, SecretName: host})
		}
	}
	return spec
}

// answer is a controller that merges Ingresses: the longest path wins, then the host's default, then the catch-all.
func answer(host, path string, specs ...*networkingv1.IngressSpec) string {
	var longest, matched, ofHost, catchAll string
	for _, spec := range specs {
		if spec.DefaultBackend != nil && len(spec.Rules) == 0 {
			catchAll = spec.DefaultBackend.Service.Name
		}
		for _, rule := range spec.Rules {
			if rule.Host != host {
				continue
			}
			if spec.DefaultBackend != nil {
				ofHost = spec.DefaultBackend.Service.Name
			}
			for _, p := range rule.HTTP.Paths {
				if matches(p, path) && len(p.Path) > len(longest) {
					longest, matched = p.Path, p.Backend.Service.Name+certificate(spec, host)
				}
			}
		}
	}
	return cmp.Or(matched, ofHost, catchAll)
}

func matches(p networkingv1.HTTPIngressPath, path string) bool {
	return p.Path == path || *p.PathType == networkingv1.PathTypePrefix && strings.HasPrefix(path, strings.TrimSuffix(p.Path, "/")+"/")
}

func certificate(spec *networkingv1.IngressSpec, host string) string {
	for _, tls := range spec.TLS {
		if tls.Hosts[0] == host {
			return " with " + tls.SecretName
		}
	}
	return ""
}

func TestNoRequestChangesBackendWhenAnIngressIsSplit(t *testing.T) {
	random, split, refused := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 3000 {
		spec := randomSpec(random)
		mine, rest := workload.SplitIngress(&networkingv1.Ingress{Spec: *spec}, "web")
		if !workload.HasRoutes(&mine) || !workload.HasRoutes(&rest) {
			continue
		}
		joined := rest.DeepCopy()
		workload.JoinRoutes(joined, &mine)
		changes := false
		for _, host := range append([]string{"other.test"}, hosts...) {
			for _, path := range append([]string{"/api/v2", "/other"}, paths...) {
				require.Equal(t, answer(host, path, spec), answer(host, path, joined), "%s%s after a rollback of %v", host, path, spec)
				changes = changes || answer(host, path, spec) != answer(host, path, &mine, &rest)
			}
		}
		problem := splitProblem(&networkingv1.Ingress{Spec: *spec}, []string{"web"})
		require.Equal(t, changes, problem != "", "%q for %v", problem, spec)
		if split++; changes {
			refused++
		}
	}
	require.Greater(t, refused, 100)
	require.Greater(t, split-refused, 100)
}
