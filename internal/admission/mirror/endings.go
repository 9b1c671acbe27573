package mirror

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

// move is the part of a Move's spec that says how its bridges are ended. It decides nothing else.
type move struct {
	From          string `json:"from"`
	To            string `json:"to"`
	Attempt       int    `json:"attempt"`
	Phase         string `json:"phase"`
	Exported      bool   `json:"exported"`
	Closed        bool   `json:"closed"`
	ClusterDomain string `json:"clusterDomain"`
	Selection     struct {
		Names    []string `json:"names"`
		Release  string   `json:"release"`
		Selector string   `json:"selector"`
		All      bool     `json:"all"`
	} `json:"selection"`
	State struct {
		Services []member `json:"services"`
	} `json:"state"`
	Packed string `json:"packed"`
}

type member struct {
	Name string `json:"name"`
}

// endings returns the commands that end the bridges, in order, and whether any of their moves is unfinished.
func endings(ctx context.Context, c client.Reader, links []link) (commands []string, unfinished bool, err error) {
	if len(links) == 0 {
		return nil, false, nil
	}
	moves, err := openMoves(ctx, c)
	seen := sets.New[string]()
	for _, l := range links {
		m := moveOf(l, moves)
		unfinished = unfinished || m.finishingVerb() != ""
		for _, command := range m.end(l) {
			if !seen.Has(command) {
				commands = append(commands, command)
			}
			seen.Insert(command)
		}
	}
	return commands, unfinished, err
}

// openMoves puts later attempts first, and those whose members are packed last. It leaves out one in which a mover
// has put a flag for a name, since an administrator pastes the commands.
func openMoves(ctx context.Context, c client.Reader) ([]move, error) {
	var plain, packed []move
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion().WithKind("MoveList"))
	err := kube.Each(ctx, c, list, func(object *unstructured.Unstructured) error {
		var stored struct {
			Spec move `json:"spec"`
		}
		unreadable := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &stored) != nil
		switch m := stored.Spec; {
		case unreadable || m.Closed || slices.ContainsFunc(m.Selection.Names, func(name string) bool { return strings.HasPrefix(name, "-") }):
		case m.Packed != "":
			packed = append(packed, m)
		default:
			plain = append(plain, m)
		}
		return nil
	})
	slices.SortStableFunc(plain, func(a, b move) int { return b.Attempt - a.Attempt })
	if meta.IsNoMatchError(err) {
		err = nil
	}
	return append(plain, packed...), err
}

// moveOf takes a bridge without a Move for a finished move of one Service, which cleanup finds by its marks.
func moveOf(l link, moves []move) (found move) {
	for _, m := range moves {
		onward, back := m.From == l.source.Namespace && m.To == l.target.Namespace, m.To == l.source.Namespace && m.From == l.target.Namespace
		leads := onward && m.Phase != "rolled-back" || back && m.Phase != "moved"
		if leads && (m.Packed != "" || slices.Contains(m.State.Services, member{l.source.Name})) {
			return m
		}
	}
	found.From, found.Selection.Names = l.source.Namespace, []string{l.source.Name}
	return found
}

func (m move) finishingVerb() string {
	return map[string]string{"moving": "move", "rolling-back": "rollback"}[m.Phase]
}

func (m move) end(l link) (commands []string) {
	if m.Exported { // The CLI does not change a move by commits.
		alias := fmt.Sprintf(`{"spec":{"type":"ExternalName","externalName":%q}}`, policy.ServiceHost(l.target.Name, l.target.Namespace, m.ClusterDomain))
		return []string{text.Command("kubectl", "patch", "service", l.source.Name, "--namespace", l.source.Namespace, "--patch", alias)}
	}
	switch verb := m.finishingVerb(); verb {
	case "move":
		commands = append(commands, m.command(verb, "--to", m.To))
	case "rollback":
		commands = append(commands, m.command(verb))
	}
	return append(commands, m.command("cleanup", "--to-alias"))
}

func (m move) command(verb string, flags ...string) string {
	selection := m.Selection.Names
	switch {
	case m.Selection.Release != "":
		selection = []string{"--release", m.Selection.Release}
	case m.Selection.Selector != "":
		selection = []string{"-l", m.Selection.Selector}
	case m.Selection.All:
		selection = []string{"--all"}
	}
	return text.Command(slices.Concat([]string{"handover", verb}, selection, []string{"--from", m.From}, flags)...)
}
