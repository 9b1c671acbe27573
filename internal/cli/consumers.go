package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/text"
)

func newConsumersCommand(a *app) *cobra.Command {
	var from string
	var peerContexts []string
	var skipSecrets bool
	var query consumers.Query
	var addresses []string
	service := &corev1.Service{}
	cmd := &cobra.Command{
		Use:   "consumers SERVICE --from NAMESPACE",
		Short: "List the configuration that still names a Service or its addresses",
		Long: `List the workloads, ConfigMaps, Secrets, Ingresses, routes and aliases that name a Service or one
of its addresses, with the text to write instead. It sees configuration, not traffic, and never
prints a Secret's value.

It exits 0 only if it could look everywhere and found nothing.`,
		Example: "  handover consumers auth-svc --from default --to authentication",
		Args:    arguments("SERVICE"),
	}
	cmd.Flags().StringVar(&from, "from", "", "The Service's old namespace")
	cmd.Flags().StringVar(&query.NewNamespace, "to", "", "Its new namespace, for the replacement text (default: where it is moving)")
	cmd.Flags().StringVar(&query.ClusterDomain, "cluster-domain", "", "The cluster's DNS domain (default: the webhook's setting, else cluster.local)")
	cmd.Flags().StringSliceVar(&addresses, "address", nil, "Another address to look for, such as one the Service used to have (repeatable)")
	cmd.Flags().BoolVar(&skipSecrets, "skip-secrets", false, "Do not read Secrets")
	addPeerFlag(cmd, &peerContexts)
	out := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if from == "" {
			return usagef("missing --from")
		}
		c, err := a.connectToSurvey(cmd.Context())
		if err != nil {
			return err
		}
		if err := c.Get(cmd.Context(), client.ObjectKey{Namespace: from, Name: args[0]}, service); err != nil {
			return fmt.Errorf("reading Service %s/%s: %w", from, args[0], err)
		}
		query.Secrets, query.Peers = !skipSecrets, a.connector(cmd.Context()).Peers(peerContexts)
		if settings, err := kube.InstalledSettings(cmd.Context(), c); err == nil {
			query.ClusterDomain = cmp.Or(query.ClusterDomain, settings.ClusterDomain)
		}
		query.Services, query.Addresses = []*corev1.Service{service}, map[string][]string{service.Name: addresses}
		v := view.New(cmd.Context(), c, from, query.Target())
		report := consumers.Report{Service: from + "/" + service.Name, Consumers: append([]consumers.Consumer{}, consumers.Find(v, query)...)}
		report.Unseen = append([]view.Gap{}, v.Gaps()...)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		if out.isJSON() {
			err = a.printJSON(report)
		} else {
			err = a.printConsumers(report)
		}
		if err == nil && len(report.Consumers)+len(report.Unseen) > 0 {
			return errFindings
		}
		return err
	}
	return cmd
}

func (a *app) printConsumers(report consumers.Report) error {
	if len(report.Consumers) > 0 {
		rows := [][]string{{"NAMESPACE", "OWNER", "OBJECT", "WHERE", "FOUND", "REPLACE WITH"}}
		for _, c := range report.Consumers {
			rows = append(rows, []string{c.Place(), cmp.Or(c.Owner, "-"), c.Object, c.Field, cmp.Or(c.Found, "(not shown)"), c.Replacement})
		}
		if err := text.Table(a.Out, rows); err != nil {
			return err
		}
		a.printf("\n")
	}
	for _, gap := range report.Unseen {
		a.printf("Could not %s.\n", text.Line(gap.String()))
	}
	a.printf("Found %s to %s. This is configuration, not traffic: a name built at run time, or kept in an image or outside the cluster, does not show.\n",
		text.Count(len(report.Consumers), "reference"), report.Service)
	return nil
}
