package policy

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// privateSuffixes are last labels that private DNS zones commonly use.
var privateSuffixes = []string{
	"consul", "corp", "example", "home", "internal", "intranet", "invalid",
	"lan", "local", "localdomain", "localhost", "private", "test",
}

// aliasesNamed is how many aliases the facts name on each side of the written one, so that a verdict
// costs the same on a chain of any length. rego/lib/inventory/service.rego has the same number.
const aliasesNamed = 16

type aliasFacts struct {
	Object               Ref        `json:"object"`
	ExternalName         string     `json:"externalName"`
	PreviousExternalName string     `json:"previousExternalName"`
	Chain                chainFact  `json:"chain"`
	Target               targetFact `json:"target"`
}

// chainFact is the chain of aliases as the write would leave it. rego/lib/alias.rego explains the fields.
type chainFact struct {
	Before  chainSide `json:"before"`
	Onward  chainSide `json:"onward"`
	End     string    `json:"end"`
	Endless bool      `json:"endless"`
}

type chainSide struct {
	Nearest []string `json:"nearest"`
	Count   int      `json:"count"`
}

func newChainSide(aliases []Ref, most int) chainSide {
	side := chainSide{Nearest: make([]string, min(len(aliases), most)), Count: len(aliases)}
	for i := range side.Nearest {
		side.Nearest[i] = aliases[i].String()
	}
	return side
}

// targetFact reads the first two labels of the target as a Service and its namespace, or the two before .svc.
type targetFact struct {
	ServiceExists bool `json:"serviceExists"`
	KnownSuffix   bool `json:"knownSuffix"`
}

// ServiceFacts returns the facts about writing a Service. For a new one, previous is nil.
func (x *Index) ServiceFacts(settings Settings, service, previous *Service) Facts {
	facts := &aliasFacts{Object: service.Ref, ExternalName: service.ExternalName}
	if previous != nil {
		facts.PreviousExternalName = previous.ExternalName
	}
	if service.Retargeted(previous) {
		x.mu.RLock()
		defer x.mu.RUnlock()
		if settings.Rules[RuleExternalNameLoop] != ModeOff || settings.Rules[RuleExternalNameChain] != ModeOff {
			facts.Chain = x.chain(settings, service)
		}
		facts.Target = x.target(settings, service.ExternalName)
	}
	return Facts{review: review{Kind: "Service", aliasFacts: facts}}
}

func (x *Index) chain(settings Settings, service *Service) chainFact {
	onward, last := x.onward(settings, service), service
	if n := len(onward); n > 0 && !x.services[onward[n-1]].isAlias() {
		onward = onward[:n-1]
	}
	if n := len(onward); n > 0 {
		last = x.services[onward[n-1]]
	}
	// A file may hold an outside name that is spelt like namespace/name.
	chain := chainFact{End: strings.ReplaceAll(last.ExternalName, "/", "%2F")}
	end, inside := settings.ServiceNamed(last.ExternalName)
	if inside {
		chain.End, chain.Endless = end.String(), end == service.Ref || x.services[end].isAlias()
	}
	var before []Ref
	if !chain.Endless {
		_, before = x.inbound(settings, service.Ref)
		slices.Reverse(before)
	}
	chain.Before, chain.Onward = newChainSide(before, aliasesNamed), newChainSide(onward, aliasesNamed)
	if inside && end == service.Ref { // a loop is closed only once, and is shown whole
		chain.Onward = newChainSide(onward, len(onward))
	}
	return chain
}

func (s *Service) isAlias() bool { return s != nil && s.ExternalName != "" }

func (x *Index) target(settings Settings, name string) targetFact {
	service, rest, _ := strings.Cut(name, ".")
	if _, ofPod := settings.ServiceNamed(rest); ofPod {
		service, rest, _ = strings.Cut(rest, ".")
	}
	namespace, _, _ := strings.Cut(rest, ".")
	_, public := publicsuffix.PublicSuffix(name)
	return targetFact{
		ServiceExists: x.services[Ref{namespace, service}] != nil,
		KnownSuffix:   public || slices.Contains(privateSuffixes, namespace),
	}
}
