package webhook

import (
	"context"
	"fmt"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/policy"
)

const (
	kindIngress   = "Ingress"
	kindService   = "Service"
	kindNamespace = "Namespace"
	kindGateway   = "Gateway"
	kindVolume    = "PersistentVolume"
)

// decision is a verdict that has been acted on.
type decision struct {
	policy.Verdict
	// object is what was written, or for a deletion what was there.
	object metav1.Object
	// record names the ExceptionRecord that the write left, if any.
	record string
}

func (r *replica) review(ctx context.Context, request admission.Request) admission.Response {
	start := time.Now()
	bodyRead(ctx)
	kind, decide := r.deciderFor(request.Kind)
	if asksClosed(ctx) {
		kind, decide = kindClosed, r.decideClosed
	}
	decided, err := r.decideFairly(ctx, request, decide)
	var response admission.Response
	var result string
	if err != nil {
		response, result = respondToError(err)
	} else {
		response, result = respond(decided)
		r.metrics.countDecisions(decided.Verdict)
		if response.Allowed && !isDryRun(request) {
			r.announce(ctx, request, decided)
		}
	}
	r.metrics.requests.WithLabelValues(kind, result).Inc()
	r.metrics.duration.WithLabelValues(kind).Observe(time.Since(start).Seconds())
	r.logReview(request, response, result)
	return response
}

func (r *replica) deciderFor(kind metav1.GroupVersionKind) (string, func(context.Context, admission.Request) (decision, error)) {
	if _, claims := gatewayapi.Claimant(kind.Kind); claims && kind.Group == gatewayapi.Group {
		return kind.Kind, r.decideRoute
	}
	if kind.Group == gatewayapi.Group && kind.Kind == kindGateway {
		return kindGateway, r.decideGateway
	}
	switch kind {
	case metav1.GroupVersionKind{Group: "networking.k8s.io", Version: "v1", Kind: kindIngress}:
		return kindIngress, r.decideIngress
	case metav1.GroupVersionKind{Version: "v1", Kind: kindService}:
		return kindService, r.decideService
	case metav1.GroupVersionKind{Version: "v1", Kind: kindNamespace}:
		return kindNamespace, r.decideNamespace
	case metav1.GroupVersionKind{Version: "v1", Kind: kindVolume}:
		return kindVolume, r.decideVolume
	}
	return "other", func(context.Context, admission.Request) (decision, error) {
		return decision{}, badRequest("it is about %q, which it has no rule for", kind.String())
	}
}

func (r *replica) logReview(request admission.Request, response admission.Response, result string) {
	log := r.Log
	if result == resultAdmitted && len(response.Warnings) == 0 {
		log = log.V(1)
	}
	if !log.Enabled() && result != resultError {
		return
	}
	log = log.WithValues(
		"result", result, "operation", request.Operation, "kind", request.Kind.Kind, "namespace", request.Namespace,
		"name", request.Name, "user", request.UserInfo.Username, "dryRun", isDryRun(request), "request", request.UID)
	switch {
	case result == resultError:
		log.Error(nil, "review", "message", response.Result.Message)
	case response.Allowed:
		log.Info("review", "warnings", response.Warnings)
	default:
		log.Info("review", "message", response.Result.Message)
	}
}

// holdsRoutes reports whether the kind is Ingress, a route or ListenerSet.
func holdsRoutes(kind string) bool {
	_, claims := gatewayapi.Claimant(kind)
	return claims || kind == kindIngress
}

func isDryRun(request admission.Request) bool { return request.DryRun != nil && *request.DryRun }

// objects returns the object as it would be stored and as it was. Either is nil where the operation has none.
func objects[T any, P interface {
	*T
	metav1.Object
}](request admission.Request) (after, before P, err error) {
	decode := func(field string, raw runtime.RawExtension) (P, error) {
		if len(raw.Raw) == 0 {
			return nil, badRequest("its %s is missing", field)
		}
		object := P(new(T))
		if err := json.Unmarshal(raw.Raw, object); err != nil {
			return nil, badRequest("its %s is not a valid %s: %v", field, request.Kind.Kind, err)
		}
		return object, nil
	}
	switch request.Operation {
	case admissionv1.Create:
		after, err = decode("object", request.Object)
	case admissionv1.Delete:
		before, err = decode("oldObject", request.OldObject)
	case admissionv1.Update:
		if after, err = decode("object", request.Object); err == nil {
			before, err = decode("oldObject", request.OldObject)
		}
	default:
		err = badRequest("its operation is %q, not CREATE, UPDATE or DELETE", request.Operation)
	}
	return after, before, err
}

func badRequest(format string, args ...any) error {
	return &refusal{
		code: http.StatusBadRequest, reason: metav1.StatusReasonBadRequest, result: resultError,
		message: "handover cannot judge this review: " + fmt.Sprintf(format, args...),
	}
}
