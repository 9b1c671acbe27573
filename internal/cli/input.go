package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/handover/internal/shared/manifest"
	"example.com/handover/internal/shared/text"
)

// mostShown bounds the notes, and the errors, that are printed without --verbose.
const mostShown = 10

// inputUsage explains the flags of inputFlags, and -n, in a verb's help.
const inputUsage = `A path is a file, a directory, or - for standard input. In a directory, what is plainly no
manifest is skipped and counted. A broken manifest gives exit code 2, after the rest is judged.
Objects that name no namespace go in that of -n, or else in default.`

// inputFlags say which manifests a verb reads, and how.
type inputFlags struct {
	*app
	paths                 *pathFlags
	files, kustomizations *pathList
	exclude               manifest.Globs
	variables             manifest.Variables
	verbose               bool
	// notes are those that have been printed.
	notes []string
}

func addInputFlags(a *app, cmd *cobra.Command, filesUsage string) *inputFlags {
	f := &inputFlags{app: a, paths: &pathFlags{flags: cmd.Flags()}}
	f.files = f.paths.add("filename", "f", filesUsage)
	f.kustomizations = f.paths.add("kustomize", "k", "Directories to build with kustomize, without network or plugins")
	cmd.Flags().Var(&f.exclude, "exclude", "Leave out the files and directories that match; may be repeated")
	cmd.Flags().Var(&f.variables, "var", "The value of ${NAME} in the manifests; may be repeated")
	cmd.Flags().BoolVar(&f.verbose, "verbose", false, "List all that is skipped, and every note and error")
	return f
}

func (f *inputFlags) given() bool { return len(f.files.paths)+len(f.kustomizations.paths) > 0 }

// reader puts objects without a namespace in that of -n, or else in fallback.
func (f *inputFlags) reader(kinds []manifest.Kind, fallback string) manifest.Reader {
	reader := manifest.Reader{Kinds: kinds, Namespace: *f.connection.Namespace, Stdin: f.In, Variables: f.variables, Exclude: f.exclude}
	if reader.Namespace == "" {
		reader.Namespace = fallback
	}
	return reader
}

// read returns what -f holds, and then what -k builds.
func (f *inputFlags) read(reader manifest.Reader) (manifest.Input, error) {
	input, err := reader.Read(f.files.paths...)
	if err != nil {
		return input, err
	}
	built, err := reader.Build(f.kustomizations.paths...)
	input.Add(built)
	return input, err
}

func (f *inputFlags) note(note string) {
	f.notes = append(f.notes, note)
	f.progressf("Note: %s", text.Line(note))
}

// printNotes says what was doubtful, and what was skipped.
func (f *inputFlags) printNotes(input manifest.Input) {
	shown := f.shown(len(input.Notes))
	for _, note := range input.Notes[:shown] {
		f.note(note.String())
	}
	if rest := len(input.Notes) - shown; rest > 0 {
		f.note(text.Count(rest, "more note") + "; --verbose shows them.")
	}
	switch summary := input.SkipSummary(); {
	case summary == "":
	case f.verbose:
		for _, skip := range input.Skipped {
			f.note(fmt.Sprintf("%s: skipped: %s", skip.Position, skip.Reason))
		}
		f.note("skipped " + summary + ".")
	default:
		f.note("skipped " + summary + "; --verbose lists them.")
	}
}

// noteNothingJudged keeps an empty result from being taken for a pass.
func (f *inputFlags) noteNothingJudged(input manifest.Input) {
	found := len(input.Objects) + input.Others
	f.note(fmt.Sprintf("nothing was judged: found %s, and none that the rules apply to.", text.Count(found, "object")))
}

// failure prints all problems but the last, which it returns as the verb's error.
func (f *inputFlags) failure(problems []manifest.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	shown := f.shown(len(problems))
	problems = slices.Clone(problems)
	if rest := len(problems) - shown; rest > 0 {
		problems = append(problems[:shown], manifest.Problem{Message: text.Count(rest, "more error") + "; --verbose shows them, and --exclude leaves files out"})
	}
	for _, problem := range problems[:len(problems)-1] {
		f.progressf("error: %s", problem)
	}
	return problems[len(problems)-1]
}

func (f *inputFlags) shown(count int) int {
	if f.verbose {
		return count
	}
	return min(count, mostShown)
}
