package record

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/kube"
)

// A review carries no credential, but an API server keeps its connections to a webhook open, and uses them again.
// A probe is a dry run that the API server sends on to the webhook. The webhook refuses it with the ID of the connection
// that it came by, and the API server relays that. So each ID that a prober hears is of a connection of an API server's.
const (
	// probeName is what the chart's webhook configuration matches.
	probeName = "connection-probe"
	// probesAtOnce is how many idle connections client-go keeps to one host.
	probesAtOnce = 25
	// probeHold keeps a connection busy, so that the next probe takes another.
	probeHold   = 200 * time.Millisecond
	probeRounds = 3
)

// IsProbe reports whether the review is for AnswerProbe.
func IsProbe(request admission.Request) bool { return request.Kind.Kind == "ExceptionRecord" }

// AnswerProbe tells the caller the ID of its own connection.
func AnswerProbe(ctx context.Context) admission.Response {
	time.Sleep(probeHold)
	response := admission.Denied("this name is kept for the webhook's probes")
	response.Result.Details = &metav1.StatusDetails{UID: types.UID(callerOf(ctx).connection())}
	return response
}

type prober struct{ client client.Client }

func newProber(config *rest.Config) (prober, error) {
	config = rest.CopyConfig(config)
	// Over HTTP/2 all probes would share one connection, and reach only one of several API servers.
	config.NextProtos = []string{"http/1.1"}
	c, err := client.New(config, client.Options{Scheme: kube.Scheme()})
	return prober{c}, err
}

// fromAPIServer returns the records whose review is known to have come from an API server. It may miss some.
func (p prober) fromAPIServer(ctx context.Context, records []*v1alpha1.ExceptionRecord) (proven []*v1alpha1.ExceptionRecord) {
	for round := 0; round < probeRounds && len(proven) == 0; round++ {
		heard := make([]string, probesAtOnce)
		var probes sync.WaitGroup
		for i := range heard {
			probes.Go(func() { heard[i] = p.probe(ctx) })
		}
		probes.Wait()
		for _, record := range records {
			if id := record.Annotations[annotationConnection]; id != "" && slices.Contains(heard, id) {
				proven = append(proven, record)
			}
		}
	}
	return proven
}

// probe returns the ID of one of an API server's connections, or "".
func (p prober) probe(ctx context.Context) string {
	err := p.client.Create(ctx, &v1alpha1.ExceptionRecord{
		ObjectMeta: metav1.ObjectMeta{Name: probeName},
		Spec:       v1alpha1.Spec{Action: v1alpha1.Used, Time: metav1.NowMicro()},
		Status:     v1alpha1.Status{Phase: v1alpha1.Admitted},
	}, client.DryRunAll)
	if refused, ok := errors.AsType[*apierrors.StatusError](err); ok && refused.ErrStatus.Details != nil {
		return string(refused.ErrStatus.Details.UID)
	}
	return ""
}
