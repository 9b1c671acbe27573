package journal

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/workload"
)

// Selection is how a user names a set of Services and workloads. At most one field is set.
type Selection struct {
	// Names are Services, and objects written as KIND/NAME.
	Names    []string `json:"names,omitempty"`
	Release  string   `json:"release,omitempty"`
	Selector string   `json:"selector,omitempty"`
	All      bool     `json:"all,omitempty"`
}

// longestRelease is Helm's limit.
const longestRelease = 53

// Ways counts the fields that are set.
func (s Selection) Ways() int {
	return len(slices.DeleteFunc([]bool{len(s.Names) > 0, s.Release != "", s.Selector != "", s.All}, func(set bool) bool { return !set }))
}

// Validate names what is wrong with a selection.
func (s Selection) Validate() error {
	if s.Ways() != 1 {
		return errors.New("choose what moves in one way: by names, --release, -l or --all")
	}
	if s.Release != "" && (len(s.Release) > longestRelease || len(validation.IsDNS1123Subdomain(s.Release)) > 0) {
		return fmt.Errorf("--release %q is not the name of a Helm release", s.Release)
	}
	if selector, err := labels.Parse(s.Selector); err != nil {
		return fmt.Errorf("-l: %w", err)
	} else if s.Selector != "" && selector.Empty() {
		return errors.New("-l is blank, and would select everything: use --all for that")
	}
	_, err := s.Refs()
	return err
}

// Refs returns what Names lists, in order and once each.
func (s Selection) Refs() (refs []workload.Ref, err error) {
	for _, name := range s.Names {
		ref, err := workload.ParseRef(name)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	slices.SortFunc(refs, func(a, b workload.Ref) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(refs), nil
}

// Args returns the selection as it is typed.
func (s Selection) Args() []string {
	switch {
	case s.Release != "":
		return []string{"--release", s.Release}
	case s.Selector != "":
		return []string{"-l", s.Selector}
	case s.All:
		return []string{"--all"}
	}
	return s.Names
}

// Service returns the name of the one Service that the selection names, or "" if it is anything else.
func (s Selection) Service() string {
	if refs, _ := s.Refs(); len(refs) == 1 && refs[0].Plays(workload.Address) {
		return refs[0].Name
	}
	return ""
}

// Name is the same however a selection is spelled.
func (s Selection) Name() string { return cmp.Or(s.Service(), s.setName()) }

// setName has a dot, so no Service has that name.
func (s Selection) setName() string {
	switch {
	case s.Release != "":
		return "release." + s.Release
	case s.All:
		return "set.all"
	}
	refs, _ := s.Refs()
	spelled := fmt.Sprint(refs)
	if selector, err := labels.Parse(s.Selector); err == nil {
		spelled += selector.String()
	}
	return fmt.Sprintf("set.%.5x", sha256.Sum256([]byte(spelled)))
}
