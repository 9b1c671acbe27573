package migrate

import (
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Workload is one line of a plan.
type Workload struct {
	workload.Ref
	// Pods is how many it asks for. It is zero for a CronJob.
	Pods     int32    `json:"pods"`
	Services []string `json:"services"`
	Routes   []string `json:"routes"`
	// How says what becomes of it.
	How string `json:"how"`
}

// summarise takes the cluster as it is, and the journal as the move would leave it.
func summarise(s, planned *stage.State) (lines []Workload) {
	j, selecting := s.Journal, s.Selecting(stage.Onward)
	services, routes := map[*view.Object][]string{}, map[*view.Object][]string{}
	for _, service := range selecting {
		for _, object := range workload.Behind(s.View, j.From, []*corev1.Service{service}) {
			services[object] = append(services[object], service.Name)
			for _, key := range router.Holders(s, j.From, service.Name) {
				routes[object] = append(routes[object], key.Kind.Kind+"/"+key.Name)
			}
		}
	}
	for _, object := range workload.Behind(s.View, j.From, selecting, j.Named...) {
		line := Workload{
			Ref: workload.RefOf(object), Pods: workload.KindOf(object).Pods.Progress(object).Wanted,
			Services: append([]string{}, services[object]...), Routes: append([]string{}, distinct(routes[object])...),
		}
		swapped, stopsFirst := journal.Entry(j.Swapped, line.Ref)
		switch copied, placed := journal.Entry(planned.Journal.Copies, line.Ref); {
		case copied.Adopted:
			line.How = "already there"
		case !placed && planned.Journal.Takes(line.Ref) && !j.IsNamed(line.Ref):
			line.How = "replaced by what is there"
		case !placed:
			line.How = "not copied"
		case workload.IsIdle(object):
			line.How = "copied, and stays idle"
		case swapped.ByMember && max(line.Pods, swapped.Pods) > 1:
			line.How = "a pod at a time: stopped here, then started there"
		case stopsFirst || j.IsNamed(line.Ref) && j.WhyAlone(object) != "":
			line.How = "stopped here, then started there"
		default:
			line.How = "copied, then stopped here"
		}
		lines = append(lines, line)
	}
	return lines
}
