package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/secret"
)

// hideSecrets filters all further output, since a server, a gate or a manifest may repeat anything.
// The values start with the credentials of the gates.
func (a *app) hideSecrets(cmd *cobra.Command, all []*migrate.Settings) {
	a.secrets = &secret.Values{}
	for _, settings := range all {
		a.learnCredentials(settings)
	}
	a.Out, a.ErrOut = a.secrets.Hiding(a.Out), a.secrets.Hiding(a.ErrOut)
	cmd.Root().SetErr(a.ErrOut)
}

func (a *app) learnCredentials(settings *migrate.Settings) {
	a.secrets.LearnCredentials("credential of --prometheus", settings.Prometheus)
	for _, probe := range settings.Probes {
		a.secrets.LearnCredentials("credential of --probe", probe.URL)
	}
	for _, command := range settings.GateCommands {
		a.secrets.LearnCredentials("credential of --gate-command", command)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); len(settings.GateCommands) > 0 && name != "PWD" && name != "OLDPWD" {
			a.secrets.LearnCredentials("variable "+name, variable)
		}
	}
}
