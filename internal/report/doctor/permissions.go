package doctor

import (
	"context"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
)

// need is something without which the webhook cannot judge, reserve, record or bridge.
type need struct{ verbs, group, resource, namespace string }

func needs(own string) []need {
	return []need{
		{"get list watch", "", "namespaces", ""},
		{"get list watch", "", "services", ""},
		{"get list watch", "networking.k8s.io", "ingresses", ""},
		{"list watch", "networking.k8s.io", "ingressclasses", ""},
		{"list", "", "pods", ""},
		{"get", "", "persistentvolumeclaims", ""},
		{"get", "", "persistentvolumes", ""},
		{"list", policy.Group, "moves", ""},
		{"list watch create update delete", "discovery.k8s.io", "endpointslices", ""},
		{"get list watch create update delete", "", "endpoints", ""},
		{"patch", "", "services/status", ""},
		{"create", "authorization.k8s.io", "subjectaccessreviews", ""},
		{"create", "", "events", ""},
		{"list watch create patch delete", policy.Group, "exceptionrecords", ""},
		{"get create update", "coordination.k8s.io", "leases", own},
	}
}

func checkPermissions(ctx context.Context, i *installation) ([]Result, error) {
	return i.missingPermissions(ctx, needs)
}

// missingPermissions asks about what needs returns for the release's namespace.
func (i *installation) missingPermissions(ctx context.Context, needs func(own string) []need) ([]Result, error) {
	namespace, err := i.releaseNamespace(ctx)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, n := range needs(namespace) {
		var refused []string
		resource, subresource, _ := strings.Cut(n.resource, "/")
		for verb := range strings.FieldsSeq(n.verbs) {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User:               "system:serviceaccount:" + namespace + ":" + kube.ChartName,
				Groups:             []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace},
				ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: n.group, Resource: resource, Subresource: subresource, Namespace: n.namespace},
			}}
			if err := i.Client.Create(ctx, review); err != nil {
				return nil, err
			}
			if !review.Status.Allowed {
				refused = append(refused, verb)
			}
		}
		if len(refused) > 0 {
			missing = append(missing, strings.Join(refused, ", ")+" "+n.resource)
		}
	}
	if len(missing) > 0 {
		return found(Failed, "ServiceAccount %s/%s may not %s.", namespace, kube.ChartName, strings.Join(missing, "; ")), nil
	}
	return nil, nil
}
