// Package guard reads a policy of a kind that Handover does not know, by the conventions that such kinds share: what
// it targets, selects or leaves out. It cannot tell what the policy then does.
package guard

import (
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/policy"
)

var (
	policyKind = regexp.MustCompile(`Policy|Plugin|Filter$|Auth[nzo]|Auth$|Authentication|Permission|Intention|RateLimit|Firewall|SecurityGroup|^WAF`)
	// Every kind of these groups is a policy, whatever its name.
	policyGroup = regexp.MustCompile(`^(policy|policies|security|constraints)\.`)
	// judged have checks of their own, or are Handover's.
	judged = []string{"networking.k8s.io", "security.istio.io", policy.Group}
	// unrelated are the groups whose policies are about something else than pods and requests, such as a cloud's resources.
	unrelated = regexp.MustCompile(`(^|\.)(keda\.sh|fluxcd\.io|crossplane\.io|upbound\.io|services\.k8s\.aws|cnrm\.cloud\.google\.com|azure\.com|kasten\.io|rabbitmq\.com)$`)
	// forWholeNamespace are the kinds that apply to every pod beside them unless they select some.
	forWholeNamespace = regexp.MustCompile(`NetworkPolicy$|^(EnvoyFilter|WasmPlugin|EgressFirewall|TracingPolicyNamespaced|Namespaced\w+Policy)$`)
)

// IsPolicy reports whether a kind looks like one.
func IsPolicy(kind schema.GroupKind) bool {
	if kind.Group == admissionv1.GroupName {
		return kind.Kind == "ValidatingWebhookConfiguration" || kind.Kind == "ValidatingAdmissionPolicyBinding" || kind.Kind == "ValidatingAdmissionPolicy"
	}
	return strings.Contains(kind.Group, ".") && !slices.Contains(judged, kind.Group) && !unrelated.MatchString(kind.Group) &&
		(policyKind.MatchString(kind.Kind) || policyGroup.MatchString(kind.Group))
}

// MayAllow holds for the kinds of which one more can open what the others have closed.
func MayAllow(kind string) bool {
	return strings.HasSuffix(kind, "NetworkPolicy") || strings.Contains(kind, "Authoriz") || strings.Contains(kind, "Permission")
}

// Exempts holds for the kinds that lift other policies.
func Exempts(kind string) bool { return strings.Contains(kind, "Exception") }
