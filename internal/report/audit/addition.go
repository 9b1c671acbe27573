package audit

import (
	"slices"
	"strings"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
)

// anything is the one item of an Addition's list when the write dropped that limit.
const anything = "*"

// Addition is what one write added to a grant.
type Addition struct {
	Opened   bool `json:"opened,omitempty"`
	Extended bool `json:"extended,omitempty"`
	Widened  bool `json:"widened,omitempty"`
	// Hosts, Paths and Peers are what widened it. All are empty if the record was cut short.
	Hosts []string `json:"hosts,omitempty"`
	Paths []string `json:"paths,omitempty"`
	Peers []string `json:"peers,omitempty"`
}

func additionTo(before, after policy.Exception) Addition {
	switch {
	case after.Status != policy.ExceptionActive:
		return Addition{}
	case before.Status != policy.ExceptionActive:
		return Addition{Opened: true}
	}
	added := Addition{Extended: after.Expires.After(before.Expires), Widened: !exception.ScopeOf(before).Covers(exception.ScopeOf(after))}
	if added.Widened {
		added.Hosts = newItems(before.Hosts, after.Hosts, slices.Contains)
		added.Peers = newItems(before.Peers, after.Peers, slices.Contains)
		added.Paths = newItems(before.Paths, after.Paths, func(paths []string, entry string) bool {
			return exception.Terms{Paths: paths}.Covers(exception.Terms{Paths: []string{entry}})
		})
	}
	return added
}

// newItems takes an empty list to allow anything.
func newItems(before, after []string, allows func(list []string, item string) bool) []string {
	switch {
	case len(before) == 0:
		return nil
	case len(after) == 0:
		return []string{anything}
	}
	var added []string
	for _, item := range after {
		if !allows(before, item) {
			added = append(added, item)
		}
	}
	return added
}

// Widenings describes each grant that the write widened.
func (e Entry) Widenings() (all []string) {
	for _, added := range e.Added {
		if added.Widened {
			all = append(all, added.Describe())
		}
	}
	return all
}

// Describe says how the write extended or widened the grant.
func (a Addition) Describe() string {
	var parts []string
	list := func(noun string, items []string) {
		switch {
		case slices.Equal(items, []string{anything}):
			parts = append(parts, "added all "+noun)
		case len(items) > 0:
			parts = append(parts, "added "+noun+" "+strings.Join(items, ","))
		}
	}
	list("hosts", a.Hosts)
	list("paths", a.Paths)
	list("peers", a.Peers)
	if a.Widened && parts == nil {
		parts = append(parts, "widened")
	}
	if a.Extended {
		parts = append(parts, "extended")
	}
	return strings.Join(parts, "; ")
}
