package preflight

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

func sample() []Finding {
	return []Finding{
		{ID: "keda", Subject: "ScaledObject/shop/a", Severity: Blocker, Blocks: true, Found: "One\x1b[2J.", Breaks: "Two.", Fix: "Three:", Commands: []string{"kubectl four"}},
		{ID: "keda", Subject: "ScaledObject/shop/b", Severity: Blocker, Blocks: true},
		{ID: "unseen", Subject: "network-policy", Severity: Unseen, Blocks: true},
		{ID: "image", Severity: Warning},
	}
}

func TestAcceptPassesOneFindingByKeyOrAllByID(t *testing.T) {
	for _, c := range []struct{ accept, journalled, left []string }{
		{nil, nil, []string{"keda:ScaledObject/shop/a", "keda:ScaledObject/shop/b", "unseen:network-policy"}},
		{[]string{"keda:ScaledObject/shop/a", "image"}, []string{"keda:ScaledObject/shop/a"}, []string{"keda:ScaledObject/shop/b", "unseen:network-policy"}},
		// Accepting what a check finds does not accept that it could not look.
		{[]string{"keda", "network-policy"}, []string{"keda:ScaledObject/shop/a", "keda:ScaledObject/shop/b"}, []string{"unseen:network-policy"}},
	} {
		findings := sample()
		require.NoError(t, CheckAccepted(c.accept))
		assert.Equal(t, c.journalled, Accept(findings, c.accept))
		var left []string
		for _, f := range Blocking(findings) {
			left = append(left, f.Key())
		}
		assert.Equal(t, c.left, left)
	}
}

func TestAMisspeltIDIsRefused(t *testing.T) {
	assert.ErrorContains(t, CheckAccepted([]string{"kedda"}), `--accept "kedda": no check has that id; use one of adoption, argo-cd, `)
}

func TestFindingsArePrintedAsText(t *testing.T) {
	var out strings.Builder
	Write(&out, sample()[:1], true)
	assert.Equal(t, `BLOCKER keda:ScaledObject/shop/a
  found:  One\x1b[2J.
  breaks: Two.
  fix:    Three:
            kubectl four

`, out.String())
}

func TestFindingsOfOneCheckAreMerged(t *testing.T) {
	var findings []Finding
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		findings = append(findings, Finding{ID: "volumes", Subject: name, Severity: Blocker, Found: name + ".", Breaks: "Data.", Fix: "Copy it."})
	}
	var out strings.Builder
	Write(&out, findings, false)
	WriteBriefly(&out, findings)
	assert.Equal(t, "BLOCKER volumes:a\n  found:  a.\nBLOCKER volumes:b\n  found:  b.\nBLOCKER volumes:c\n  found:  c.\n  breaks: Data.\n  fix:    Copy it.\n"+
		"  and 2 more of volumes: d and e\n\nBLOCKER volumes: a. And 4 more: b, c, d and e.\n", out.String())
}

func TestTheManualListsEachCheck(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/preflight.md")
	require.NoError(t, err)
	documented, listed := []string{}, []string{stage.ClaimDeletion + " yes"} // The stages find that one.
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| (yes|no) \\|").FindAllStringSubmatch(string(manual), -1) {
		documented = append(documented, row[1]+" "+row[2])
	}
	for _, c := range checks {
		listed = append(listed, c.id+" "+map[bool]string{true: "yes", false: "no"}[c.canBlock])
	}
	assert.ElementsMatch(t, listed, documented)
	assert.Equal(t, distinct(IDs()), IDs(), "an id is used twice")
}

func TestEachAddressHasAnOwnerAndAFate(t *testing.T) {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }
	published := func(class, host string) *networkingv1.Ingress {
		ingress := &networkingv1.Ingress{ObjectMeta: named(class), Spec: networkingv1.IngressSpec{
			IngressClassName: &class, DefaultBackend: &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "auth"}},
		}}
		ingress.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{Hostname: host}}
		return ingress
	}
	service := &corev1.Service{ObjectMeta: named("auth"), Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeLoadBalancer, ClusterIPs: []string{"10.96.0.12"}, Ports: []corev1.ServicePort{{NodePort: 30080, Protocol: "TCP"}}, Selector: map[string]string{"app": "auth"},
	}}
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "203.0.113.7"}}
	pod := &corev1.Pod{ObjectMeta: named("auth-1"), Status: corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: "10.244.0.5"}}}}
	pod.Labels = service.Spec.Selector
	v := view.Of()
	for _, object := range []client.Object{service, pod, published("nginx", "edge.example.com"), published("alb", "alb.example.com"), published("tailscale", "wiki.example.net")} {
		withStatus := view.Unstructured(object)
		withStatus.Object["status"] = tree.Decoded[tree.Node](object)["status"]
		v.Put(withStatus)
	}
	var got []string
	for _, a := range Addresses(Input{View: v, From: "default", To: "authentication", Selecting: []*corev1.Service{service}}) {
		got = append(got, fmt.Sprintf("%s %s of %s: alias %t, bridge %t", a.Kind, a.Value, a.Owner, a.Alias.Survives, a.Bridge.Survives))
	}
	assert.Equal(t, []string{
		"DNS name auth.default.svc.cluster.local of Service default/auth: alias true, bridge true",
		"ClusterIP 10.96.0.12 of Service default/auth: alias true, bridge true",
		"node port 30080/TCP of Service default/auth: alias false, bridge true",
		"load balancer 203.0.113.7 of Service default/auth: alias false, bridge true",
		"Ingress address alb.example.com of Ingress default/alb: alias false, bridge false",
		"Ingress address edge.example.com of the ingress controller: alias true, bridge true",
		"Ingress address wiki.example.net of Ingress default/tailscale: alias false, bridge false",
		"Pod IP 10.244.0.5 of Pod default/auth-1: alias false, bridge false",
	}, got)
}
