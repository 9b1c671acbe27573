package stage

import (
	"cmp"
	"slices"

	"github.com/prometheus/common/model"

	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/journal"
	"example.com/handover/policy"
)

// Options are the settings that may differ from one run of a move to the next.
type Options struct {
	// Reason is added to that of an exception.
	Reason string   `json:"reason,omitempty"`
	Accept []string `json:"accept,omitempty"`

	// Soak is how long the gates are watched after each switch.
	Soak model.Duration `json:"soak"`
	// Weights are the percentages of outside traffic that the new pods get in turn, where a route can be weighted.
	// They divide the soak among them.
	Weights Weights `json:"weights,omitempty"`
	// Settle is left to an ingress controller after a change, and Drain to kube-proxy before pods are stopped.
	Settle model.Duration `json:"settle"`
	Drain  model.Duration `json:"drain"`
	// DNSTTL is how long a caller may keep the address of a pod behind a headless Service.
	DNSTTL model.Duration `json:"dnsTTL"`
	// Timeout bounds each wait for a fact.
	Timeout model.Duration `json:"timeout"`

	Probes       []gate.Probe `json:"probes,omitempty"`
	Prometheus   string       `json:"prometheus,omitempty"`
	Queries      []gate.Query `json:"queries,omitempty"`
	GateCommands []string     `json:"gateCommands,omitempty"`

	// Controller is the profile of every Ingress that moves.
	Controller string `json:"controller,omitempty"`
	// Carry names what is translated for the new namespace, though that widens access.
	Carry []string `json:"carry,omitempty"`
	// With names a controller's own state, as KIND or KIND/NAME, which is copied before its pods start.
	With []string `json:"with,omitempty"`
	// Neighbours are Services that stay, whose bare names keep resolving in the new namespace.
	Neighbours []string `json:"neighbours,omitempty"`
	// OtherTargets are those of the other moves in a move file. Their policies are extended to this move's new pods.
	OtherTargets []string `json:"-"`
	// VerdictOnly is set for a plan that only says what blocks. It cannot be carried out.
	VerdictOnly bool `json:"-"`
	// Policy is read from the cluster.
	Policy policy.Settings `json:"-"`

	DNSServer   string `json:"dnsServer,omitempty"`
	SkipDNSHold bool   `json:"skipDNSHold,omitempty"`
}

// GateCount counts the probes, queries and commands.
func (o *Options) GateCount() int { return len(o.Probes) + len(o.Queries) + len(o.GateCommands) }

// Approval returns what a Move keeps of the options.
func (o *Options) Approval() journal.Approval {
	approval := journal.Approval{Carry: o.Carry, With: o.With, Neighbours: o.Neighbours, Reason: o.Reason}
	if o.GateCount() > 0 {
		approval.Gates = journal.Gates{Count: o.GateCount(), Soak: o.Soak}
	}
	for _, probe := range o.Probes {
		if gate.IsPlain(probe.URL) {
			approval.Gates.Probes = append(approval.Gates.Probes, probe)
		}
	}
	if gate.IsPlain(o.Prometheus) {
		approval.Gates.Prometheus, approval.Gates.Queries = o.Prometheus, o.Queries
	}
	return approval
}

// Resume adds what an earlier run approved and this one was not given again.
func (o *Options) Resume(earlier journal.Approval) {
	o.Reason = cmp.Or(o.Reason, earlier.Reason)
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	o.Carry, o.With, o.Neighbours = union(o.Carry, earlier.Carry), union(o.With, earlier.With), union(o.Neighbours, earlier.Neighbours)
	if o.GateCount() >= earlier.Gates.Count || slices.Contains(o.Accept, AcceptFewerGates) {
		return
	}
	if len(o.Probes) == 0 {
		o.Probes = earlier.Gates.Probes
	}
	if len(o.Queries) == 0 {
		o.Prometheus, o.Queries = earlier.Gates.Prometheus, earlier.Gates.Queries
	}
}
