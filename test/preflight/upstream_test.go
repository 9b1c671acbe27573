package preflight_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/test/cluster"
	"example.com/handover/test/program"
)

// crds are the upstream definitions of some kinds, in a Go module that is downloaded and never compiled.
type crds struct {
	module string
	files  []string
	// kinds picks from a file that holds more than the tests need.
	kinds []string
}

var multicluster = crds{module: "sigs.k8s.io/mcs-api@v0.5.2", files: []string{
	"config/crd/multicluster.x-k8s.io_serviceexports.yaml", "config/crd/multicluster.x-k8s.io_serviceimports.yaml",
}}

var gateway = crds{module: "sigs.k8s.io/gateway-api@v1.6.3", files: []string{"config/crd/standard/gateway.networking.k8s.io_httproutes.yaml"}}

var upstream = []crds{
	multicluster,
	gateway,
	{module: gateway.module, files: []string{"config/crd/standard/gateway.networking.k8s.io_gateways.yaml", "config/crd/standard/gateway.networking.k8s.io_referencegrants.yaml"}},
	{files: []string{"testdata/gateway-policies.yaml"}},
	{"istio.io/api@v1.32.0", []string{"kubernetes/customresourcedefinitions.gen.yaml"}, []string{
		"VirtualService", "DestinationRule", "ServiceEntry", "Sidecar", "AuthorizationPolicy", "PeerAuthentication", "RequestAuthentication",
	}},
	{module: "github.com/cert-manager/cert-manager@v1.21.3", files: []string{
		"deploy/crds/cert-manager.io_certificates.yaml", "deploy/crds/cert-manager.io_issuers.yaml", "deploy/crds/cert-manager.io_clusterissuers.yaml",
	}},
	{module: "github.com/kedacore/keda/v2@v2.18.1", files: []string{"config/crd/bases/keda.sh_scaledobjects.yaml"}},
	{module: "github.com/external-secrets/external-secrets@v0.20.4", files: []string{
		"config/crds/bases/external-secrets.io_externalsecrets.yaml", "config/crds/bases/external-secrets.io_clustersecretstores.yaml",
	}},
	{module: "github.com/bitnami-labs/sealed-secrets@v0.32.2", files: []string{"helm/sealed-secrets/crds/bitnami.com_sealedsecrets.yaml"}},
	{module: "github.com/prometheus-operator/prometheus-operator@v0.86.1", files: []string{
		"example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml", "example/prometheus-operator-crd/monitoring.coreos.com_podmonitors.yaml",
	}},
	{module: "github.com/argoproj/argo-cd/v3@v3.2.0", files: []string{"manifests/crds/application-crd.yaml", "manifests/crds/applicationset-crd.yaml"}},
	{module: "github.com/fluxcd/kustomize-controller@v1.7.2", files: []string{"config/crd/bases/kustomize.toolkit.fluxcd.io_kustomizations.yaml"}},
	{files: []string{"testdata/helmrelease.yaml", "testdata/issuers.yaml", "testdata/controllers.yaml"}},
}

func installUpstream(ctx context.Context, target *cluster.Cluster, sources ...crds) error {
	var installs errgroup.Group
	for _, source := range sources {
		installs.Go(func() error { return source.install(ctx, target) })
	}
	return installs.Wait()
}

func (s crds) install(ctx context.Context, target *cluster.Cluster) error {
	dir, err := s.download(ctx)
	if err != nil {
		return err
	}
	for _, file := range s.files {
		content, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			return err
		}
		definitions, err := cluster.DecodeObjects(string(content))
		for _, definition := range definitions {
			err = errors.Join(err, s.establish(ctx, target, definition))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

func (s crds) download(ctx context.Context) (dir string, err error) {
	if s.module == "" {
		return ".", nil
	}
	return program.ModuleDir(ctx, s.module)
}

func (s crds) establish(ctx context.Context, target *cluster.Cluster, definition *unstructured.Unstructured) error {
	group, _, _ := unstructured.NestedString(definition.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(definition.Object, "spec", "names", "kind")
	if len(s.kinds) > 0 && !slices.Contains(s.kinds, kind) {
		return nil
	}
	if err := target.Client.Create(ctx, definition); err != nil {
		return err
	}
	return cluster.WaitUntil(ctx, kind+" is served", func(context.Context) error {
		_, err := target.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		return err
	})
}
