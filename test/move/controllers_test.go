package move

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

// nginxRefusal is ingress-nginx's verdict on an Ingress with one route. The oldest Ingress that is no canary serves a
// route, and another is refused if neither has the canary annotation.
func nginxRefusal(incoming *networkingv1.Ingress, stored []networkingv1.Ingress) string {
	const canary = "nginx.ingress.kubernetes.io/canary"
	route := func(ingress *networkingv1.Ingress) string {
		return fmt.Sprintf("host %q and path %q", ingress.Spec.Rules[0].Host, ingress.Spec.Rules[0].HTTP.Paths[0].Path)
	}
	slices.SortStableFunc(stored, func(a, b networkingv1.Ingress) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, other := range stored {
		if other.Namespace == incoming.Namespace && other.Name == incoming.Name || route(&other) != route(incoming) || other.Annotations[canary] == "true" {
			continue
		}
		if other.Annotations[canary]+incoming.Annotations[canary] == "" {
			return fmt.Sprintf("%s is already defined in ingress %s/%s", route(incoming), other.Namespace, other.Name)
		}
		break
	}
	return ""
}

// installNginxWebhook judges the Ingresses that have the label served-by with the scene's old namespace.
func (s *scene) installNginxWebhook() {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		review, incoming, stored := admissionv1.AdmissionReview{Request: &admissionv1.AdmissionRequest{}}, networkingv1.Ingress{}, networkingv1.IngressList{}
		if err := errors.Join(json.NewDecoder(r.Body).Decode(&review), json.Unmarshal(review.Request.Object.Raw, &incoming),
			s.Client.List(r.Context(), &stored, client.MatchingLabels{"served-by": s.from})); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		refusal := nginxRefusal(&incoming, stored.Items)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: refusal == "", Result: &metav1.Status{Message: refusal}}
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.create("", fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %s},
  webhooks: [{name: validate.nginx.ingress.kubernetes.io, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30,
    clientConfig: {url: %q, caBundle: %q}, objectSelector: {matchLabels: {served-by: %[1]s}},
    rules: [{operations: [CREATE, UPDATE], apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses]}]}]}`,
		s.from, server.URL, base64.StdEncoding.EncodeToString(authority)))
	cluster.Eventually(s, "the webhook refuses a duplicate", func(ctx context.Context) error {
		twin := s.ingress(s.from, "auth")
		twin.ObjectMeta = metav1.ObjectMeta{Namespace: s.from, Name: "twin", Labels: twin.Labels}
		if err := s.Client.Create(ctx, twin, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "is already defined") {
			return errors.Join(errors.New("it does not"), err)
		}
		return nil
	})
}

// servedIngress is the scene's Ingress with another class, which may be none, and more metadata.
func (s *scene) servedIngress(class, metadata string, routes ...string) string {
	if class != "" {
		class = "ingressClassName: " + class
	}
	return strings.NewReplacer("ingressClassName: traefik", class, "metadata: {name: auth}", "metadata: {name: auth, "+metadata+"}").Replace(ingressOf("auth", s.host, routes...))
}

func TestIngressNginxIsKnownByItsWebhookAndAdmitsEachWrite(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	const clientCA = "nginx.ingress.kubernetes.io/auth-tls-secret"
	s.start(workloadOf("auth", "example.com/auth:1") + "---\n{apiVersion: v1, kind: Secret, metadata: {name: clients}, stringData: {ca.crt: made-up}}\n" +
		s.servedIngress("", fmt.Sprintf("labels: {served-by: %[1]s}, annotations: {%s: %[1]s/clients}", s.from, clientCA), "/=auth"))
	assert.Contains(t, s.expect(0, "plan").stdout, "is generic, for a controller with no profile")
	s.installNginxWebhook()
	assert.Contains(t, s.expect(0, "plan").stdout, "is ingress-nginx. It has not carried traffic")

	s.expect(0, "move", "--until", "deploy")
	s.expect(0, "move", "--until", "overlap")
	assert.Equal(t, "present true X-Handover-Canary", canaryState(s.ingress(s.to, "auth")))
	s.expect(0, "move")
	s.assertMoved()
	assert.Equal(t, "present", canaryState(s.ingress(s.to, "auth")))
	assert.Equal(t, s.to+"/clients", s.ingress(s.to, "auth").Annotations[clientCA])
	require.NotNil(t, get[corev1.Secret](s, s.to, "clients"))

	s.expect(0, "rollback")
	s.assertRolledBack()
}

func TestAMinionAndARedirectMoveWithoutAViolation(t *testing.T) {
	t.Parallel()
	for name, ingresses := range map[string]func(*scene) string{
		"f5": func(s *scene) string {
			s.create("", "{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: "+s.from+"}, spec: {controller: nginx.org/ingress-controller}}")
			return s.servedIngress(s.from, "annotations: {nginx.org/mergeable-ingress-type: minion}", "/=auth") + fmt.Sprintf(`---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: master, annotations: {nginx.org/mergeable-ingress-type: master}},
  spec: {ingressClassName: %s, rules: [{host: %s}]}}`, s.from, s.host)
		},
		"alb": func(s *scene) string {
			return strings.Replace(s.servedIngress("alb", `annotations: {alb.ingress.kubernetes.io/group.name: shared,
    alb.ingress.kubernetes.io/actions.tls: '{"type":"redirect","redirectConfig":{"protocol":"HTTPS","port":"443"}}'}`, "/=tls", "/=auth"), "number: 80", "name: use-annotation", 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := emptyScene(t, c)
			s.start(workloadOf("auth", "example.com/auth:1") + ingresses(s))
			routes := s.ingress(s.from, "auth").Spec
			s.expect(0, "move")
			s.assertMoved()
			assert.Equal(t, routes, s.ingress(s.to, "auth").Spec)
			var audited struct{ Findings []struct{ Message string } }
			require.NoError(t, json.Unmarshal([]byte(s.run("", "audit", "--output", "json").stdout), &audited))
			assert.NotContains(t, fmt.Sprint(audited.Findings), s.host)
			s.expect(0, "rollback")
			s.assertRolledBack()
		})
	}
}

func TestAnUnknownControllerIsRefusedWithTheKnownOnes(t *testing.T) {
	t.Parallel()
	s := &scene{TB: t, Cluster: c, user: c.Access, from: "old", to: "new"}
	assert.Contains(t, s.expect(2, "plan", "--controller", "nginx").stderr, `--controller: there is no controller profile "nginx"; use one of ingress-nginx, traefik,`)
}
