package preflight

import (
	"fmt"

	"example.com/handover/internal/move/survey"
	"example.com/handover/policy"
)

var (
	serviceExports = survey.Custom[struct{}]("multicluster.x-k8s.io", "ServiceExport")
	serviceImports = survey.Custom[struct{}]("multicluster.x-k8s.io", "ServiceImport")
)

// checkServiceExport finds signs, in this cluster, that the Service is shared with others.
func checkServiceExport(m *move) {
	oldName := policy.ServiceHost(m.name, m.From, "clusterset.local")
	if export, _ := serviceExports.Named(m.view, m.From, m.name); export != nil {
		f := Finding{
			Severity: m.unlessBridged(), Subject: subject(export),
			Found:  fmt.Sprintf("%s offers the Service to other clusters as %s.", named(export), oldName),
			Breaks: "An alias cannot be exported, so that name loses this cluster's endpoints.",
			Fix:    fmt.Sprintf("%s Export the Service from %s too, and name each calling cluster with --peer-context.", useBridge, m.To),
		}
		if m.Forward == Bridge {
			f.Breaks = "Other clusters cannot use the new name, because the copy is not exported."
			f.Fix = fmt.Sprintf("Create a ServiceExport in %s, and name each calling cluster with --peer-context.", m.To)
		}
		if there, _ := serviceExports.Named(m.view, m.To, m.name); there == nil || m.Forward == Alias {
			m.report(f)
		}
	}
	if imported, _ := serviceImports.Named(m.view, m.From, m.name); imported != nil {
		if there, _ := serviceImports.Named(m.view, m.To, m.name); there == nil {
			m.report(Finding{
				Severity: Warning, Subject: subject(imported),
				Found:  fmt.Sprintf("%s merges every cluster's export into %s.", named(imported), oldName),
				Breaks: "Exports merge by namespace and name, so the moved copy is a different service from those in other clusters.",
				Fix:    fmt.Sprintf("Move it to %s in each cluster that exports it.", m.To),
			})
		}
	}
}
