// Package admission tests the webhook, installed from the chart, through a real API server.
package admission

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/test/cluster"
)

var (
	c       *cluster.Cluster
	webhook *cluster.Webhook
	// Tests that disturb the replicas or change these options do not run in parallel, and put things back.
	options = cluster.WebhookOptions{Replicas: 2, Proxied: true, Args: []string{"--shutdown-delay=2s"}}
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	cluster.Main(m, cluster.Options{}, func(ctx context.Context, started *cluster.Cluster) (err error) {
		c = started
		webhook, err = c.InstallWebhook(ctx, options)
		return err
	})
}

// reinstall applies chart values until the test ends.
func reinstall(t *testing.T, values string) {
	changed := options
	changed.Values = values
	t.Cleanup(func() { require.NoError(t, webhook.Upgrade(context.WithoutCancel(t.Context()), options)) })
	require.NoError(t, webhook.Upgrade(t.Context(), changed))
}

// teams returns two new namespaces, and a host that no other test uses.
func teams(t *testing.T) (a, b, host string) {
	a, b = c.Namespace(t, "a"), c.Namespace(t, "b")
	return a, b, a + ".example.com"
}

// ingress makes a Prefix rule of each route, spelt host/path, that leads to the Service of its own name.
func ingress(namespace, name string, routes ...string) *networkingv1.Ingress {
	object := &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       networkingv1.IngressSpec{IngressClassName: new("nginx")},
	}
	for _, route := range routes {
		host, path, _ := strings.Cut(route, "/")
		object.Spec.Rules = append(object.Spec.Rules, networkingv1.IngressRule{
			Host: host,
			IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
				Path: "/" + path, PathType: new(networkingv1.PathTypePrefix),
				Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: name, Port: networkingv1.ServiceBackendPort{Number: 80}}},
			}}}},
		})
	}
	return object
}

func alias(namespace, name, target string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: target},
	}
}

func fullName(namespace, name string) string { return name + "." + namespace + ".svc.cluster.local" }

func create[T client.Object](t *testing.T, object T) T {
	t.Helper()
	require.NoError(t, c.Client.Create(t.Context(), object))
	return object
}

// edit patches the object with what change does to it, and leaves it as it was if that is refused.
func edit[T client.Object](t *testing.T, object T, change func(T)) error {
	edited := object.DeepCopyObject().(T)
	change(edited)
	if err := c.Client.Patch(t.Context(), edited, client.MergeFrom(object)); err != nil {
		return err
	}
	return c.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object)
}

func grant(t *testing.T, namespace string, length time.Duration) time.Time {
	t.Helper()
	expires := time.Now().Add(length).Truncate(time.Second)
	require.NoError(t, exception.Grant(t.Context(), c.Client, namespace, exception.Terms{Expires: expires, Reason: "OPS-1"}))
	return expires
}

// denial returns what the user reads after the API server's own preamble.
func denial(t *testing.T, err error) string {
	t.Helper()
	require.True(t, apierrors.IsForbidden(err), "not a denial: %v", err)
	_, message, _ := strings.Cut(err.Error(), `.handover.policy.example.com" denied the request: `)
	return message
}

type warnings struct {
	sync.Mutex
	lines []string
}

func (w *warnings) HandleWarningHeader(_ int, _, text string) {
	w.Lock()
	defer w.Unlock()
	w.lines = append(w.lines, text)
}

// warned returns the warnings that come with a write, which must succeed.
func warned(t *testing.T, write func(client.Client) error) []string {
	t.Helper()
	config, seen := rest.CopyConfig(c.Config), &warnings{}
	config.WarningHandler = seen
	listening, err := client.New(config, client.Options{Mapper: c.Client.RESTMapper(), Scheme: c.Client.Scheme()})
	require.NoError(t, err)
	require.NoError(t, write(listening))
	return seen.lines
}

func createWarned(t *testing.T, object client.Object) []string {
	t.Helper()
	return warned(t, func(api client.Client) error { return api.Create(t.Context(), object) })
}
