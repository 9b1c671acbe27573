package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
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
type settingsFlags struct {
	file, scope string
	// budget is the file's webhook.namespaceBudget once it is loaded, or else the chart's.
	budget resource.Quantity
}

func addSettingsFlags(cmd *cobra.Command) *settingsFlags {
	f := &settingsFlags{budget: *resource.NewQuantity(policy.DefaultNamespaceBudget, resource.BinarySI)}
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
	} else if settings, err = f.read(); err != nil {
		err = fmt.Errorf("%s: %w", f.file, err)
	}
	settings.IngressScope = cmp.Or(scope, settings.IngressScope)
	return settings, err
}

func defaultSettings() (policy.Settings, error) { return policy.DefaultSettings(), nil }

func (f *settingsFlags) read() (policy.Settings, error) {
	data, err := yamltree.SettingsJSON(f.file)
	if err != nil {
		return policy.Settings{}, err
	}
	var values map[string]json.RawMessage
	if data != nil && json.Unmarshal(data, &values) != nil {
		return policy.Settings{}, errors.New("settings must be a mapping of keys to values")
	}
	if slices.ContainsFunc(chartKeys, func(key string) bool { return values[key] != nil }) {
		data = values["policy"]
	}
	webhook := struct {
		Budget *resource.Quantity `json:"namespaceBudget"`
	}{&f.budget}
	if values["webhook"] != nil && json.Unmarshal(values["webhook"], &webhook) != nil || f.budget.Sign() <= 0 {
		return policy.Settings{}, errors.New("webhook.namespaceBudget must be a quantity such as 64Mi")
	}
	return policy.ParseSettings(data)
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
