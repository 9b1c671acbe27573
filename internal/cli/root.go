// Package cli is the handover command: one file per verb, listed in verbs.
// Results go to stdout and progress to stderr.
package cli

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"example.com/handover/internal/move/secret"
)

// app is what every verb shares.
type app struct {
	genericiooptions.IOStreams
	connection *genericclioptions.ConfigFlags
	now        func() time.Time
	// secrets is set by the verbs of a move.
	secrets *secret.Values
}

func verbs(a *app) []*cobra.Command {
	return []*cobra.Command{
		newConsumersCommand(a),
		newDoctorCommand(a),
		newGatekeeperCommand(a),
		newCheckCommand(a),
		newExceptionCommand(a),
		newAuditCommand(a),
		newSurveyCommand(a),
		newPlanCommand(a),
		newMoveCommand(a),
		newStatusCommand(a),
		newRollbackCommand(a),
		newCleanupCommand(a),
		newVersionCommand(a),
	}
}

// Run runs the command line args, whose first element is the program's name, and returns the exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	root := newRootCommand(args[0], streams)
	root.SetArgs(args[1:])
	ran, err := root.ExecuteContextC(ctx)
	return exitCode(ran, err, root.ErrOrStderr())
}

func newRootCommand(program string, streams genericiooptions.IOStreams) *cobra.Command {
	a := &app{IOStreams: streams, connection: genericclioptions.NewConfigFlags(true), now: time.Now}
	root := &cobra.Command{
		Use:   "handover",
		Short: "Move a live Service and its Ingress to another namespace",
		Long: `Handover moves a live Service and its Ingress to another namespace, and keeps two
namespaces from claiming the same route.

Exit codes: 0 fine; 1 violations, findings or a blocked move; 2 could not run.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl handover"}
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	a.connection.AddFlags(root.PersistentFlags())
	root.AddCommand(verbs(a)...)
	root.AddCommand(newOptionsCommand(a))
	shortenHelp(root)
	return root
}
