package export

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/handover/internal/move/stage"
)

// UndoPrefix, before a stage's name, names its rollback.
const UndoPrefix = "undo-"

// readme says how to make one commit and how to undo it.
func (f Files) readme(folder string, commit Commit, waitFlags string) string {
	var out strings.Builder
	j := commit.Journal
	fmt.Fprintf(&out, "# %s: %s to namespace %s\n\n", folder, j.Title(), j.To)
	out.WriteString("Commit these manifests in place of those of the same objects, and remove from Git what is in delete/, if there is one.\n" +
		"The commands do the same with kubectl, from this folder. Run the handover commands either way.\n" +
		"Start the next folder only when status exits with 0; give it your gates, by flags or with -f.\n\n")
	if strings.HasPrefix(folder, "01-") {
		out.WriteString("Each commit holds the record of the move, a Move, which has no namespace. Without Handover's chart, first apply " + crdFile + ".\n\n")
	}
	for _, note := range commit.Notes {
		out.WriteString(note + "\n\n")
	}
	block := func(sub, awaited string, edits []stage.Edit) {
		out.WriteString("```sh\n")
		for i, edit := range edits {
			if edit.ByHand != "" && !slices.ContainsFunc(edits[:i], func(earlier stage.Edit) bool { return earlier.ByHand == edit.ByHand }) {
				out.WriteString(edit.ByHand + "\n")
			}
		}
		if _, deletes := f[path.Join(folder, sub, "delete", "kustomization.yaml")]; deletes {
			fmt.Fprintf(&out, "kubectl delete --ignore-not-found -k %s\n", path.Join(sub, "delete"))
		}
		fmt.Fprintf(&out, "kubectl apply -k %s\n%s --wait %s %s\n```\n", sub, j.Command("status"), awaited, waitFlags)
	}
	var edits []stage.Edit
	for _, effect := range commit.Effects {
		edits = append(edits, effect.Edit)
	}
	before, after := ends(commit.Effects)
	out.WriteString(twoCommits(".", before, after))
	block(".", commit.Name, edits)
	out.WriteString("\n## Rollback\n\nRoll back the later folders first.\n\n")
	if commit.Name == stage.Deploy {
		out.WriteString("This deletes the new Service. After the folder forward, wait until no caller holds its name or address.\n\n")
	}
	out.WriteString(twoCommits("rollback", after, before))
	block("rollback", UndoPrefix+commit.Name, commit.Undo.Edits)
	return out.String()
}
