package kube

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
)

// InstalledSettings returns the settings of the cluster's webhook, or else of its Gatekeeper Constraint, or a NotFound error.
func InstalledSettings(ctx context.Context, c client.Reader) (policy.Settings, error) {
	namespace, err := ReleaseNamespace(ctx, c)
	if err != nil {
		if data, ok := gatekeeperSettings(ctx, c); ok {
			return policy.ParseSettings(data)
		}
		return policy.Settings{}, err
	}
	data, err := chartData(ctx, c, namespace)
	if err != nil {
		return policy.Settings{}, err
	}
	return policy.ParseSettings([]byte(data["settings.yaml"]))
}

// InstalledRetention returns how long the cluster's webhook keeps records, or "" if its chart does not say.
func InstalledRetention(ctx context.Context, c client.Reader) (string, error) {
	namespace, err := ReleaseNamespace(ctx, c)
	if err != nil {
		return "", err
	}
	data, err := chartData(ctx, c, namespace)
	return data["record-retention"], err
}

func chartData(ctx context.Context, c client.Reader, namespace string) (map[string]string, error) {
	settings := &corev1.ConfigMap{}
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ChartName}, settings)
	return settings.Data, err
}

func gatekeeperSettings(ctx context.Context, c client.Reader) ([]byte, bool) {
	constraint := &unstructured.Unstructured{}
	constraint.SetAPIVersion("constraints.gatekeeper.sh/v1beta1")
	constraint.SetKind("HandoverRules")
	if c.Get(ctx, client.ObjectKey{Name: "handover-deny"}, constraint) != nil {
		return nil, false
	}
	settings, found, _ := unstructured.NestedFieldNoCopy(constraint.Object, "spec", "parameters", "settings")
	data, err := json.Marshal(settings)
	return data, found && err == nil
}
