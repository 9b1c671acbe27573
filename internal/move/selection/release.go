package selection

import (
	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/workload"
)

// chooseRelease takes the set from the manifest that Helm keeps, which has the subcharts' objects too.
func (r *resolver) chooseRelease(name string) error {
	listed, err := helmrelease.Lists(r.State, name)
	r.chooseMatching(func(ref workload.Ref, _ labels.Set) bool { return listed.Has(ref) })
	return err
}
