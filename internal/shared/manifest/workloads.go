package manifest

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/shared/yamltree"
)

func isWorkload(kind schema.GroupKind) bool {
	switch kind.String() {
	case "Pod", "ReplicationController", "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps",
		"Job.batch", "CronJob.batch", "Rollout.argoproj.io":
		return true
	}
	return false
}

// noteWorkload keeps a workload's name and whether it has a controller. Only a closed namespace makes those matter,
// so a workload that cannot be read is no problem, like any other object that is passed over.
func (p *parser) noteWorkload(line int, kind schema.GroupVersionKind, top yamltree.Fields) {
	if !isWorkload(kind.GroupKind()) {
		return
	}
	metadata, workload := top.Under("metadata"), &metav1.PartialObjectMetadata{}
	workload.SetGroupVersionKind(kind)
	workload.Namespace = cmp.Or(metadata.Text("namespace"), p.Namespace)
	if workload.Name, workload.GenerateName = metadata.Text("name"), metadata.Text("generateName"); workload.Name+workload.GenerateName == "" {
		return
	}
	for _, owner := range cmp.Or(metadata.Get("ownerReferences"), &yaml.Node{}).Content {
		reference, _ := yamltree.FieldsOf(owner)
		controls := strings.EqualFold(reference.Text("controller"), "true")
		workload.OwnerReferences = append(workload.OwnerReferences, metav1.OwnerReference{Controller: &controls})
	}
	p.Workloads = append(p.Workloads, Object{Object: workload, Position: p.at(line)})
}
