package admission

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"

	"example.com/handover/test/cluster"
)

func post(ctx context.Context, replica *cluster.Replica, body string) (*admissionv1.AdmissionResponse, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, replica.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := webhook.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var review admissionv1.AdmissionReview
	err = json.NewDecoder(response.Body).Decode(&review)
	return review.Response, err
}

func review(kind, operation, object string) string {
	return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","dryRun":true,"kind":` + kind +
		`,"operation":"` + operation + `","object":` + object + `}}`
}

const (
	ingressKind = `{"group":"networking.k8s.io","version":"v1","kind":"Ingress"}`
	freeIngress = `{"metadata":{"namespace":"default","name":"free"},"spec":{"rules":[{"host":"free.example.com"}]}}`
)

func TestABadReviewGetsAClearErrorAndTheServerGoesOn(t *testing.T) {
	t.Parallel()
	replica := webhook.Replicas[0]
	for _, test := range []struct{ body, want string }{
		{"", "request body is empty"},
		{`{"request": `, "unexpected end of JSON input"},
		{`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}`, "which it has no rule for"},
		{review(`{"group":"extensions","version":"v1beta1","kind":"Ingress"}`, "CREATE", freeIngress), `it is about "extensions/v1beta1, Kind=Ingress"`},
		{review(ingressKind, "CREATE", "null"), "its object is missing"},
		{review(ingressKind, "UPDATE", freeIngress), "its oldObject is missing"},
		{review(ingressKind, "CONNECT", freeIngress), `its operation is "CONNECT"`},
		{review(ingressKind, "CREATE", `{"spec":{"rules":"all"}}`), "its object is not a valid Ingress"},
		{review(ingressKind, "CREATE", strings.Repeat("[", 100_000)+strings.Repeat("]", 100_000)), "exceeded max depth"},
		{review(ingressKind, "CREATE", `"`+strings.Repeat("x", 7<<20)+`"`), "request entity is too large; limit is 7340032 bytes"},
	} {
		response, err := post(t.Context(), replica, test.body)
		require.NoError(t, err)
		assert.False(t, response.Allowed)
		assert.Contains(t, response.Result.Message, test.want)
	}
	response, err := post(t.Context(), replica, review(ingressKind, "CREATE", freeIngress))
	require.NoError(t, err)
	assert.True(t, response.Allowed)
}

func TestAStartingReplicaIsNotReadyAndGivesNoVerdict(t *testing.T) {
	replica := webhook.Replicas[0]
	listing, proceed := context.WithCancel(t.Context())
	defer proceed()
	replica.Proxy.OnRequest(func(request cluster.Request) cluster.Action {
		if request.Resource == "ingresses" {
			<-listing.Done()
		}
		return cluster.Forward
	})
	defer replica.Proxy.OnRequest(nil)
	require.NoError(t, replica.Restart())

	var response *admissionv1.AdmissionResponse
	cluster.Eventually(t, "the replica listens", func(ctx context.Context) (err error) {
		response, err = post(ctx, replica, review(ingressKind, "CREATE", freeIngress))
		return err
	})
	assert.False(t, response.Allowed)
	assert.Contains(t, response.Result.Message, "handover has no verdict yet; retry in a few seconds: ingresses are not loaded yet")
	assert.Error(t, replica.Ready(t.Context()))

	proceed()
	require.NoError(t, replica.WaitReady(t.Context()))
}

func TestAReviewEndsWithinTheTimeoutThatItStates(t *testing.T) {
	t.Parallel()
	hurried := &cluster.Replica{URL: webhook.Replicas[0].URL + "?timeout=1ns"}
	response, err := post(t.Context(), hurried, review(ingressKind, "CREATE", freeIngress))
	require.NoError(t, err)
	assert.False(t, response.Allowed)
	assert.Contains(t, response.Result.Message, "context deadline exceeded")
}

func TestDecisionsAreCountedAndLogged(t *testing.T) {
	t.Parallel()
	a := c.Namespace(t, "a")
	denial(t, c.Client.Create(t.Context(), alias(a, "self", fullName(a, "self"))))

	for _, replica := range webhook.Replicas {
		for line := range strings.Lines(replica.Log()) {
			if !strings.HasSuffix(line, "\n") {
				break // The replica is still writing it.
			}
			var entry struct{ Msg, Result, Namespace, Message string }
			require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
			if entry.Namespace != a {
				continue
			}
			assert.Equal(t, "denied", entry.Result)
			assert.Contains(t, entry.Message, "externalname-loop: ")
			for _, series := range []string{
				`handover_admission_decisions_total{result="denied",rule="externalname-loop"}`,
				`handover_admission_requests_total{kind="Service",result="denied"}`,
				`handover_admission_duration_seconds_count{kind="Service"}`,
				`handover_cache_fresh`,
			} {
				lines, err := replica.Metrics(t.Context(), series)
				require.NoError(t, err)
				require.Len(t, lines, 1, series)
				assert.Regexp(t, ` [1-9]\d*$`, lines[0])
			}
			return
		}
	}
	t.Fatal("no replica logged the denial")
}
