package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/shared/kube"
)

const connectTimeout = 10 * time.Second

var errNoKubeconfig = errors.New("no cluster is configured: set KUBECONFIG or pass --kubeconfig")

// connect returns a client for the cluster that the connection flags name.
func (a *app) connect(ctx context.Context) (client.WithWatch, error) {
	config, err := a.restConfig(ctx)
	if err != nil {
		return nil, err
	}
	return newClient(config)
}

func newClient(config *rest.Config) (client.WithWatch, error) {
	return client.NewWithWatch(config, client.Options{Scheme: kube.Scheme()})
}

// connectToSurvey is connect for a verb that looks for many kinds that may not be installed.
func (a *app) connectToSurvey(ctx context.Context) (client.WithWatch, error) {
	config, err := a.restConfig(ctx)
	if err != nil {
		return nil, err
	}
	return survey.NewClient(config)
}

// restConfig returns the configuration of a cluster that has just answered.
func (a *app) restConfig(ctx context.Context) (*rest.Config, error) {
	loader := a.connection.ToRawKubeConfigLoader()
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoKubeconfig
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// With nothing configured, kubectl's loader falls back to this address.
	if raw, err := loader.RawConfig(); err == nil && len(raw.Clusters) == 0 &&
		*a.connection.APIServer == "" && config.Host == "http://localhost:8080" {
		return nil, errNoKubeconfig
	}
	return config, a.reach(ctx, config)
}

// reach sets what all of the CLI's connections share, and fails unless the cluster answers.
func (a *app) reach(ctx context.Context, config *rest.Config) error {
	log.SetLogger(logr.Discard())
	config.QPS = -1 // the API server's priority and fairness does the limiting
	config.UserAgent = "handover/" + currentBuild().Version
	config.WarningHandler = a.warnings()
	if err := ping(ctx, config); err != nil {
		return fmt.Errorf("cannot reach the cluster at %s: %w", config.Host, err)
	}
	return nil
}

func ping(ctx context.Context, config *rest.Config) error {
	if config.ExecProvider == nil && config.Timeout == 0 { // a credential plugin may wait for a person
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, connectTimeout)
		defer cancel()
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	err = server.RESTClient().Get().AbsPath("/version").MaxRetries(0).Do(ctx).Error()
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
