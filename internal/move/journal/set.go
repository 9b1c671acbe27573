package journal

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Set is what a selection came to when its move began. It needs version 2.
type Set struct {
	Selection Selection `json:"selection"`
	Services  []Service `json:"services,omitempty"`
	// Named move though no Service leads to them: workers, and a Helm release's configuration.
	Named []workload.Ref `json:"named,omitempty"`
	// Shared are a Helm release's objects outside its namespace.
	Shared []Shared `json:"shared,omitempty"`
}

// Service is one of a set's.
type Service struct {
	Name string `json:"name"`
	Forwarding
}

// Shared is an object that the two sides use, of any kind.
type Shared struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// Key names the object.
func (s Shared) Key() view.Key {
	return view.Key{Kind: schema.FromAPIVersionAndKind(s.APIVersion, s.Kind), Namespace: s.Namespace, Name: s.Name}
}

// Member is one Service of a move.
type Member struct {
	Name string
	*Forwarding
}

// Members returns the Services that move. Changing one changes the journal.
func (j *Journal) Members() []Member {
	if j.Set == nil {
		return []Member{{j.Service, &j.Forwarding}}
	}
	members := make([]Member, len(j.Set.Services))
	for i := range j.Set.Services {
		members[i] = Member{j.Set.Services[i].Name, &j.Set.Services[i].Forwarding}
	}
	return members
}

// Member returns one of them. Its Forwarding is nil if the Service is no member.
func (j *Journal) Member(name string) Member {
	members := j.Members()
	if at := slices.IndexFunc(members, func(member Member) bool { return member.Name == name }); at >= 0 {
		return members[at]
	}
	return Member{Name: name}
}

// Services returns the names of the members.
func (j *Journal) Services() []string {
	members := j.Members()
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name
	}
	return names
}

// Named returns what moves though no Service leads to it.
func (j *Journal) Named() []workload.Ref {
	if j.Set == nil {
		return nil
	}
	return j.Set.Named
}

// Workers returns the workloads among those.
func (j *Journal) Workers() []workload.Ref {
	return slices.DeleteFunc(slices.Clone(j.Named()), func(ref workload.Ref) bool { return !ref.Plays(workload.Workload) })
}

// Release is the Helm release that moves whole, or "".
func (j *Journal) Release() string {
	if j.Set == nil {
		return ""
	}
	return j.Set.Selection.Release
}

// Name tells the move from others out of the same namespace.
func (j *Journal) Name() string {
	if j.Set == nil {
		return j.Service
	}
	return j.Set.Selection.Name()
}

// Args returns the words by which a command names the move.
func (j *Journal) Args() []string {
	if j.Set == nil {
		return []string{j.Service}
	}
	return j.Set.Selection.Args()
}

// Title says what moves, as in "Service default/web".
func (j *Journal) Title() string {
	switch {
	case j.Set == nil:
		return "Service " + j.From + "/" + j.Service
	case j.Set.Selection.Release != "":
		return "Release " + j.From + "/" + j.Set.Selection.Release
	}
	return fmt.Sprintf("%s and %s of %s", text.Count(len(j.Set.Services), "Service"), text.Count(len(j.Workers()), "worker"), j.From)
}

// Command returns the start of a command line for the move.
func (j *Journal) Command(verb string) string {
	words := slices.Concat([]string{"handover", verb}, j.Args(), []string{"--from", j.From})
	if verb == "move" {
		words = append(words, "--to", j.To)
	}
	if verb == "move" && len(j.Carried) > 0 {
		words = append(words, "--carry", strings.Join(j.carriedBy(), ","))
	}
	return text.Command(words...)
}

func (j *Journal) validateMembers() error {
	for _, name := range j.Services() {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("its Service %q has no valid name", name)
		}
	}
	if j.Set == nil {
		return nil
	}
	if j.Service != "" {
		return errors.New("it names both a Service and a set")
	}
	for _, ref := range j.Set.Named {
		if !ref.Plays(workload.Workload, workload.Configuration) {
			return fmt.Errorf("its set has an object of kind %q", ref.Kind)
		}
	}
	return j.Set.Selection.Validate()
}
