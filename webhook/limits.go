package webhook

import (
	"cmp"
	"context"
	"net/http"
	"runtime"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/admission/fair"
	"example.com/handover/policy"
)

const (
	// A review takes one of the reviewPlaces, and another for each placeBytes of its objects.
	reviewPlaces = 512
	placeBytes   = 128 << 10
	// largeBodiesAtOnce bounds the reviews of more than placeBytes that are being read, before their namespace is known.
	largeBodiesAtOnce = 4
)

// newLimiter lets one namespace keep half of the processors busy.
func newLimiter() *fair.Limiter {
	return fair.NewLimiter(reviewPlaces, max(1, runtime.GOMAXPROCS(0)/2))
}

// decideFairly decides if the namespace has room for another review.
func (r *replica) decideFairly(ctx context.Context, request admission.Request, decide func(context.Context, admission.Request) (decision, error)) (decision, error) {
	leave, err := r.limiter.Enter(request.Namespace, 1+(len(request.Object.Raw)+len(request.OldObject.Raw))/placeBytes)
	if err != nil {
		return decision{}, noVerdictYet(err)
	}
	defer leave()
	return decide(ctx, request)
}

// checkBudget refuses a write that grows an object from before to after bytes, if that leaves the namespace over its budget.
func (r *replica) checkBudget(namespace string, before, after int) error {
	if err := r.cache.Index.CheckBudget(namespace, before, after, cmp.Or(r.NamespaceBudget, policy.DefaultNamespaceBudget)); err != nil {
		return &refusal{http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge, resultDenied, err.Error() + "."}
	}
	return nil
}

type bodyReadKey struct{}

// limitLargeBodies leaves large reviews in their sockets until there is room to read them.
// The handler calls bodyRead once it has.
func limitLargeBodies(next http.Handler) http.Handler {
	reading := make(chan struct{}, largeBodiesAtOnce)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.ContentLength < 0 || request.ContentLength > placeBytes {
			reading <- struct{}{}
			done := sync.OnceFunc(func() { <-reading })
			defer done()
			// A caller that stalls would otherwise keep its place.
			deadline, _ := request.Context().Deadline()
			_ = http.NewResponseController(w).SetReadDeadline(deadline)
			request = request.WithContext(context.WithValue(request.Context(), bodyReadKey{}, done))
		}
		next.ServeHTTP(w, request)
	})
}

func bodyRead(ctx context.Context) {
	if done, ok := ctx.Value(bodyReadKey{}).(func()); ok {
		done()
	}
}
