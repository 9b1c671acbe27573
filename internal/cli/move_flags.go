package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/movefile"
)

// selectionUsage is how each verb is told what moves.
const selectionUsage = "{SERVICE | KIND/NAME}... --from NAMESPACE"

// moveFlags gather a move's settings. Each verb adds the groups that it uses.
type moveFlags struct {
	cmd       *cobra.Command
	settings  migrate.Settings
	selection journal.Selection

	file, probeExpect                                 string
	probes, queries, commands, accepted, peerContexts []string
	carried, with, neighbours                         []string
}

func addMoveFlags(cmd *cobra.Command) *moveFlags {
	f := &moveFlags{cmd: cmd, settings: migrate.DefaultSettings()}
	cmd.Args = cobra.ArbitraryArgs // The file or a flag may say what moves.
	cmd.Flags().StringVar(&f.selection.Release, "release", "", "Take the Services and workloads of this Helm `release`")
	cmd.Flags().StringVarP(&f.selection.Selector, "selector", "l", "", "Take those whose labels match this `selector`")
	cmd.Flags().BoolVar(&f.selection.All, "all", false, "Take every Service and workload of the old namespace")
	cmd.Flags().StringVarP(&f.file, "filename", "f", "", "A `file` with these settings, for one move or several; flags replace its values and add to its lists")
	cmd.Flags().StringVar(&f.settings.From, "from", "", "The old `namespace`")
	cmd.Flags().Var(wait{&f.settings.Timeout}, "timeout", "The longest that any one wait may take")
	return f
}

func (f *moveFlags) withTraffic() *moveFlags {
	flags := f.cmd.Flags()
	flags.Var(wait{&f.settings.Settle}, "settle", "Time left to the ingress controller after each change")
	flags.Var(wait{&f.settings.Drain}, "drain", "Time left to kube-proxy after forwarding")
	flags.Var(wait{&f.settings.DNSTTL}, "dns-ttl", "How long callers may keep the address of a pod behind a headless Service")
	flags.StringVar(&f.settings.Reason, "reason", "", "Added to the reason of any exception that is granted, such as a ticket")
	flags.BoolVar(&f.settings.SkipDNSHold, "skip-dns-hold", false, "Do not wait for DNS to give the new Ingress's own address")
	return f.withDNS()
}

func (f *moveFlags) withDNS() *moveFlags {
	f.cmd.Flags().StringVar(&f.settings.DNSServer, "dns-server", "", "The DNS `server` to ask when the new side has another outside address (default: this machine's)")
	return f
}

func (f *moveFlags) withGates() *moveFlags {
	flags := f.cmd.Flags()
	flags.Var(wait{&f.settings.Soak}, "soak", "How long the gates are watched after each switch")
	flags.Var(&f.settings.Weights, "weights", "Shares of outside traffic that the new pods get in turn, by a Gateway API route or an ingress-nginx canary; they divide the soak")
	flags.StringArrayVar(&f.probes, "probe", nil, "A `URL` that must answer below 400 (repeatable)")
	flags.StringVar(&f.probeExpect, "probe-expect", "", "The `text`, in a header or the body, that only the new pods send")
	flags.StringVar(&f.settings.Prometheus, "prometheus", "", "The `URL` of the Prometheus that answers --gate-query")
	flags.StringArrayVar(&f.queries, "gate-query", nil, "A PromQL `expression` followed by <= or >= and a number (repeatable)")
	flags.StringArrayVar(&f.commands, "gate-command", nil, "A shell `command`: 0 passes, 1 fails, anything else cannot tell (repeatable)")
	return f
}

func (f *moveFlags) withTarget() *moveFlags {
	flags := f.cmd.Flags()
	flags.StringVar(&f.settings.To, "to", "", "The new `namespace`")
	flags.StringVar(&f.settings.Forward, "forward", "", "How the old name and address are kept: `alias|bridge` (default: bridge if the webhook is installed)")
	flags.StringVar(&f.settings.ClusterDomain, "cluster-domain", "", "The cluster's DNS `domain` (default: the webhook's setting, else cluster.local)")
	flags.StringVar(&f.settings.Controller, "controller", "", "The `profile` of the ingress controller, such as ingress-nginx (default: recognised from each Ingress)")
	flags.StringSliceVar(&f.carried, "carry", nil, "A `list` of what to translate for the new namespace: rbac, network-policy, monitors, mesh, neighbours or all")
	flags.StringSliceVar(&f.with, "with", nil, "Also copy a controller's own state, as `KIND[/NAME]`, before its pods start (repeatable)")
	flags.StringSliceVar(&f.neighbours, "neighbour", nil, "A `Service` that stays, whose bare name must resolve in the new namespace (repeatable)")
	addPeerFlag(f.cmd, &f.peerContexts)
	return f.withAccept("The `id` of a preflight blocker to pass knowingly (repeatable)")
}

func (f *moveFlags) withAccept(usage string) *moveFlags {
	f.cmd.Flags().StringSliceVar(&f.accepted, "accept", nil, usage)
	return f
}

// load puts the command line on top of each of the file's moves.
func (f *moveFlags) load(args []string) (file movefile.File, err error) {
	typed := map[*pflag.Flag]string{}
	file.Moves, f.selection.Names = []movefile.Move{{Settings: f.settings}}, args
	if f.file != "" {
		f.cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if _, isList := flag.Value.(pflag.SliceValue); flag.Changed && !isList {
				typed[flag] = flag.Value.String()
			}
		})
		if file, err = movefile.Read(f.file); err != nil {
			return file, err
		}
	}
	if file.IsList && f.selection.Ways() > 0 {
		return file, usagef("%s says what each of its moves takes: give no other selection, or leave out -f", f.file)
	}
	for i := range file.Moves {
		f.settings = file.Moves[i].Settings
		for flag, value := range typed { // These write straight to the settings.
			err = errors.Join(err, flag.Value.Set(value))
		}
		if err = cmp.Or(err, f.addLists(&f.settings)); err != nil {
			return file, err
		}
		file.Moves[i].Settings = f.settings
	}
	return file, nil
}

func (f *moveFlags) addLists(s *migrate.Settings) error {
	s.Choose(f.selection)
	if f.probeExpect != "" && len(f.probes) == 0 {
		return usagef("--probe-expect needs --probe")
	}
	for _, url := range f.probes {
		s.Probes = append(s.Probes, gate.Probe{URL: url, Expect: f.probeExpect})
	}
	for _, typed := range f.queries {
		query, err := gate.ParseQuery(typed)
		if err != nil {
			return usagef("--gate-query: %w", err)
		}
		s.Queries = append(s.Queries, query)
	}
	s.GateCommands = append(s.GateCommands, f.commands...)
	s.Carry, s.With, s.Neighbours = append(s.Carry, f.carried...), append(s.With, f.with...), append(s.Neighbours, f.neighbours...)
	s.Accept, s.PeerContexts = append(s.Accept, f.accepted...), append(s.PeerContexts, f.peerContexts...)
	return nil
}

// validateLater is for a rollback or a cleanup. What a file accepts for the move does not extend to those.
func (f *moveFlags) validateLater(s *migrate.Settings) error {
	s.Accept = f.accepted
	return s.ValidateSource()
}
