package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/handover/internal/shared/text"
)

const (
	formatText = "text"
	formatJSON = "json"
	formatCSV  = "csv"
	formatHTML = "html"
)

// output is the value of a verb's -o flag.
type output struct {
	format  string
	allowed []string
}

// addOutputFlag gives cmd -o, which accepts text, json and any further formats.
func addOutputFlag(cmd *cobra.Command, further ...string) *output {
	o := &output{format: formatText, allowed: append([]string{formatText, formatJSON}, further...)}
	cmd.Flags().VarP(o, "output", "o", "Output format: "+strings.Join(o.allowed, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(o.allowed, cobra.ShellCompDirectiveNoFileComp)))
	return o
}

func (o *output) isJSON() bool   { return o.format == formatJSON }
func (o *output) String() string { return o.format }
func (o *output) Type() string   { return "format" }

func (o *output) Set(format string) error {
	if !slices.Contains(o.allowed, format) {
		return fmt.Errorf("use one of %s", strings.Join(o.allowed, ", "))
	}
	o.format = format
	return nil
}

// printJSON writes a result to stdout.
func (a *app) printJSON(result any) error {
	encoder := json.NewEncoder(a.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// printf writes a result to stdout. Control characters other than line feeds are shown as escapes.
func (a *app) printf(format string, args ...any) {
	_, _ = fmt.Fprint(a.Out, text.Lines(fmt.Sprintf(format, args...)))
}

// progressf writes one line to stderr, escaped as by printf.
func (a *app) progressf(format string, args ...any) {
	_, _ = fmt.Fprintln(a.ErrOut, text.Lines(fmt.Sprintf(format, args...)))
}
