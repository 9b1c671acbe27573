package preflight

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/survey"
)

type applicationSetSpec struct {
	Template struct {
		Spec struct{ SyncPolicy syncPolicy }
	}
	TemplatePatch                string
	PreservedFields              struct{ Annotations []string }
	IgnoreApplicationDifferences []ignoredDifference
	Strategy                     struct {
		Type        string
		RollingSync struct{ Steps []rolloutStep }
	}
}

type ignoredDifference struct {
	Name                            string
	JSONPointers, JQPathExpressions []string
}

type rolloutStep struct{ MatchExpressions []stepExpression }

type stepExpression struct {
	Key, Operator string
	Values        []string
}

type applicationSet = *survey.Resource[applicationSetSpec]

var applicationSets = survey.Custom[applicationSetSpec]("argoproj.io", "ApplicationSet")

// judgeSet reports the ways in which an ApplicationSet would sync an Application that it generates.
func (a argo) judgeSet(set applicationSet, app *application) {
	skipKept := app.isSkipped() && slices.Contains(set.Spec.PreservedFields.Annotations, argoSkipReconcile)
	switch {
	case skipKept:
	case set.Spec.rolls(app):
		a.report(a.rolling(set, app))
	case set.Spec.restoresAutomation(app.Name):
		a.report(a.regenerating(set, app))
	}
}

// rolls reports whether a RollingSync step covers the Application. The set then turns its automated
// sync off, and starts each sync itself.
func (s applicationSetSpec) rolls(app *application) bool {
	return s.Strategy.Type == "RollingSync" && slices.ContainsFunc(s.Strategy.RollingSync.Steps, func(step rolloutStep) bool {
		return !slices.ContainsFunc(step.MatchExpressions, func(e stepExpression) bool {
			value, labelled := app.Labels[e.Key]
			return (labelled && slices.Contains(e.Values, value)) != (e.Operator == "In")
		})
	})
}

func (s applicationSetSpec) restoresAutomation(app string) bool {
	return (s.Template.Spec.SyncPolicy.isAutomated() || strings.Contains(s.TemplatePatch, "automated")) &&
		!slices.ContainsFunc(s.IgnoreApplicationDifferences, func(ignored ignoredDifference) bool {
			return cmp.Or(ignored.Name, app) == app && slices.ContainsFunc(slices.Concat(ignored.JSONPointers, ignored.JQPathExpressions), func(path string) bool {
				return slices.Contains([]string{"/spec", "/spec/syncPolicy", "/spec/syncPolicy/automated"}, strings.ReplaceAll(path, ".", "/"))
			})
		})
}

func (a argo) rolling(set applicationSet, app *application) Finding {
	preserved, _ := json.Marshal(distinct(append([]string{argoSkipReconcile}, set.Spec.PreservedFields.Annotations...)))
	return Finding{
		Severity: Blocker, Subject: subject(set),
		Found:  fmt.Sprintf("%s syncs %s by RollingSync.", named(set), named(app)),
		Breaks: "It starts a sync whenever the Application is out of sync, whatever its syncPolicy says. " + syncBreaks,
		Fix:    "Have Argo CD skip the Application until Git holds the moved objects. The set's later steps may wait for it." + orExport,
		Commands: []string{
			a.patch(applicationSets.Resource(), set, `{"spec":{"preservedFields":{"annotations":`+string(preserved)+`}}}`),
			a.patch(applications.Resource(), app, `{"metadata":{"annotations":{"`+argoSkipReconcile+`":"true"}}}`),
		},
	}
}

func (a argo) regenerating(set applicationSet, app *application) Finding {
	rule := fmt.Sprintf(`{"name":%q,"jsonPointers":["/spec/syncPolicy"]}`, app.Name)
	patch := `[{"op":"add","path":"/spec/ignoreApplicationDifferences/-","value":` + rule + `}]`
	// Only the first of a set's Applications may create the list, or each would replace the last one's rule.
	a.firstOfSet[set.UID] = cmp.Or(a.firstOfSet[set.UID], app.Name)
	if len(set.Spec.IgnoreApplicationDifferences) == 0 && a.firstOfSet[set.UID] == app.Name {
		patch = `[{"op":"add","path":"/spec/ignoreApplicationDifferences","value":[` + rule + `]}]`
	}
	return Finding{
		Severity: Blocker, Subject: subject(set),
		Found:    fmt.Sprintf("%s generates %s with automated sync.", named(set), named(app)),
		Breaks:   "It turns automated sync back on as soon as that is turned off.",
		Fix:      "Have it ignore that Application's syncPolicy, then pause the Application.",
		Commands: []string{a.patch(applicationSets.Resource(), set, patch), a.patch(applications.Resource(), app, pauseApplication)},
	}
}
