package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/yamltree"
	"example.com/handover/policy"
)

// chartKeys tell a file of chart values from one of policy values alone.
var chartKeys = []string{
	"policy", "records", "webhook", "image", "tls", "networkPolicy", "roles", "serviceMonitor", "alerts", "dashboard", "openReports", "gatekeeper",
}

// settingsFlags say how the policy is set, for verbs that judge without the webhook.
type settingsFlags struct{ file, scope string }

func addSettingsFlags(cmd *cobra.Command) *settingsFlags {
	f := &settingsFlags{}
	cmd.Flags().StringVar(&f.file, "settings", "", "A `file` with the chart's values, or only those under policy")
	cmd.Flags().StringVar(&f.scope, "ingress-scope", "", "What one namespace holds, a route or a whole host, whatever the settings say (`route|host`)")
	return f
}

// load returns the settings in the file, or else those of fallback, with the scope flag on top.
func (f *settingsFlags) load(fallback func() (policy.Settings, error)) (settings policy.Settings, err error) {
	scope := policy.Scope(f.scope)
	if scope != "" && scope != policy.ScopeRoute && scope != policy.ScopeHost {
		return settings, usagef("--ingress-scope is %q: use route or host", scope)
	}
	if f.file == "" {
		settings, err = fallback()
	} else {
		settings, err = readSettings(f.file)
	}
	settings.IngressScope = cmp.Or(scope, settings.IngressScope)
	return settings, err
}

func defaultSettings() (policy.Settings, error) { return policy.DefaultSettings(), nil }

func readSettings(path string) (policy.Settings, error) {
	data, err := yamltree.SettingsJSON(path)
	if err != nil {
		return policy.Settings{}, fmt.Errorf("%s: %w", path, err)
	}
	var values map[string]json.RawMessage
	if data != nil && json.Unmarshal(data, &values) != nil {
		return policy.Settings{}, fmt.Errorf("%s: settings must be a mapping of keys to values", path)
	}
	if slices.ContainsFunc(chartKeys, func(key string) bool { return values[key] != nil }) {
		data = values["policy"]
	}
	settings, err := policy.ParseSettings(data)
	if err != nil {
		return policy.Settings{}, fmt.Errorf("%s: %w", path, err)
	}
	return settings, nil
}

// installedSettings returns a fallback that asks the cluster, and says so if it must use the defaults.
func (a *app) installedSettings(ctx context.Context, c client.Reader) func() (policy.Settings, error) {
	return func() (policy.Settings, error) {
		settings, err := kube.InstalledSettings(ctx, c)
		switch {
		case apierrors.IsNotFound(err):
			a.progressf("Note: the webhook is not installed, so the default settings apply.")
		case apierrors.IsForbidden(err):
			a.progressf("Note: you may not read the webhook's settings, so the defaults apply.")
		case err != nil:
			return settings, fmt.Errorf("reading the webhook's settings: %w", err)
		default:
			return settings, nil
		}
		return defaultSettings()
	}
}
