package movefile

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/batch"
	"example.com/handover/internal/shared/text"
)

const preface = `# Write a namespace in place of each <...>, and delete the moves that you do not want.
# carry, with and neighbours give the new namespace rights, data and names: read them.
# Then run handover plan -f with this file.
`

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Draft writes a move for each application. Its target is no name, so Read refuses the file until that is edited.
func Draft(w io.Writer, from string, applications []batch.Application) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%sversion: 1\nfrom: %s\nmoves:\n", preface, scalar(from))
	for _, a := range applications {
		fmt.Fprintf(&out, "  - name: %s\n", scalar(a.Name))
		list := func(key string, items []string) {
			if len(items) > 0 {
				quoted := make([]string, len(items))
				for i, item := range items {
					quoted[i] = scalar(item)
				}
				fmt.Fprintf(&out, "    %s: [%s]\n", key, strings.Join(quoted, ", "))
			}
		}
		switch list("names", a.Selection.Names); {
		case a.Selection.Release != "":
			fmt.Fprintf(&out, "    release: %s\n", scalar(a.Selection.Release))
		case a.Selection.Selector != "":
			fmt.Fprintf(&out, "    selector: %s\n", scalar(a.Selection.Selector))
		case a.Selection.All:
			out.WriteString("    all: true\n")
		}
		target := "<" + strings.Trim(notInName.ReplaceAllString(strings.ToLower(a.Name), "-"), "-") + ">"
		if a.To != "" { // Its move has begun.
			target = scalar(a.To)
		}
		fmt.Fprintf(&out, "    to: %s\n", target)
		list("carry", a.Carry)
		list("with", a.With)
		list("neighbours", a.Neighbours)
		for _, note := range notesOn(a) {
			fmt.Fprintf(&out, "    # %s\n", text.Line(note))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func notesOn(a batch.Application) (notes []string) {
	for _, obstacle := range a.Obstacles {
		notes = append(notes, "Blocked: "+obstacle)
	}
	for _, f := range a.Blockers {
		if f.Final {
			notes = append(notes, "Blocked: "+f.Found)
		} else {
			notes = append(notes, "Mend, or accept "+f.Key()+": "+f.Found)
		}
	}
	return slices.Compact(notes)
}

var plain = regexp.MustCompile(`^[a-z][-a-z0-9./~]*$`)

// scalar quotes what YAML would read as anything but that text, such as no or 1e3.
func scalar(value string) string {
	if encoded, _ := yaml.Marshal(value); plain.MatchString(value) && string(encoded) == value+"\n" {
		return value
	}
	return strconv.QuoteToASCII(value)
}
