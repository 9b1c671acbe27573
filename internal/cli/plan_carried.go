package cli

import (
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/shared/text"
)

// writeCarried has a line for every object even in a short plan, since each widens access. Aliases do not,
// and share one, as does the pods' own state.
func writeCarried(out *strings.Builder, carried []carry.Translated, verbose bool) {
	if len(carried) > 0 {
		out.WriteString("\n")
	}
	var aliases, state []string
	var target string
	for _, translated := range carried {
		if translated.By == carry.Neighbours {
			aliases, target = append(aliases, translated.Object.GetName()), translated.Object.GetNamespace()
			continue
		}
		if translated.By == "with" && !verbose {
			state = append(state, text.Line(translated.Object.GetKind()+"/"+translated.Object.GetName()))
			continue
		}
		fmt.Fprintf(out, "CARRY %s\n", text.Line(translated.Says))
		if verbose {
			manifest, _ := yaml.Marshal(translated.Object.Object) // It came from JSON.
			for line := range strings.Lines(string(manifest)) {
				out.WriteString("  " + line)
			}
		}
	}
	if len(state) > 0 {
		fmt.Fprintf(out, "CARRY %s of the pods' own state: %s\n", text.Count(len(state), "object"), text.Some(state))
	}
	if names := text.Some(aliases); len(aliases) > 0 {
		if verbose {
			names = strings.Join(aliases, ", ")
		}
		fmt.Fprintf(out, "CARRY an alias in %s keeps the bare name of %s: %s\n", target, text.Count(len(aliases), "Service"), names)
	}
}
