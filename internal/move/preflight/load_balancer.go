package preflight

import (
	"cmp"

	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
)

func checkLoadBalancers(m *move) {
	for _, ingress := range m.Ingresses {
		if m.hasOwnLoadBalancer(ingress) {
			m.report(Finding{
				Severity: Warning, Subject: subject(ingress),
				Found:  named(ingress) + " has a load balancer of its own.",
				Breaks: "The new Ingress gets another address, and the old address is destroyed with the old Ingress.",
				Fix:    "Lower the TTL of its hosts now, and be ready to repoint DNS and any allow lists. The move keeps the old Ingress until DNS has changed.",
			})
		}
	}
}

func (m *move) hasOwnLoadBalancer(ingress *networkingv1.Ingress) bool {
	served := m.controllerOf(ingress)
	return served.HasOwnBalancer(ingress, served.Dedicated)
}

// controllerOf goes by the name of the class if the input does not know better.
func (m *move) controllerOf(ingress *networkingv1.Ingress) workload.Controller {
	return cmp.Or(m.Controllers[ingress.Name], workload.Controller{Profile: controller.OfClassName(workload.ClassOf(ingress))})
}
