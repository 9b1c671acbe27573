package webhook

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/admission/record"
	"example.com/handover/policy"
)

func (r *replica) decideNamespace(ctx context.Context, request admission.Request) (decision, error) {
	after, before, err := objects[corev1.Namespace](request)
	if err != nil {
		return decision{}, err
	}
	var decided decision
	var previous policy.Namespace
	if before != nil {
		decided.object, previous = before, policy.NewNamespace(before)
	}
	if after != nil {
		decided.object = after
		if decided.Verdict, err = r.judgeNamespace(ctx, request.UserInfo, policy.NewNamespace(after), previous); err != nil || decided.Denied() {
			return decided, err
		}
	}
	decided.record, err = r.recordException(ctx, request, before, after, decided.Exception)
	if err != nil && (after == nil || decided.Exception.Status == policy.ExceptionNone) {
		// Nothing may keep an exception open, not even its history.
		r.Log.Error(err, "an exception ends without a record", "namespace", request.Name, "user", request.UserInfo.Username)
	} else if err != nil {
		return decision{}, noVerdictYet(err)
	}
	return decided, nil
}

func (r *replica) recordException(ctx context.Context, request admission.Request, before, after *corev1.Namespace, written policy.Exception) (string, error) {
	var previous policy.Namespace
	if before != nil {
		previous = policy.NewNamespace(before)
	}
	if after != nil && previous.SameException(policy.NewNamespace(after)) {
		return "", nil
	}
	earlier, err := r.engine.Exception(ctx, previous, r.now())
	if err != nil {
		return "", err
	}
	change := record.NamespaceChange{Old: before, Written: after, Before: earlier, After: written}
	// Any tenant may write an exception that covers nothing, and could fill the cluster with records of that.
	if inert(earlier) && inert(written) {
		granter, err := r.mayGrant(ctx, request.UserInfo, cmp.Or(after, before).Name)
		if err != nil {
			return "", err
		}
		change.ShortLived = !granter
	}
	return r.records.NamespaceWrite(ctx, request.AdmissionRequest, change)
}

func inert(exception policy.Exception) bool {
	return exception.Status != policy.ExceptionActive && !exception.Dormant
}

// judgeNamespace asks whether the user may grant only when the answer matters.
func (r *replica) judgeNamespace(ctx context.Context, user authenticationv1.UserInfo, namespace, previous policy.Namespace) (policy.Verdict, error) {
	now, requester := r.now(), policy.Requester{Name: user.Username}
	verdict, err := r.engine.Judge(ctx, policy.NamespaceFacts(namespace, previous, requester), now)
	if err != nil || !slices.ContainsFunc(verdict.Findings, func(f policy.Finding) bool { return f.Rule == policy.RuleExceptionForbidden }) {
		return verdict, err
	}
	if requester.MayGrant, err = r.mayGrant(ctx, user, namespace.Name); err != nil {
		return verdict, noVerdictYet(err)
	}
	if !requester.MayGrant {
		return verdict, nil
	}
	return r.engine.Judge(ctx, policy.NamespaceFacts(namespace, previous, requester), now)
}

// mayGrant asks cluster-wide, with the namespace as the resource's name: a tenant may be cluster-admin within its own.
func (r *replica) mayGrant(ctx context.Context, user authenticationv1.UserInfo, namespace string) (bool, error) {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	review, err := r.api.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "grant", Group: policy.Group, Resource: "exceptions", Name: namespace},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("asking who may grant: %w", err)
	}
	return review.Status.Allowed, nil
}
