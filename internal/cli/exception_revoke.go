package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/report/letin"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/text"
)

// revocation is the JSON of revoke.
type revocation struct {
	Namespace string `json:"namespace"`
	Revoked   bool   `json:"revoked"`
	// LetIn is absent if the cluster could not be read.
	LetIn []letin.Object `json:"letIn,omitzero"`
}

func newRevokeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke NAMESPACE",
		Short: "End a namespace's exception now, and list what it let in",
		Long: `Removes the exception's label and annotations, and lists the routes that it let in and that still
overlap, with the commands that remove them. It lists them for an exception that has already ended too.

--withdraw removes those routes and keeps the rest of each object. It takes your own right to patch
or delete them. A route stays if its holder could not serve it, or if it is part of a move.`,
		Args: arguments("NAMESPACE"),
	}
	withdraw := cmd.Flags().Bool("withdraw", false, "Remove the routes that it let in, where their holder still serves")
	out := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := a.connect(cmd.Context())
		if err != nil {
			return err
		}
		return a.revoke(cmd.Context(), c, args[0], *withdraw, out)
	}
	return cmd
}

// revoke ends the exception first: nothing that follows may keep it open.
func (a *app) revoke(ctx context.Context, c client.Client, name string, withdraw bool, out *output) error {
	var before *corev1.Namespace
	revoked, err := exception.Edit(ctx, c, name, func(namespace *corev1.Namespace) {
		before = namespace.DeepCopy()
		exception.Remove(namespace)
	})
	switch {
	case err != nil:
		return exceptionWriteError(name, err)
	case out.isJSON():
	case revoked:
		a.printf("Revoked the exception on namespace %s.\n", name)
	default:
		a.printf("Namespace %s has no exception.\n", name)
	}

	report, err := a.findLetIn(ctx, c, before)
	if err != nil && !withdraw {
		a.progressf("Note: %v", err)
		err = nil
	}
	for i := 0; withdraw && i < len(report.Objects); i++ {
		err = errors.Join(err, report.Objects[i].Withdraw(ctx, c))
	}
	if out.isJSON() {
		err = errors.Join(err, a.printJSON(revocation{name, revoked, report.Objects}))
	} else {
		a.printLetIn(report, name, withdraw)
	}
	stays := func(object letin.Object) bool {
		return slices.ContainsFunc(object.Routes, func(route letin.Route) bool { return route.Stays != "" })
	}
	if err == nil && withdraw && slices.ContainsFunc(report.Objects, stays) {
		return errFindings
	}
	return err
}

func (a *app) findLetIn(ctx context.Context, c client.Client, namespace *corev1.Namespace) (report letin.Report, err error) {
	settings, err := a.installedSettings(ctx, c)()
	if err == nil {
		report, err = letin.Find(ctx, c, settings, namespace, a.now())
	}
	if err != nil {
		return report, fmt.Errorf("cannot tell what the exception let in, which takes the reads of the role handover-granter: %w", err)
	}
	return report, nil
}

func (a *app) printLetIn(report letin.Report, namespace string, withdraw bool) {
	for _, object := range report.Objects {
		a.printf("\n%s was let in:\n", object.Name)
		for _, route := range object.Routes {
			a.printf("  %s\n", route.Problem)
			if route.Stays != "" {
				a.printf("    It stays: %s.\n", route.Stays)
			} else if object.Withdrawn {
				a.printf("    Withdrawn.\n")
			}
		}
		if object.Command != "" && !object.Withdrawn {
			a.printf("  Remove what can go: %s\n", object.Command)
		}
	}
	// Without records, the exception that has just been removed was all that showed what it let in.
	if !withdraw && report.Recorded && slices.ContainsFunc(report.Objects, func(object letin.Object) bool { return object.Command != "" }) {
		a.printf("\nTo remove all that can go: handover exception revoke %s --withdraw\n", namespace)
	}
	if report.Others > 0 {
		a.progressf("Note: nothing shows that an exception let in the overlaps of %s. See: handover audit -n %s", text.Count(report.Others, "other object"), namespace)
	}
}
