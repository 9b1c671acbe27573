package kube

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// User returns whom the API server takes the caller for, or "" if it will not say.
func User(ctx context.Context, c client.Writer) string {
	review := &authenticationv1.SelfSubjectReview{}
	if c.Create(ctx, review) != nil {
		return ""
	}
	return review.Status.UserInfo.Username
}
