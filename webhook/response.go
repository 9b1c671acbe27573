package webhook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/shared/overlap"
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

// raiseEvents repeats the warnings as Events, because Argo CD and most controllers hide warnings.
func (r *replica) raiseEvents(request admission.Request, decided decision) {
	if len(decided.Findings) == 0 {
		return
	}
	subject := &corev1.ObjectReference{
		APIVersion: metav1.GroupVersion{Group: request.Kind.Group, Version: request.Kind.Version}.String(), Kind: request.Kind.Kind,
		Namespace: decided.object.GetNamespace(), Name: decided.object.GetName(), UID: decided.object.GetUID(),
	}
	if subject.Kind == kindNamespace {
		subject.Namespace = subject.Name // where its tenants can read it
	}
	for _, finding := range decided.Findings[:min(len(decided.Findings), warningsShown)] {
		reason := "PolicyWarning"
		if finding.Effect == policy.EffectExcepted {
			reason = "AdmittedByException"
		}
		r.events.Event(subject, corev1.EventTypeWarning, reason, oneLine(finding))
	}
	r.tellHolders(subject, decided.Findings)
}

// tellHolders raises an Event on each Ingress or route that the admitted write overlaps without its consent.
func (r *replica) tellHolders(written *corev1.ObjectReference, findings []policy.Finding) {
	told := map[overlap.ID]bool{}
	for _, finding := range findings {
		for _, other := range finding.Others {
			holder := overlap.ID{Kind: cmp.Or(finding.OtherKind, written.Kind), Ref: other}
			if holder.Kind == kindService || finding.Rule == policy.RuleMoveOrder || told[holder] || len(told) == denialsShown {
				continue
			}
			told[holder] = true
			reason, how := "RouteShared", "because the rule only warns"
			switch {
			case finding.Surrounds:
				reason, how = "RouteSurrounded", "around this route, which it must consent to before this one can be created again"
			case finding.Effect == policy.EffectExcepted:
				how = "by its namespace's exception"
			}
			subject := &corev1.ObjectReference{
				APIVersion: holder.APIVersion(), Kind: holder.Kind, Namespace: other.Namespace, Name: other.Name, UID: r.feedOf(holder.Kind).Cached(other).UID,
			}
			r.events.Eventf(subject, corev1.EventTypeWarning, reason, "%s %s/%s was admitted %s: %s",
				written.Kind, written.Namespace, written.Name, how, finding.Problem)
		}
	}
}
