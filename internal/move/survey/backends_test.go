package survey

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestBackendFieldsOfEachKind(t *testing.T) {
	for _, c := range []struct {
		name, namespace, spec string
		want                  []string
	}{
		{"an APIService", "", "{service: {namespace: shop, name: web, port: 443}}", []string{"spec.service"}},
		{"another namespace's APIService", "", "{service: {namespace: blog, name: web}}", nil},
		{"a local APIService", "", "{service: null}", nil},
		{"two routes", "shop", "{routes: [{services: [{name: web}]}, {services: [{name: web, kind: Service}]}]}", []string{"spec.routes.services"}},
		{"a route to a TraefikService", "shop", "{routes: [{services: [{name: web, kind: TraefikService}]}]}", nil},
		{"a namesake", "blog", "{routes: [{services: [{name: web}]}]}", nil},
		{"weights", "blog", "{weighted: {services: [{name: web, namespace: shop}]}}", []string{"spec.weighted.services"}},
		{"mirroring", "shop", "{mirroring: {name: web, mirrors: [{name: web}]}}", []string{"spec.mirroring", "spec.mirroring.mirrors"}},
		{"an error page", "shop", "{errors: {service: {name: web}}}", []string{"spec.errors.service"}},
		{"an ExtensionService", "shop", "{services: [{name: web, port: 9443}]}", []string{"spec.services"}},
		{"a Route", "shop", "{to: {kind: Service, name: old}, alternateBackends: [{kind: Service, name: web}]}", []string{"spec.alternateBackends"}},
	} {
		object := &Resource[BackendSpec]{}
		object.Namespace = c.namespace
		require.NoError(t, yaml.Unmarshal([]byte(c.spec), &object.Spec), c.name)
		assert.Equal(t, c.want, BackendFields(object, "shop")["web"], c.name)
	}
}
