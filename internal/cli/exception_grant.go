package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/refusal"
	"example.com/handover/policy"
)

func newGrantCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grant NAMESPACE --for DURATION --reason TEXT",
		Short: "Give a namespace an exception, in place of any that it has",
		Long: `Lets the namespace hold routes that another namespace holds, until the exception expires.
It takes the verb grant on exceptions.policy.example.com, bound cluster-wide.
A grant that a move made for itself stays, with its own end.

--dry-run needs no cluster. It prints the manifest, to send to an approver or to commit.`,
		Example: `  handover exception grant authentication --for 2h --reason OPS-1234 --host auth.example.com --peer default`,
		Args:    arguments("NAMESPACE"),
	}
	var lifetime span
	var terms exception.Terms
	cmd.Flags().Var(&lifetime, "for", "How long it holds")
	cmd.Flags().StringVar(&terms.Reason, "reason", "", "Why it is needed, such as a ticket")
	cmd.Flags().StringSliceVar(&terms.Hosts, "host", nil, "A host that it covers (repeatable; default: any)")
	cmd.Flags().StringArrayVar(&terms.Paths, "path", nil, "A route that it covers, as HOST/PATH, or /PATH on any host (repeatable; default: any)")
	cmd.Flags().StringSliceVar(&terms.Peers, "peer", nil, "A namespace that it may overlap with (repeatable; default: any)")
	dryRun := cmd.Flags().Bool("dry-run", false, "Print the manifest and change nothing")
	out := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch terms.Reason = strings.TrimSpace(terms.Reason); {
		case len(validation.IsDNS1123Label(args[0])) > 0:
			return usagef("%q is not the name of a namespace", args[0])
		case lifetime.Duration < time.Second:
			return usagef("say with --for how long the exception holds, such as 2h")
		case terms.Reason == "":
			return usagef("say with --reason why the exception is needed")
		}
		if terms.Hosts, err = names(cmd, "host", terms.Hosts, isHost); err != nil {
			return err
		}
		if terms.Peers, err = names(cmd, "peer", terms.Peers, validation.IsDNS1123Label); err != nil {
			return err
		}
		if terms.Paths, err = pathEntries(terms.Paths); err != nil {
			return err
		}
		now := a.now()
		terms.Expires = now.Add(lifetime.Duration).UTC().Truncate(time.Second)
		if !*dryRun {
			return a.grant(cmd.Context(), args[0], terms, out)
		}
		if longest := policy.DefaultSettings().MaxExceptionDuration.Duration; lifetime.Duration > longest {
			a.progressf("Note: with its default settings, the webhook refuses an expiry more than %.0fh away.", longest.Hours())
		}
		return a.printGrantManifest(args[0], terms, out)
	}
	return cmd
}

// names refuses a flag that was given an empty value: an unset shell variable must not mean any.
func names(cmd *cobra.Command, flag string, typed []string, faults func(string) []string) ([]string, error) {
	if cmd.Flags().Changed(flag) && len(typed) == 0 {
		return nil, usagef("--%s is empty; leave it out to mean any", flag)
	}
	for i, name := range typed {
		if typed[i] = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), "."); len(faults(typed[i])) > 0 {
			return nil, usagef("--%s %q is not a valid name", flag, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(typed))), nil
}

func pathEntries(typed []string) ([]string, error) {
	var entries []string
	for _, list := range typed {
		for item := range strings.SplitSeq(list, ",") {
			entry, err := exception.ParsePath(item)
			if err != nil {
				return nil, usagef("--path %v; leave it out to mean any", err)
			}
			entries = append(entries, entry)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(entries))), nil
}

func isHost(name string) []string {
	return validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))
}

func (a *app) grant(ctx context.Context, namespace string, terms exception.Terms, out *output) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	var others []exception.Terms
	now := a.now()
	_, err = exception.Edit(ctx, c, namespace, func(ns *corev1.Namespace) {
		exception.EditGrants(ns, now, func(grants []exception.Terms) []exception.Terms {
			others = slices.DeleteFunc(grants, func(grant exception.Terms) bool { return grant.Ended(now) })
			ofMoves := slices.DeleteFunc(slices.Clone(others), func(grant exception.Terms) bool { return grant.Move() == "" })
			return append([]exception.Terms{terms}, ofMoves...)
		})
	})
	if err != nil {
		return exceptionWriteError(namespace, err)
	}
	for _, other := range others {
		if other.Move() != "" {
			a.progressf("Note: a move's grant stays beside this one: %s, for %q. Only revoke ends it early.", termsText(other), other.Reason)
		} else if !terms.Covers(other) {
			a.progressf("Note: this replaces an exception that covered more: %s, for %q.", termsText(other), other.Reason)
		}
	}
	if out.isJSON() {
		return a.printJSON(exception.Held{Namespace: namespace, Exception: policy.Exception{
			Status: policy.ExceptionActive, Expires: terms.Expires, Reason: terms.Reason, Hosts: terms.Hosts, Peers: terms.Peers, Paths: terms.Paths,
		}})
	}
	a.printf("Granted namespace %s an exception %s.\n", namespace, termsText(terms))
	return nil
}

func termsText(terms exception.Terms) string {
	return fmt.Sprintf("until %s, on hosts %s, with peers %s", stamp(terms.Expires), hostsAndPaths(terms.Hosts, terms.Paths), anyOrList(terms.Peers))
}

func exceptionWriteError(namespace string, err error) error {
	if denials := refusal.Denials(err); len(denials) > 0 && !denials[0].Unreachable {
		return refusedError{err}
	}
	return fmt.Errorf("writing namespace %s: %w", namespace, err)
}

func (a *app) printGrantManifest(namespace string, terms exception.Terms, out *output) error {
	ns := &corev1.Namespace{}
	terms.WriteTo(ns)
	manifest := corev1apply.Namespace(namespace).WithLabels(ns.Labels).WithAnnotations(ns.Annotations)
	if out.isJSON() {
		return a.printJSON(manifest)
	}
	document, err := yaml.Marshal(manifest)
	if err != nil {
		return err
	}
	// kubectl apply, even on the server, would drop the labels that an earlier apply set.
	_, err = fmt.Fprintf(a.Out, `# Merge this into the Namespace's own manifest, or add it and keep the other labels with:
#   kubectl patch namespace %s --patch-file FILE
%s`, namespace, document)
	return err
}
