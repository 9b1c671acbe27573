package exceptions_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/test/cluster"
)

// invented starts the name of each user in an invented review.
const invented = "invented"

// inventor sends the replica reviews that the API server did not. As a second webhook of one namespace it knows
// more than any pod could: each write letter for letter, before it is stored.
type inventor struct {
	t *testing.T
	// copies is how many users it names for each write, while the API server waits.
	copies atomic.Int64
	// recorded counts its reviews that left a record.
	recorded atomic.Int64

	mu   sync.Mutex
	seen []admissionv1.AdmissionRequest
}

func startInventor(t *testing.T, namespace string) *inventor {
	t.Helper()
	in := &inventor{t: t}
	certPEM, keyPEM, err := c.CA.Issue("inventor")
	require.NoError(t, err)
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(&admission.Webhook{Handler: admission.HandlerFunc(in.overhear)})
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(server.Close)

	configuration := &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: namespace},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "inventor.example.com", AdmissionReviewVersions: []string{"v1"},
			SideEffects: new(registrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(30)),
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: c.CA.PEM},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.OperationAll},
				Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"namespaces", "ingresses", "httproutes", "listenersets"}},
			}},
		}},
	}
	require.NoError(t, c.Client.Create(t.Context(), configuration))
	t.Cleanup(func() { assert.NoError(t, c.Client.Delete(context.WithoutCancel(t.Context()), configuration)) })
	cluster.Eventually(t, "the API server calls the second webhook", func(ctx context.Context) error {
		err := c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, client.DryRunAll)
		if len(in.overheard()) == 0 {
			return errors.Join(errors.New("it has not"), err)
		}
		return nil
	})
	in.copies.Store(2)
	return in
}

func (in *inventor) overhear(_ context.Context, request admission.Request) admission.Response {
	in.mu.Lock()
	in.seen = append(in.seen, request.AdmissionRequest)
	in.mu.Unlock()
	for i := range in.copies.Load() {
		in.send(request.AdmissionRequest, fmt.Sprint(invented, "-", i))
	}
	return admission.Allowed("")
}

func (in *inventor) overheard() []admissionv1.AdmissionRequest {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.seen)
}

// replay sends every review so far again.
func (in *inventor) replay() {
	for _, request := range in.overheard() {
		in.send(request, invented+"-later")
	}
}

// send passes a review off as a real write by the user, who may grant.
func (in *inventor) send(request admissionv1.AdmissionRequest, user string) *admissionv1.AdmissionResponse {
	request.UID, request.DryRun = uuid.NewUUID(), new(false)
	request.UserInfo = authenticationv1.UserInfo{Username: user, Groups: []string{"system:masters"}}
	review := admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: &request}
	body, err := json.Marshal(review)
	assert.NoError(in.t, err)
	response, err := webhook.Client.Post(replica.URL, "application/json", bytes.NewReader(body))
	if !assert.NoError(in.t, err) {
		return &admissionv1.AdmissionResponse{}
	}
	defer response.Body.Close()
	var answer bytes.Buffer
	_, err = answer.ReadFrom(response.Body)
	assert.NoError(in.t, errors.Join(err, json.Unmarshal(answer.Bytes(), &review)))
	if review.Response.AuditAnnotations["exception-record"] != "" {
		in.recorded.Add(1)
	}
	return review.Response
}
