package policy

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// Rule is the stable name of a rule.
type Rule string

// The rules.
const (
	RuleDuplicateIngress   Rule = "duplicate-ingress"
	RuleIngressTakeover    Rule = "ingress-takeover"
	RuleDuplicateRoute     Rule = "duplicate-route"
	RuleRouteTakeover      Rule = "route-takeover"
	RuleExceptionInvalid   Rule = "exception-invalid"
	RuleExceptionForbidden Rule = "exception-forbidden"
	RuleExternalNameLoop   Rule = "externalname-loop"
	RuleExternalNameChain  Rule = "externalname-chain"
	RuleExternalNameTarget Rule = "externalname-target"
	RuleMoveOrder          Rule = "move-order"
	RuleNamespaceClosed    Rule = "namespace-closed"
)

// Mode says what a rule does to a write that breaks it.
type Mode string

// The modes.
const (
	ModeEnforce Mode = "enforce"
	ModeWarn    Mode = "warn"
	ModeOff     Mode = "off"
)

// UnmarshalJSON also reads false, which is what YAML 1.1 makes of an unquoted off.
func (m *Mode) UnmarshalJSON(data []byte) error {
	*m = Mode(strings.Trim(string(data), `"`))
	if *m == "false" {
		*m = ModeOff
	}
	return nil
}

// Scope says how much of a host one namespace holds.
type Scope string

// The scopes.
const (
	ScopeRoute Scope = "route"
	ScopeHost  Scope = "host"
)

const defaultClusterDomain = "cluster.local"

// Settings are the chart's policy values. Start from [DefaultSettings].
type Settings struct {
	IngressScope Scope `json:"ingressScope"`
	// SameControllerClasses lists groups of ingress classes that one controller serves.
	SameControllerClasses [][]string `json:"sameControllerClasses"`
	// Controllers gives the profile of each class whose controller its IngressClass and its name do not show.
	Controllers map[string]string `json:"controllers"`
	// SameDataPlane lists groups that one proxy serves, of Gateway/<namespace>/<name>, GatewayClass/<name> and IngressClass/<name>.
	SameDataPlane [][]string `json:"sameDataPlane"`
	// SharedPaths are the paths that one namespace may have on every host, without each holder's consent.
	SharedPaths []SharedPath `json:"sharedPaths"`
	// DedicatedLoadBalancerClasses lists the classes in which each Ingress gets its own address,
	// so that rules without a host do not collide.
	DedicatedLoadBalancerClasses []string        `json:"dedicatedLoadBalancerClasses"`
	ClusterDomain                string          `json:"clusterDomain"`
	MaxExceptionDuration         metav1.Duration `json:"maxExceptionDuration"`
	// ExceptionRequiresHosts makes an exception invalid unless it names its hosts.
	ExceptionRequiresHosts bool `json:"exceptionRequiresHosts"`
	// ExceptionReasonPattern, if set, is a regular expression that an exception's reason must match.
	ExceptionReasonPattern string `json:"exceptionReasonPattern"`
	// HelpURL, if set, ends every denial.
	HelpURL string        `json:"helpURL"`
	Rules   map[Rule]Mode `json:"rules"`
}

// DefaultSettings returns the chart's defaults.
func DefaultSettings() Settings {
	return Settings{
		IngressScope:         ScopeRoute,
		ClusterDomain:        defaultClusterDomain,
		MaxExceptionDuration: metav1.Duration{Duration: 24 * time.Hour},
		Rules: map[Rule]Mode{
			RuleDuplicateIngress:   ModeEnforce,
			RuleIngressTakeover:    ModeEnforce,
			RuleDuplicateRoute:     ModeEnforce,
			RuleRouteTakeover:      ModeEnforce,
			RuleExceptionInvalid:   ModeEnforce,
			RuleExceptionForbidden: ModeEnforce,
			RuleExternalNameLoop:   ModeEnforce,
			RuleExternalNameChain:  ModeEnforce,
			RuleExternalNameTarget: ModeWarn,
			RuleMoveOrder:          ModeEnforce,
			RuleNamespaceClosed:    ModeEnforce,
		},
	}
}

// ParseSettings reads YAML or JSON over the defaults. An unknown key is an error.
func ParseSettings(data []byte) (Settings, error) {
	var known Settings
	if err := yaml.UnmarshalStrict(data, &known); err != nil {
		return Settings{}, fmt.Errorf("policy settings: %w", err)
	}
	settings := DefaultSettings()
	if err := yaml.Unmarshal(data, &settings); err != nil {
		return Settings{}, fmt.Errorf("policy settings: %w", err)
	}
	settings.Rules = DefaultSettings().Rules
	maps.Copy(settings.Rules, known.Rules)
	return settings, settings.Validate()
}

// Validate names the first setting that cannot be used.
func (s Settings) Validate() error {
	if s.IngressScope != ScopeRoute && s.IngressScope != ScopeHost {
		return fmt.Errorf("ingressScope is %q; use route or host", s.IngressScope)
	}
	if len(validation.IsDNS1123Subdomain(canonicalName(s.ClusterDomain))) > 0 {
		return fmt.Errorf("clusterDomain %q is not a DNS name", s.ClusterDomain)
	}
	if s.MaxExceptionDuration.Duration <= 0 {
		return fmt.Errorf("maxExceptionDuration is %s; it must be positive", s.MaxExceptionDuration.Duration)
	}
	if _, err := regexp.Compile(s.ExceptionReasonPattern); err != nil {
		return fmt.Errorf("exceptionReasonPattern: %w", err)
	}
	if err := s.validateControllers(); err != nil {
		return err
	}
	rules := slices.Sorted(maps.Keys(DefaultSettings().Rules))
	for _, rule := range slices.Sorted(maps.Keys(s.Rules)) {
		if !slices.Contains(rules, rule) {
			return fmt.Errorf("rules: there is no rule %q; the rules are %v", rule, rules)
		}
	}
	for _, rule := range rules {
		if mode := s.Rules[rule]; mode != ModeEnforce && mode != ModeWarn && mode != ModeOff {
			return fmt.Errorf("rules.%s is %q; use enforce, warn or off", rule, mode)
		}
	}
	return cmp.Or(validateDataPlanes(s.SameDataPlane), validateSharedPaths(s.SharedPaths))
}
