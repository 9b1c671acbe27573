package audit

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

// Author is who made a write.
type Author struct {
	// User is empty for a disputed write.
	User string `json:"user"`
	// ClaimedBy are the users whom a disputed write's records name. One of them made it.
	ClaimedBy []string `json:"claimedBy,omitempty"`
}

// By returns the user, or says that the write is disputed.
func (a Author) By() string {
	if a.ClaimedBy != nil {
		return "disputed: " + strings.Join(a.ClaimedBy, " or ")
	}
	return a.User
}

func (a Author) candidates() []string {
	if a.ClaimedBy != nil {
		return a.ClaimedBy
	}
	return []string{a.User}
}

// Entry is one stored write that changed or used an exception.
type Entry struct {
	Time      time.Time       `json:"time"`
	Namespace string          `json:"namespace"`
	Action    v1alpha1.Action `json:"action"`
	Author
	Object string `json:"object"`
	// Exception is the one that was written or used, or else the one that was removed.
	Exception policy.Exception   `json:"exception"`
	Overlaps  []v1alpha1.Overlap `json:"overlaps,omitempty"`
	// Added has an item for each grant that the write opened, extended or widened.
	Added []Addition `json:"added,omitempty"`
	// GrantedBy names, for a use, the granters of what let it in. SelfGranted says that its author is one of them.
	GrantedBy   []string       `json:"grantedBy,omitempty"`
	SelfGranted bool           `json:"selfGranted,omitempty"`
	Phase       v1alpha1.Phase `json:"phase"`
	Record      string         `json:"record"`
	// untouched are the grants that the write left as they were.
	untouched []policy.Exception
}

// Total sums up a namespace's history, so that endless renewal shows.
type Total struct {
	Namespace string `json:"namespace"`
	// Grants counts the writes that opened, extended or widened an exception.
	Grants      int   `json:"grants"`
	Uses        int   `json:"uses"`
	OpenSeconds int64 `json:"openSeconds"`
}

// history is what the records prove.
type history struct {
	// entries are oldest first.
	entries []Entry
	ledger  ledger
}

// clockSkew is how far the webhook's clock may be ahead of this one.
const clockSkew = time.Minute

func newHistory(records []*v1alpha1.ExceptionRecord, until time.Time) history {
	records = slices.DeleteFunc(slices.Clone(records), func(r *v1alpha1.ExceptionRecord) bool {
		return !r.Counts() || r.Spec.Time.After(until.Add(clockSkew))
	})
	slices.SortFunc(records, func(a, b *v1alpha1.ExceptionRecord) int {
		return cmp.Or(a.Spec.Time.Compare(b.Spec.Time.Time), cmp.Compare(a.Name, b.Name))
	})
	claims := map[string][]*v1alpha1.ExceptionRecord{}
	for _, record := range records {
		claims[record.Write()] = append(claims[record.Write()], record)
	}
	h := history{ledger: ledger{}}
	for _, first := range records {
		if rivals := claims[first.Write()]; rivals != nil {
			delete(claims, first.Write())
			record, author := authorOf(rivals)
			entry := newEntry(record, author)
			h.ledger.enter(&entry, &record.Spec)
			h.entries = append(h.entries, entry)
		}
	}
	return h
}

// authorOf returns the record that stands for one write's. One that was observed settles a dispute.
func authorOf(claims []*v1alpha1.ExceptionRecord) (*v1alpha1.ExceptionRecord, Author) {
	var users []string
	for _, claim := range claims {
		if claim.Status.Phase == v1alpha1.Observed {
			return claim, Author{User: claim.Spec.User.Name}
		}
		users = append(users, claim.Spec.User.Name)
	}
	slices.Sort(users)
	return claims[0], Author{ClaimedBy: slices.Compact(users)}
}

func newEntry(record *v1alpha1.ExceptionRecord, author Author) Entry {
	spec := &record.Spec
	object := "Namespace/" + spec.Namespace
	if spec.Action == v1alpha1.Used {
		object = cmp.Or(spec.Object.Kind, "Ingress") + "/" + spec.Namespace + "/" + spec.Object.Name
	}
	return Entry{
		Time: spec.Time.UTC(), Namespace: spec.Namespace, Action: spec.Action, Author: author, Object: object,
		Exception: exceptionOf(cmp.Or(spec.Exception, spec.Previous)), Overlaps: spec.Overlaps, Phase: record.Status.Phase, Record: record.Name,
	}
}

// Removes reports whether the write left no exception.
func (e Entry) Removes() bool {
	return e.Action == v1alpha1.Revoked || e.Action == v1alpha1.NamespaceDeleted
}

// Wrote reports whether one of the exception's grants has its terms from this write.
func (e Entry) Wrote(terms policy.Exception) bool {
	return e.Action != v1alpha1.Used && !slices.ContainsFunc(e.untouched, func(other policy.Exception) bool { return reflect.DeepEqual(other, terms) })
}

func exceptionOf(stored *v1alpha1.Exception) policy.Exception {
	if stored == nil {
		return policy.Exception{Status: policy.ExceptionNone}
	}
	read := termsOf(stored.Grant)
	for _, grant := range stored.Grants {
		read.Grants = append(read.Grants, termsOf(grant))
	}
	return read
}

func termsOf(stored v1alpha1.Grant) policy.Exception {
	read := policy.Exception{Status: stored.Status, Problem: stored.Problem, Reason: stored.Reason, Hosts: stored.Hosts, Peers: stored.Peers, Paths: stored.Paths}
	if stored.Expires != nil {
		read.Expires = stored.Expires.UTC()
	}
	return read
}

func (h history) since(start time.Time) []Entry {
	return slices.DeleteFunc(append([]Entry{}, h.entries...), func(entry Entry) bool { return entry.Time.Before(start) })
}

func (h history) totals(since, now time.Time) []Total {
	totals, open := map[string]Total{}, map[string]time.Duration{}
	// Going backwards, each write knows when the next one replaced its exception.
	replaced := map[string]time.Time{}
	for _, entry := range slices.Backward(h.entries) {
		namespace, isUse := entry.Namespace, entry.Action == v1alpha1.Used
		if !isUse && !entry.Removes() && entry.Exception.Status == policy.ExceptionActive {
			from := slices.MaxFunc([]time.Time{entry.Time, since}, time.Time.Compare)
			to := slices.MinFunc([]time.Time{entry.Exception.Expires, now, cmp.Or(replaced[namespace], now)}, time.Time.Compare)
			open[namespace] += max(to.Sub(from), 0)
		}
		if !isUse {
			replaced[namespace] = entry.Time
		}
		total, inRange := totals[namespace], !entry.Time.Before(since)
		switch {
		case inRange && isUse:
			total.Uses++
		case inRange && entry.Added != nil:
			total.Grants++
		}
		if inRange || open[namespace] > 0 {
			total.Namespace, total.OpenSeconds = namespace, int64(open[namespace].Round(time.Second).Seconds())
			totals[namespace] = total
		}
	}
	return append([]Total{}, slices.SortedFunc(maps.Values(totals), func(a, b Total) int {
		return cmp.Or(cmp.Compare(b.OpenSeconds, a.OpenSeconds), cmp.Compare(a.Namespace, b.Namespace))
	})...)
}

// settledWithin is how long a record may stay admitted while all is well.
const settledWithin = 2 * time.Minute

// unconfirmed gives a notice for each namespace with records that prove nothing. It repeats none of what they claim.
func unconfirmed(records []*v1alpha1.ExceptionRecord, since, now time.Time) (notices []Finding) {
	counts := map[string]int{}
	for _, record := range records {
		at, phase := record.Spec.Time.Time, record.Status.Phase
		if !at.Before(since) && (phase == v1alpha1.Unconfirmed && !at.After(now) || phase == v1alpha1.Admitted && now.Sub(at) > settledWithin) {
			counts[record.Spec.Namespace]++
		}
	}
	for namespace, count := range counts {
		notices = append(notices, Finding{Type: typeUnconfirmed, Severity: Notice, Object: "Namespace/" + namespace, Message: fmt.Sprintf(
			"the history leaves out %s that no stored write bears out. See: %s", text.Count(count, "record"),
			text.Command("kubectl", "get", "exceptionrecords", "-l", v1alpha1.LabelNamespace+"="+namespace))})
	}
	return notices
}
