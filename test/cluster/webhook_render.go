package cluster

import (
	"cmp"
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const tlsSecret = "local-tls"

// render returns the chart's objects, changed only so that the API server calls loopback.
func (w *Webhook) render(ctx context.Context, options WebhookOptions) ([]*unstructured.Unstructured, error) {
	args := []string{"--no-hooks"}
	if !options.CertManager {
		args = append(args, "--set=tls.secretName="+tlsSecret, "--set-file=tls.caBundle="+w.cluster.pki("ca.crt"))
		if err := w.RenewCertificate(ctx); err != nil {
			return nil, err
		}
	}
	objects, err := w.cluster.renderChart(ctx, cmp.Or(options.Chart, ChartDir()), options.Values, args...)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		switch {
		case isWebhookConfiguration(object):
			err = callAddress(object, w.balancer.address())
		case object.GetKind() == "Certificate" && object.GetName() == "handover":
			err = unstructured.SetNestedStringSlice(object.Object, []string{loopback}, "spec", "ipAddresses")
		}
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// RenewCertificate puts a new certificate in the Secret. The replicas' volumes follow shortly.
func (w *Webhook) RenewCertificate(ctx context.Context) error {
	certPEM, keyPEM, err := w.cluster.CA.Issue("handover")
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ReleaseNamespace, Name: tlsSecret}, Type: corev1.SecretTypeTLS}
	_, err = controllerutil.CreateOrUpdate(ctx, w.cluster.Client, secret, func() error {
		secret.Data = map[string][]byte{corev1.TLSCertKey: certPEM, corev1.TLSPrivateKeyKey: keyPEM}
		return nil
	})
	return err
}

func isWebhookConfiguration(object *unstructured.Unstructured) bool {
	return object.GetKind() == "ValidatingWebhookConfiguration"
}

func callAddress(object *unstructured.Unstructured, address string) error {
	var configuration admissionv1.ValidatingWebhookConfiguration
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &configuration, true)
	if err != nil {
		return err
	}
	for i := range configuration.Webhooks {
		target := &configuration.Webhooks[i].ClientConfig
		target.URL, target.Service = new(fmt.Sprintf("https://%s%s", address, *target.Service.Path)), nil
	}
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&configuration)
	return err
}
