package workload

import "example.com/handover/internal/shared/controller"

// Controller is what serves an Ingress.
type Controller struct {
	*controller.Profile
	// Dedicated is set if the policy's settings give each Ingress of the class a load balancer.
	Dedicated bool
}

// annotationUses lists the Secrets and ConfigMaps that a controller reads because an annotation names them.
func annotationUses(by Ref, namespace string, annotations map[string]string) []Use {
	u := uses{by: by}
	for _, need := range controller.Needs(annotations, namespace) {
		if need.Kind.IsCopied() {
			u.add(need.Kind.Kind, need.Name, nil)
		}
	}
	return u.found
}
