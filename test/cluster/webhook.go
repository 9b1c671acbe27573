package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WebhookOptions say how to install the chart. The zero value gives its defaults, with one replica.
type WebhookOptions struct {
	// Values are chart values, as YAML.
	Values string
	// Replicas is the number of processes.
	Replicas int
	// Args are added to each replica's, and so override them.
	Args []string
	// Proxied sends each replica's API requests through a Proxy of its own.
	Proxied bool
	// CertManager leaves TLS to cert-manager, which must be running. Otherwise the cluster's CA signs a Secret.
	CertManager bool
	// Chart and Program are the paths of another version's chart and handover-webhook. By default they are the checkout's.
	Chart, Program string
}

// Webhook is the installed chart. Its Deployment's Pods are only data: processes on loopback do their work,
// with their ServiceAccount, arguments and volumes, and a balancer stands in for the Service.
type Webhook struct {
	// Replicas is empty with webhook.enabled=false. Upgrade replaces them.
	Replicas []*Replica
	// Client trusts the cluster's CA, and so can call a Replica's URL.
	Client *http.Client

	cluster  *Cluster
	objects  []*unstructured.Unstructured
	balancer *balancer
}

// InstallWebhook installs the chart, and returns once every replica is ready and the API server calls them.
func (c *Cluster) InstallWebhook(ctx context.Context, options WebhookOptions) (*Webhook, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.CA.PEM)
	w := &Webhook{cluster: c, Client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: ReleaseNamespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	if err := client.IgnoreAlreadyExists(c.Client.Create(ctx, namespace)); err != nil {
		return nil, err
	}
	return w, w.Upgrade(ctx, options)
}

// Upgrade installs the chart again with other options. New replicas take over before the old ones stop.
// It also undoes Uninstall.
func (w *Webhook) Upgrade(ctx context.Context, options WebhookOptions) error {
	previous := *w
	var err error
	if w.balancer, err = w.cluster.startBalancer(); err != nil {
		return err
	}
	if w.objects, err = w.render(ctx, options); err != nil {
		return err
	}
	if err := w.roll(ctx, options); err != nil {
		return err
	}
	return previous.retire(ctx, w.objects)
}

// Reconfigure applies the chart and keeps the replicas, as an upgrade has done when its rollout begins.
func (w *Webhook) Reconfigure(ctx context.Context, options WebhookOptions) error {
	objects, err := w.render(ctx, options)
	if err != nil {
		return err
	}
	return w.cluster.ApplyObjects(ctx, objects...)
}

func (w *Webhook) roll(ctx context.Context, options WebhookOptions) error {
	w.Replicas = nil
	others := slices.DeleteFunc(slices.Clone(w.objects), isWebhookConfiguration)
	if err := w.cluster.ApplyObjects(ctx, others...); err != nil {
		return err
	}
	deployment, err := FindObject[appsv1.Deployment](w.objects, "Deployment")
	if deployment == nil || err != nil {
		return err
	}
	if w.Replicas, err = w.cluster.startReplicas(ctx, &deployment.Spec.Template.Spec, options); err != nil {
		return err
	}
	w.balancer.serve(w.Replicas)
	if err := w.cluster.ApplyObjects(ctx, w.objects[slices.IndexFunc(w.objects, isWebhookConfiguration)]); err != nil {
		return err
	}
	return WaitUntil(ctx, "the API server calls the webhook", func(ctx context.Context) error {
		if err := w.probe(ctx); err != nil || w.balancer.used.Load() {
			return err
		}
		return errors.New("it has not connected")
	})
}

// Uninstall removes what helm uninstall --no-hooks would, and returns once the API server no longer calls the webhook.
func (w *Webhook) Uninstall(ctx context.Context) error {
	err := w.retire(ctx, nil)
	w.Replicas, w.objects = nil, nil
	return err
}

// retire deletes the objects that are not kept, and stops the replicas.
func (w *Webhook) retire(ctx context.Context, kept []*unstructured.Unstructured) error {
	if w.balancer == nil {
		return nil
	}
	for _, object := range slices.Backward(w.objects) {
		if object.GetKind() == "CustomResourceDefinition" || slices.ContainsFunc(kept, func(other *unstructured.Unstructured) bool {
			return other.GetKind() == object.GetKind() && other.GetName() == object.GetName()
		}) {
			continue
		}
		if err := client.IgnoreNotFound(w.cluster.Client.Delete(ctx, object)); err != nil {
			return err
		}
	}
	var stopping errgroup.Group
	for _, replica := range w.Replicas {
		stopping.Go(func() error { return replica.remove(ctx, len(kept) > 0) })
	}
	err := stopping.Wait()
	w.balancer.close()
	return errors.Join(err, WaitUntil(ctx, "the API server has let go of the old replicas", w.probe))
}

// probe is a dry run that the webhook sees and admits.
func (w *Webhook) probe(ctx context.Context) error {
	return w.cluster.Client.Create(ctx, &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespacePublic, Name: "probe"},
		Spec: networkingv1.IngressSpec{
			IngressClassName: new("probe"), Rules: []networkingv1.IngressRule{{Host: "probe.handover.invalid"}},
		},
	}, client.DryRunAll)
}
