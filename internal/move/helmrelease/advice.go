package helmrelease

import (
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/shared/text"
)

// warning says why the release must stay installed, or is "".
func (d Data) warning() string {
	switch {
	case len(d.HookClaims) > 0:
		return fmt.Sprintf("do not install release %s in %s yet: an install hook would delete %s. Take that hook out of the chart first", d.Release, d.HookClaims[0].Namespace, d.HookClaims[0])
	case len(d.Lost) > 0:
		return fmt.Sprintf("do not uninstall release %s, or data is lost. %s", d.Release, d.Lost[0])
	case len(d.Dropped) > 0:
		return fmt.Sprintf("do not uninstall release %s until you have saved the data of %s, which ends with its pods", d.Release, d.Dropped[0])
	case len(d.Unread) > 0:
		return fmt.Sprintf("do not uninstall release %s: whether that deletes a claim cannot be told, since this user could not %s", d.Release, d.Unread[0])
	}
	return ""
}

// Advice says whether the old release may be uninstalled. It is "" once it has gone. Of a release that has moved in
// part, it says only that it may not.
func Advice(s *stage.State) string {
	j := s.Journal
	if j.Phase == journal.RolledBack {
		return ""
	}
	var advice []string
	for _, data := range DataOf(s) {
		if warning := data.warning(); warning != "" {
			advice = append(advice, warning)
		} else if data.Whole {
			advice = append(advice, adviceOn(s.Aside(), *j.ReleaseNamed(data.Release), data))
		}
	}
	return strings.Join(slices.Compact(slices.DeleteFunc(advice, func(line string) bool { return line == "" })), "\n")
}

func adviceOn(s *stage.State, release journal.Release, data Data) string {
	j, uninstall := s.Journal, []string{"helm", "uninstall", release.Name, "--namespace", release.Storage}
	if data.hasDeleteHooks { // They are for an application's end, and may delete its data.
		uninstall = append(uninstall, "--no-hooks")
	}
	switch old := oldHistory(s, release, ownerHelm); {
	case len(old) == 0 || statusOf(old[0]) == "uninstalled":
		return ""
	case j.Phase != journal.Moved || len(marked(s, release, j.From)) > 0 && (release.Vacated || j.Exported):
		return "do not uninstall the old release yet: the move is not finished"
	case read(old[0]).isVacant():
		return fmt.Sprintf("upgrade release %s in %s from now on. Cleanup removes the old release, or it may be uninstalled, which deletes nothing: %s", release.Name, j.To, text.Command(uninstall...))
	case newHistory(s, release).deployed() == nil:
		return "do not uninstall the old release yet; first run, with your chart and values: " + text.Command("helm", "upgrade", "--install", release.Name, "CHART", "--namespace", j.To)
	}
	return "the old release may be uninstalled, which ends the way back: " + text.Command(uninstall...)
}
