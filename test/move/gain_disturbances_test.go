package move

import (
	"fmt"
	"slices"
)

// disturbance is a change by which someone may gain, if the pods go from their home to the destination. Whether anyone does is for the oracle to say.
type disturbance struct {
	name string
	// anyDestination is set if the destination need not exist yet.
	anyDestination bool
	apply          func(w *gainWorld, home, destination string) (undo func())
}

// drawDisturbances starts with the seed's own turn in the list, so that a few seeds cover most of it.
func (w *gainWorld) drawDisturbances(count int, destination string) []disturbance {
	possible := gainDisturbances()
	if w.namespace(destination) == nil {
		possible = slices.DeleteFunc(possible, func(d disturbance) bool { return !d.anyDestination })
	}
	turn := int(w.seed) * count % len(possible)
	return slices.Concat(possible, possible)[turn : turn+count]
}

// gainDisturbances alternate between rights, policies and the rest.
func gainDisturbances() []disturbance {
	return []disturbance{
		{"a right in the destination", false, func(w *gainWorld, _, destination string) func() {
			return w.grant(destination, "more", w.subjectIn(destination))
		}},
		{"a policy that allows all", false, func(w *gainWorld, _, destination string) func() {
			return w.put(destination, gainPolicy("open", "podSelector: {}, policyTypes: [Ingress, Egress], ingress: [{}], egress: [{}]"))
		}},
		{"an optional Secret or ConfigMap", false, func(w *gainWorld, _, destination string) func() {
			return w.put(destination, w.pick(gainSecret("extra-keys"), gainConfigMap("extra-settings")))
		}},
		{"a right in a third namespace", true, func(w *gainWorld, _, destination string) func() {
			return w.grant(w.third, "more", w.subjectIn(destination))
		}},
		{"a third namespace that lets the destination through", true, func(w *gainWorld, _, destination string) func() {
			return w.put(w.third, gainPolicy("door", w.doorFor(w.peerIn(destination))))
		}},
		{"a lower Pod Security level", false, func(w *gainWorld, home, destination string) func() {
			if w.namespace(home).Labels[podSecurityLabel] == "" {
				return w.enforce(home, "baseline")
			}
			return w.enforce(destination, w.pick("", "privileged", "baseline"))
		}},
		{"a right in all namespaces", true, func(w *gainWorld, _, destination string) func() {
			return w.grant("", "more", w.subjectIn(destination))
		}},
		{"neighbours that trust their own namespace", false, func(w *gainWorld, _, destination string) func() {
			return w.put(destination, gainPolicy("door", w.doorFor("{podSelector: {}}")))
		}},
		{"an account with a token and a pull secret", false, func(w *gainWorld, _, destination string) func() {
			return w.put(destination, gainSecret("pull-keys")+gainAccount(w.account, w.pick("automountServiceAccountToken: true", "imagePullSecrets: [{name: pull-keys}]")))
		}},
		{"a right in the home, for the other side", true, func(w *gainWorld, home, destination string) func() {
			return w.grant(home, "more", w.subjectIn(destination))
		}},
		{"a guard in the home alone", true, func(w *gainWorld, home, _ string) func() {
			return w.put(home, gainPolicy("closed", w.policySpec(w.podSelector(), w.evenPeer)))
		}},
		{"a wider Role of the same name", false, func(w *gainWorld, _, destination string) func() {
			return w.put(destination, gainRole("Role", "reader", w.pick(`"*"`, "secrets, configmaps, pods")))
		}},
		{"a home that lets the destination through", true, func(w *gainWorld, home, destination string) func() {
			return w.put(home, gainPolicy("door", w.doorFor(w.peerIn(destination))))
		}},
		{"a binding that waits for a Role", false, func(w *gainWorld, _, destination string) func() {
			return w.put(destination, gainBinding("RoleBinding", "waiting", "Role", "reader", accountIn(destination, "db")))
		}},
		{"another policy of the same name", false, func(w *gainWorld, _, destination string) func() {
			return w.put(destination, gainPolicy("guard-0", w.policySpec(w.podSelector(), w.evenPeer)))
		}},
		{"one more policy", false, func(w *gainWorld, _, destination string) func() {
			return w.put(destination, gainPolicy("more", w.policySpec(w.podSelector(), func() string { return w.pick(w.evenPeer(), w.localPeer()) })))
		}},
		{"a higher Pod Security level", false, func(w *gainWorld, _, destination string) func() {
			return w.enforce(destination, "restricted")
		}},
	}
}

// doorFor guards the pods that stay in a namespace, and lets one peer through.
func (w *gainWorld) doorFor(peer string) string {
	rule := w.pick("policyTypes: [Ingress], ingress: [{from: [%s]}]", "policyTypes: [Egress], egress: [{to: [%s]}]")
	return "podSelector: {matchExpressions: [{key: app, operator: In, values: [db, client]}]}, " + fmt.Sprintf(rule, peer)
}
