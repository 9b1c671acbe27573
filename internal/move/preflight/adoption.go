package preflight

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/internal/shared/text"
)

// checkAdoption finds what is in the target under a moving object's name, and is no kin of it. Once the move has
// compared the two, a change to either pauses it.
func checkAdoption(m *move) {
	isNew := func(there client.Object) bool {
		_, compared := m.Journal.Bases[workload.RefOf(there).String()]
		return !compared && !m.owns(there)
	}
	for _, w := range m.Workloads {
		for _, next := range m.successors[w.Ref] {
			originals := []podSet{w}
			if next.Ref != w.Ref {
				originals = m.Workloads
			}
			if !m.isCopied(w) && isNew(next.Object) {
				judgeAdopted(m, next, originals)
			}
		}
	}
	if there := m.serviceIn(m.To, m.name); there != nil && !workload.Forwards(there) && isNew(there) {
		if open := moreOpen(there, m.Service); open != "" {
			m.report(Finding{
				Severity: Blocker, Subject: subject(there),
				Found:  fmt.Sprintf("%s would be adopted, and %s.", named(there), open),
				Breaks: "Callers that cannot reach the old pods reach the new.",
				Fix:    "Make the two Services agree.",
			})
		}
	}
}

func judgeAdopted(m *move, next podSet, originals []podSet) {
	at := slices.IndexFunc(originals, func(w podSet) bool { return slices.Equal(repositories(w), repositories(next)) })
	f := Finding{
		Severity: Blocker, Subject: subject(next.Object),
		Breaks: "It may be someone else's, and it gets all the traffic.",
		Fix:    "If it is this application's new release, accept this finding. If not, rename one of the two.",
	}
	if at < 0 {
		f.Found = fmt.Sprintf("%s would be adopted, and runs %s in place of %s.", named(next.Object), text.Some(repositories(next)), text.Some(repositories(originals[0])))
	} else if gained := workload.PowersOf(next.Template).Beyond(workload.PowersOf(originals[at].Template)); len(gained) > 0 {
		f.Found = fmt.Sprintf("%s would be adopted, and its pods have what the old ones lack: %s.", named(next.Object), text.Some(sets.List(gained)))
	} else {
		return
	}
	m.report(f)
}

func repositories(w podSet) (all []string) {
	for _, container := range slices.Concat(w.Template.Spec.InitContainers, w.Template.Spec.Containers) {
		if image, err := name.ParseReference(container.Image); err == nil {
			container.Image = image.Context().Name()
		}
		all = append(all, container.Image)
	}
	return distinct(all)
}

// moreOpen says how a Service lets in callers that the original keeps out, or returns "".
func moreOpen(there, original *corev1.Service) string {
	reach := []corev1.ServiceType{corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer}
	ranges, isBalanced := original.Spec.LoadBalancerSourceRanges, there.Spec.Type == corev1.ServiceTypeLoadBalancer
	switch {
	case slices.Index(reach, there.Spec.Type) > slices.Index(reach, original.Spec.Type):
		return "is of type " + string(there.Spec.Type)
	case len(there.Spec.ExternalIPs) > 0 && len(original.Spec.ExternalIPs) == 0:
		return "has external IPs"
	case isBalanced && len(ranges) > 0 && (len(there.Spec.LoadBalancerSourceRanges) == 0 || !includesAll(ranges, there.Spec.LoadBalancerSourceRanges)):
		return "has wider loadBalancerSourceRanges"
	}
	for _, key := range slices.Sorted(maps.Keys(original.Annotations)) {
		if isBalanced && closesBalancer.MatchString(key) && there.Annotations[key] != original.Annotations[key] {
			return "differs in the annotation " + key
		}
	}
	if needs := controller.Needs(original.Annotations, original.Namespace); !includesAll(controller.Needs(there.Annotations, there.Namespace), needs) {
		return "lacks some of what the annotation " + needs[0].Annotation + " names"
	}
	return ""
}

// closesBalancer matches the annotations by which clouds keep a load balancer private.
var closesBalancer = regexp.MustCompile(`internal|load-balancer-(scheme|type|source-ranges)$`)
