package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
)

func newPruneCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove the exceptions that have expired",
		Long:  "Tidies away labels that no longer grant anything. It leaves invalid exceptions for a person to look at, and keeps all records.",
		Args:  arguments(),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "Say what would be removed and change nothing")
	out := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := a.connect(cmd.Context())
		if err != nil {
			return err
		}
		now := a.now()
		// No setting changes what has expired.
		expired, err := listExceptions(cmd.Context(), c, policy.DefaultSettings(), now)
		if err != nil {
			return err
		}
		expired = slices.DeleteFunc(expired, func(held exception.Held) bool { return held.Status != policy.ExceptionExpired })
		done := "Would remove"
		if !*dryRun {
			expired, err = exception.Prune(cmd.Context(), c, expired, now)
			done = "Removed"
		}
		if out.isJSON() {
			return errors.Join(err, a.printJSON(struct {
				Pruned []exception.Held `json:"pruned"`
				DryRun bool             `json:"dryRun"`
			}{expired, *dryRun}))
		}
		for _, held := range expired {
			a.printf("%s the exception on namespace %s, which expired at %s.\n", done, held.Namespace, stamp(held.Expires))
		}
		if len(expired) == 0 && err == nil {
			a.printf("No exception has expired.\n")
		}
		return err
	}
	return cmd
}
