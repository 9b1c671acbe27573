package preflight

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/shared/text"
)

// fileOwnerKeys are the annotations by which OpenShift gives a namespace's pods their user, groups and SELinux level.
var fileOwnerKeys = []string{"openshift.io/sa.scc.uid-range", "openshift.io/sa.scc.supplemental-groups", "openshift.io/sa.scc.mcs"}

// checkUIDRange finds a target whose pods would not own the files that follow. A new namespace gets ranges of its own.
func checkUIDRange(m *move) {
	if len(m.Journal.Volumes) == 0 {
		return
	}
	here, _ := get[*corev1.Namespace](m, "", m.From)
	there, _ := get[*corev1.Namespace](m, "", m.To)
	if here == nil || there == nil {
		return
	}
	var lacking []string
	for _, key := range fileOwnerKeys {
		if value := here.Annotations[key]; value != "" && value != there.Annotations[key] {
			lacking = append(lacking, key+"="+value)
		}
	}
	if len(lacking) == 0 {
		return
	}
	m.report(Finding{
		Severity: Blocker, Subject: subject(there),
		Found:  fmt.Sprintf("The volumes' files were written under %s, which %s lacks.", text.Some(lacking), m.To),
		Breaks: "OpenShift runs the new pods as another user or at another SELinux level, so they may be unable to read their data.",
		Fix: "Accept this finding if the pods choose their own user, or the storage sets the files' owner at each mount. " +
			"Otherwise give the target the same values, which then hold for all its pods:",
		Commands: m.inTarget(kubectl(append([]string{"annotate", "namespace", m.To, "--overwrite"}, lacking...)...)),
	})
}
