package preflight

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
)

type monitor = survey.Resource[carry.MonitorSpec]

var (
	serviceMonitors = survey.Custom[carry.MonitorSpec]("monitoring.coreos.com", "ServiceMonitor")
	podMonitors     = survey.Custom[carry.MonitorSpec]("monitoring.coreos.com", "PodMonitor")
)

func checkMonitors(m *move) {
	ofServices, ofPods := serviceMonitors.All(m.view), podMonitors.All(m.view)
	for _, one := range m.eachService() {
		lostServiceMonitors(one, ofServices)
	}
	for _, one := range m.eachMember() {
		lostMonitors(one, ofPods, one.selects, one.selects)
	}
}

// lostServiceMonitors matches the new side by the copy's labels, which lack the marks of the tool that deployed the original.
func lostServiceMonitors(m *move, all []*monitor) {
	copied := &corev1.Service{ObjectMeta: workload.CleanMeta(&m.Service.ObjectMeta, m.To)}
	if there := m.serviceIn(m.To, m.name); there != nil {
		copied = there
	}
	selects := func(service *corev1.Service) func(*metav1.LabelSelector) bool {
		return func(selector *metav1.LabelSelector) bool { return workload.Matches(selector, service.Labels) }
	}
	lostMonitors(m, all, selects(m.Service), selects(copied))
}

func lostMonitors(m *move, all []*monitor, selectsOld, selectsNew func(*metav1.LabelSelector) bool) {
	if slices.ContainsFunc(all, func(mon *monitor) bool {
		return mon.Spec.Watches(mon.Namespace, m.To) && selectsNew(&mon.Spec.Selector)
	}) {
		return
	}
	for _, mon := range all {
		if !mon.Spec.Watches(mon.Namespace, m.From) || !selectsOld(&mon.Spec.Selector) {
			continue
		}
		f := Finding{
			Severity: Warning, Subject: subject(mon),
			Found:  fmt.Sprintf("%s scrapes it in %s only.", named(mon), m.From),
			Breaks: "The new pods are not scraped, so their alerts and any metrics gate have no data.",
			Fix:    fmt.Sprintf("List both %s and %s in its namespaceSelector, or create one in %[2]s.", m.From, m.To),
		}
		if !selectsNew(&mon.Spec.Selector) {
			f.Found = fmt.Sprintf("%s selects the Service by %s, which its copy does not match.", named(mon), metav1.FormatLabelSelector(&mon.Spec.Selector))
			f.Fix = fmt.Sprintf("A copy loses the labels by which Argo CD or Flux track the original. Select it by another label, in %s too.", m.To)
		}
		m.report(f)
	}
}
