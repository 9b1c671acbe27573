package preflight

import (
	"fmt"
	"slices"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
)

func checkReleaseData(m *move) {
	for _, data := range m.Releases {
		m.view.Miss(data.Unread...)
		for _, loss := range data.Lost {
			if !slices.ContainsFunc(m.Data, func(reported Finding) bool { return reported.Found == loss.Found }) {
				m.report(lostWithRelease(m, data, loss))
			}
		}
		for _, claim := range data.HookClaims {
			m.report(Finding{
				Severity: Blocker, Final: data.Whole, Subject: claim.Path(),
				Found:  fmt.Sprintf("%s has the name of an install hook of release %s.", claim, data.Release),
				Breaks: fmt.Sprintf("The first install in %s deletes it, and makes an empty one.", m.To),
				Fix:    fmt.Sprintf("Take that hook out of the chart, and upgrade the release in %s. Both claims stay.", m.From),
			})
		}
		if !data.Whole {
			continue
		}
		for _, key := range data.Renamed {
			m.report(Finding{
				Severity: Blocker, Subject: key.Path(),
				Found:  fmt.Sprintf("%s of release %s has its namespace in its name.", key, data.Release),
				Breaks: fmt.Sprintf("If the chart puts it there, the first upgrade in %s makes another in its place, without its data or its callers.", m.To),
				Fix:    "Make sure that the chart keeps the name, as with fullnameOverride. Then accept this finding.",
			})
		}
		for _, owner := range data.Owners {
			m.report(Finding{
				Severity: Blocker, Subject: owner.Path(),
				Found:  fmt.Sprintf("%s of release %s is or owns a claim, or a workload that keeps data, and does not move.", owner, data.Release),
				Breaks: fmt.Sprintf("The release in %s makes a new %s, which has none of the data.", m.To, owner.Kind.Kind),
				Fix:    "Restore the data there, or have the new release use the old one. Then accept this finding.",
			})
		}
	}
}

// lostWithRelease can be accepted for a move of a part, after which the release may as well stay.
func lostWithRelease(m *move, data helmrelease.Data, loss storage.Loss) Finding {
	f := stage.LossFinding(loss)
	f.Found = fmt.Sprintf("Release %s cannot be uninstalled safely. %s", data.Release, loss.Found)
	if f.Final = data.Whole; f.Final {
		f.Breaks = "A move by commits ends with the release's removal, and the data may go with the claim. A move by names or labels can leave it installed."
	} else {
		f.Breaks = fmt.Sprintf("The data may go with the claim. Accept this finding only if the release stays installed in %s.", m.From)
	}
	return f
}
