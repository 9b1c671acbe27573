package webhook

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/policy"
)

const (
	denialsShown  = 50
	warningsShown = 8
	// Past 4096 characters of warnings in all, the API server cuts each one short. The rest is left to others.
	warningsBudget = 3500
)

func respond(decided decision) (admission.Response, string) {
	if denials := decided.With(policy.EffectDeny); len(denials) > 0 {
		response := admission.Denied(denialText(denials, decided.Omitted))
		response.AuditAnnotations = map[string]string{"denied-by": ruleNames(denials)}
		return response, resultDenied
	}
	response := admission.Allowed("").WithWarnings(warningLines(decided.Findings, decided.Omitted)...)
	response.AuditAnnotations = map[string]string{}
	for key, value := range map[string]string{
		"warned-by":        ruleNames(decided.With(policy.EffectWarn)),
		"excepted-from":    ruleNames(decided.With(policy.EffectExcepted)),
		"exception-record": decided.record,
	} {
		if value != "" {
			response.AuditAnnotations[key] = value
		}
	}
	return response, resultAdmitted
}

// denialText gives a remedy once for each run of findings that share it.
func denialText(denials []policy.Finding, omitted int) string {
	shown := denials[:min(len(denials), denialsShown)]
	var lines []string
	for i, finding := range shown {
		lines = append(lines, fmt.Sprintf("%s: %s", finding.Rule, finding.Problem))
		if i+1 == len(shown) || !slices.Equal(finding.Remedy, shown[i+1].Remedy) {
			lines = append(lines, finding.Remedy...)
		}
	}
	return strings.Join(append(lines, more(len(denials)-len(shown)+omitted)...), "\n")
}

// warningLines flattens each finding, because the API server drops a warning that has a line break.
func warningLines(findings []policy.Finding, omitted int) []string {
	var lines []string
	size := 0
	for _, finding := range findings[:min(len(findings), warningsShown)] {
		line := oneLine(finding)
		if size += utf8.RuneCountInString(line); size > warningsBudget && lines != nil {
			break
		}
		lines = append(lines, line)
	}
	return append(lines, more(len(findings)-len(lines)+omitted)...)
}

func oneLine(finding policy.Finding) string { return strings.ReplaceAll(finding.String(), "\n", " ") }

func more(hidden int) []string {
	if hidden == 0 {
		return nil
	}
	return []string{fmt.Sprintf("... and %d more like these.", hidden)}
}

func ruleNames(findings []policy.Finding) string {
	var names []string
	for _, finding := range findings {
		names = append(names, string(finding.Rule))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ",")
}
