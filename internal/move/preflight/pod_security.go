package preflight

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

const podSecurityEnforce = workload.PodSecurityPrefix + "enforce"

var violated = regexp.MustCompile(`violates PodSecurity "(\w+):`)

// withDefaultLevel labels the source with the cluster's default level, if the target chooses its own and might be
// below that. No object states the default, so a Pod that only the level privileged admits is tried.
func withDefaultLevel(m *move, source, target *corev1.Namespace) *corev1.Namespace {
	if level := target.Labels[podSecurityEnforce]; source.Labels[podSecurityEnforce] != "" || level == "" || level == "restricted" {
		return source
	}
	ctx, c := m.view.Client()
	err := c.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: source.Name, GenerateName: "handover-"},
		Spec:       corev1.PodSpec{HostIPC: true, Containers: []corev1.Container{{Name: "trial", Image: "trial"}}},
	}, client.DryRunAll)
	if refused := violated.FindStringSubmatch(fmt.Sprint(err)); refused != nil {
		source = source.DeepCopy()
		metav1.SetMetaDataLabel(&source.ObjectMeta, podSecurityEnforce, refused[1])
	} else if err != nil && !stage.IsAdmissionRefusal(err) {
		m.view.Miss(view.NewGap("create a Pod in "+source.Name+" as a dry run", err))
	}
	return source
}

// weakerPodSecurity returns what the source enforces, if the target enforces less. An older version of a level forbids less.
func weakerPodSecurity(source, target *corev1.Namespace) string {
	strength := func(namespace *corev1.Namespace) (level int, pinned *version.Version) {
		pinned, _ = version.ParseGeneric(namespace.Labels[podSecurityEnforce+"-version"]) // It is nil for the latest.
		return slices.Index([]string{"baseline", "restricted"}, namespace.Labels[podSecurityEnforce]), pinned
	}
	before, versionBefore := strength(source)
	after, versionAfter := strength(target)
	switch level := source.Labels[podSecurityEnforce]; {
	case after < before:
		return level
	case after == before && before >= 0 && versionAfter != nil && (versionBefore == nil || versionAfter.LessThan(versionBefore)):
		return level + ":" + cmp.Or(source.Labels[podSecurityEnforce+"-version"], "latest")
	}
	return ""
}
