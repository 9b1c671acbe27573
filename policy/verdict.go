package policy

import (
	"slices"
	"strings"
)

// Effect is what a finding does to the write.
type Effect string

// The effects. EffectExcepted is an overlap that the Namespace's exception lets in.
const (
	EffectDeny     Effect = "deny"
	EffectWarn     Effect = "warn"
	EffectExcepted Effect = "excepted"
)

// Finding is one thing that a rule has to say. Its text holds no control characters.
type Finding struct {
	Rule   Rule   `json:"rule"`
	Effect Effect `json:"effect"`
	// Problem is one sentence: what is wrong, and who is in the way.
	Problem string `json:"problem"`
	// Remedy is what to do about it, a line each.
	Remedy []string `json:"remedy"`
	// Others are the objects, of the written object's kind or else of OtherKind, on which the finding rests.
	Others    []Ref  `json:"others"`
	OtherKind string `json:"otherKind,omitempty"`
	// Route is the written Ingress's route that the finding is about, if any. A Gateway API route's has its Gateway as the class.
	Route Route `json:"route"`
	// Surrounds marks the warning that the route lies around the others' and takes nothing from them.
	Surrounds bool `json:"surrounds,omitempty"`
	// Sharing is set if the others' consent would let the route in. It is the prefix that their share-paths must include.
	Sharing string `json:"sharing,omitempty"`
}

// Message returns the problem and the remedy, a line each.
func (f Finding) Message() string {
	return strings.Join(append([]string{f.Problem}, f.Remedy...), "\n")
}

// String returns the message after the rule's name.
func (f Finding) String() string { return string(f.Rule) + ": " + f.Message() }

// Verdict is the rules' answer to one write.
type Verdict struct {
	// Findings are ordered by rule, then by problem.
	Findings []Finding `json:"findings"`
	// Exception is that of a written Namespace, or the one weighed for an Ingress that has neighbours.
	Exception Exception `json:"exception"`
	// Omitted counts the routes like those in the findings that [Engine.Decide] left unjudged.
	Omitted int `json:"omitted,omitempty"`
}

// With returns the findings that have one of the effects.
func (v Verdict) With(effects ...Effect) []Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f Finding) bool {
		return !slices.Contains(effects, f.Effect)
	})
}

// Denied reports whether any finding refuses the write.
func (v Verdict) Denied() bool {
	return slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Effect == EffectDeny })
}
