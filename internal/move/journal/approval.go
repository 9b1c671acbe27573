package journal

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/secret"
)

// Approval is what someone agreed to when they ran a verb. The API server lets approvals only be added, each in its
// writer's own name.
type Approval struct {
	// Number is its place in the list.
	Number int `json:"number"`
	// By is empty in a move by commits, whose approvers Git knows.
	By   string    `json:"by,omitempty"`
	At   time.Time `json:"at,omitzero"`
	Verb string    `json:"verb"`
	// Plan is a digest of the changes that were confirmed.
	Plan string `json:"plan,omitempty"`
	// Accepted are the keys of the blockers that were passed knowingly.
	Accepted   []string `json:"accepted,omitempty"`
	Carry      []string `json:"carry,omitempty"`
	With       []string `json:"with,omitempty"`
	Neighbours []string `json:"neighbours,omitempty"`
	Gates      Gates    `json:"gates,omitzero"`
	Reason     string   `json:"reason,omitempty"`
	// Covers are digests of what the plan took as given: the pods' powers, what is carried, and how the old side's
	// guards differ from the new side's.
	Covers []string `json:"covers,omitempty"`
}

// Gates counts a run's gates, and holds those that need no credential. A command may, and is never kept.
type Gates struct {
	Count      int            `json:"count"`
	Soak       model.Duration `json:"soak,omitempty"`
	Probes     []gate.Probe   `json:"probes,omitempty"`
	Prometheus string         `json:"prometheus,omitempty"`
	Queries    []gate.Query   `json:"queries,omitempty"`
}

// Without leaves out the gates that hold a Secret's value, and hides any in the reason.
func (a Approval) Without(secrets *secret.Values) Approval {
	holds := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return secrets.Hide(text) != text })
	}
	// A resumed move takes all of its probes, or all of its queries, from one place.
	if slices.ContainsFunc(a.Gates.Probes, func(probe gate.Probe) bool { return holds(probe.URL, probe.Expect) }) {
		a.Gates.Probes = nil
	}
	if holds(a.Gates.Prometheus) || slices.ContainsFunc(a.Gates.Queries, func(query gate.Query) bool { return holds(query.Query, query.Name) }) {
		a.Gates.Prometheus, a.Gates.Queries = "", nil
	}
	a.Reason = secrets.Hide(a.Reason)
	return a
}

// Claims are the parts of a released journal that nobody vouches for. They decide nothing, except that a move
// does not go on with fewer gates.
type Claims struct {
	StartedBy   string          `json:"startedBy,omitempty"`
	Accepted    []string        `json:"accepted,omitempty"`
	Gates       int             `json:"gates,omitempty"`
	HelmRelease string          `json:"helmRelease,omitempty"`
	Held        json.RawMessage `json:"held,omitempty"`
}

// Approve adds an approval, unless it only repeats the last.
func (j *Journal) Approve(next Approval) {
	if next.Number = len(j.Approvals); next.Number > 0 {
		last := j.Approvals[next.Number-1]
		known := !slices.ContainsFunc(next.Accepted, func(key string) bool { return !j.AcceptedIn(next.Verb, key) }) && j.Covered().HasAll(next.Covers...)
		if last.Number, last.At, last.Plan, last.Accepted, last.Covers = next.Number, next.At, next.Plan, next.Accepted, next.Covers; known && reflect.DeepEqual(last, next) {
			return
		}
	}
	j.Approvals = append(j.Approvals, next)
}

// StartedBy is whom the API server took the first approver for. It is empty if that is not known.
func (j *Journal) StartedBy() string {
	if j.Unverified || len(j.Approvals) == 0 {
		return ""
	}
	return j.Approvals[0].By
}

// Accepted returns each key that has been accepted.
func (j *Journal) Accepted() (keys []string) {
	for _, approval := range j.Approvals {
		keys = append(keys, approval.Accepted...)
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// Accepts reports whether a key has ever been accepted.
func (j *Journal) Accepts(key string) bool {
	return slices.ContainsFunc(j.Approvals, func(approval Approval) bool { return slices.Contains(approval.Accepted, key) })
}

// AcceptedIn is Accepts for the latest runs, as far back as they were of one verb.
func (j *Journal) AcceptedIn(verb, key string) bool {
	for _, approval := range slices.Backward(j.Approvals) {
		if approval.Verb != verb || slices.Contains(approval.Accepted, key) {
			return approval.Verb == verb
		}
	}
	return false
}

// LastMove returns the latest approval of a move, which holds for a run that takes it up.
func (j *Journal) LastMove() Approval {
	for _, approval := range slices.Backward(j.Approvals) {
		if approval.Verb == "move" {
			return approval
		}
	}
	return Approval{Gates: Gates{Count: j.Claims.Gates}}
}

// Covered returns what any approval covers.
func (j *Journal) Covered() sets.Set[string] {
	covered := sets.New[string]()
	for _, approval := range j.Approvals {
		covered.Insert(approval.Covers...)
	}
	return covered
}
