package audit

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
)

func at(hour int) time.Time { return time.Date(2030, 1, 2, hour, 0, 0, 0, time.UTC) }

// until returns an active grant. Each limit is a host, a /path or a peer.
func until(hour int, reason string, limits ...string) v1alpha1.Grant {
	terms := v1alpha1.Grant{Status: policy.ExceptionActive, Expires: new(metav1.NewMicroTime(at(hour))), Reason: reason}
	for _, limit := range limits {
		switch {
		case strings.Contains(limit, "/"):
			terms.Paths = append(terms.Paths, limit)
		case strings.Contains(limit, "."):
			terms.Hosts = append(terms.Hosts, limit)
		default:
			terms.Peers = append(terms.Peers, limit)
		}
	}
	return terms
}

// story is one namespace's records.
type story struct {
	records []*v1alpha1.ExceptionRecord
	held    *v1alpha1.Exception
}

func (s *story) add(user string, spec v1alpha1.Spec) *story {
	spec.Namespace, spec.User.Name = "shop", user
	spec.Time = metav1.NewMicroTime(at(0).Add(time.Duration(len(s.records)) * time.Minute))
	s.records = append(s.records, &v1alpha1.ExceptionRecord{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(len(s.records))}, Spec: spec, Status: v1alpha1.Status{Phase: v1alpha1.Observed},
	})
	return s
}

// write records each later write as changed, as release 0.1.0 did for one that widens.
func (s *story) write(user string, grants ...v1alpha1.Grant) *story {
	spec := v1alpha1.Spec{Action: v1alpha1.Changed, Previous: s.held, Exception: &v1alpha1.Exception{Grant: grants[0]}}
	if len(grants) > 1 {
		spec.Exception.Grants = grants
	}
	if s.held == nil {
		spec.Action = v1alpha1.Granted
	}
	s.held = spec.Exception
	return s.add(user, spec)
}

func (s *story) use(user, host string) *story {
	return s.add(user, v1alpha1.Spec{Action: v1alpha1.Used, Exception: s.held, Overlaps: []v1alpha1.Overlap{{Host: host, Path: "/", With: policy.Ref{Namespace: "old"}}}})
}

func (s *story) attributions() (lines []string) {
	for _, one := range newHistory(s.records, at(1)).ledger.attribute(exception.Held{Namespace: "shop", Exception: exceptionOf(s.held)}) {
		lines = append(lines, one.Attribution())
	}
	return lines
}

func TestEachGranterIsNamedForWhatTheyAdded(t *testing.T) {
	first := until(9, "OPS-1", "a.io", "/web", "old")
	for want, second := range map[string]v1alpha1.Grant{
		"ann, bob (added hosts b.io)":                 until(5, "OPS-2", "a.io", "b.io", "/web", "old"),
		"ann, bob (added all hosts)":                  until(5, "OPS-1", "/web", "old"),
		"ann, bob (added paths /pay)":                 until(5, "OPS-1", "a.io", "/pay", "a.io/web", "old"),
		"ann, bob (added all paths; added all peers)": until(5, "OPS-1", "a.io"),
		"ann, bob (added peers other; extended)":      until(12, "OPS-1", "a.io", "/web", "old", "other"),
		"ann, bob (extended)":                         until(12, "OPS-1", "a.io", "/web", "old"),
		"ann":                                         until(5, "OPS-1", "a.io/web", "a.io", "old"),
		"ann (reason by bob)":                         until(9, "OPS-2", "a.io", "/web", "old"),
		"bob":                                         until(5, "OPS-2", "b.io"),
	} {
		s := new(story).write("ann", first).write("bob", second)
		assert.Equal(t, []string{want}, s.attributions())
		grants := 1
		if strings.Contains(want, "bob (") || want == "bob" {
			grants++
		}
		assert.Equal(t, grants, newHistory(s.records, at(1)).totals(at(0), at(1))[0].Grants, want)
	}
}

func TestAnExceptionThatIsWiderThanItsRecordsHasNoGranter(t *testing.T) {
	s := new(story).write("ann", until(9, "OPS-1", "a.io"))
	s.held = &v1alpha1.Exception{Grant: until(9, "OPS-1", "a.io", "b.io")}
	assert.Equal(t, []string{""}, s.attributions())
}

func TestListsThatWereCutShortAreNotCompared(t *testing.T) {
	s := new(story).write("ann", until(9, "OPS-1", "a.io", "b.io")).write("tenant", until(9, "OPS-1", "b.io", "c.io")).write("bob", until(9, "OPS-1", "b.io", "c.io"))
	for _, record := range s.records {
		record.Spec.Truncated = true
	}
	s.records[2].Spec.Action = v1alpha1.Granted
	assert.Equal(t, []string{"ann, bob (widened)"}, s.attributions())
}

func TestGrantsSideBySideKeepTheirOwnGranters(t *testing.T) {
	person, move := until(2, "OPS-1", "a.io"), until(9, "a move", "b.io")
	s := new(story).write("ann", person).write("mover", person, move).use("mover", "b.io").use("mover", "a.io").use("ann", "b.io")
	assert.Equal(t, []string{"ann", "mover"}, s.attributions())
	var uses []string
	for _, use := range newHistory(s.records, at(1)).entries[2:] {
		uses = append(uses, fmt.Sprint(use.GrantedBy, use.SelfGranted))
	}
	assert.Equal(t, []string{"[mover] true", "[ann] false", "[mover] false"}, uses)
	assert.Equal(t, []string{"ann", "mover, mover (extended)"}, s.write("mover", person, until(10, "a move", "b.io")).write("mover", person, until(11, "a move", "b.io")).attributions())
	assert.Equal(t, []string{"ann"}, s.write("mover", person).attributions())
}

func TestADisputeDoesNotHideASelfGrant(t *testing.T) {
	s := new(story).write("ann", until(9, "OPS-1")).use("ann", "a.io").use("bob", "a.io")
	for _, record := range s.records[1:] {
		record.Labels, record.Status.Phase = map[string]string{v1alpha1.LabelWrite: "same"}, v1alpha1.Disputed
	}
	entries := newHistory(s.records, at(1)).entries
	assert.Len(t, entries, 2)
	assert.Equal(t, "disputed: ann or bob", entries[1].By())
	assert.True(t, entries[1].SelfGranted)
}
