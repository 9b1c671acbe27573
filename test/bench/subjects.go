package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/gatekeeper"
	"example.com/handover/test/program"
)

const (
	floor    = "floor"
	handover = "handover"
	released = "released"
	peer     = "gatekeeper"
)

// subject is a webhook to measure. Once start returns, it is ready and the API server calls it.
type subject struct {
	name  string
	start starter
}

type starter func(context.Context) (replicas []replica, stop func(context.Context) error, err error)

type replica struct {
	*cluster.Process
	reviewURL, readyURL string
}

func newSubjects(ctx context.Context, c *cluster.Cluster, names []string) ([]subject, error) {
	var subjects []subject
	for _, name := range names {
		s := subject{name: name}
		var only replica
		var err error
		switch name {
		case handover:
			s.start = fromChart(c, program.Release{})
		case released:
			var release program.Release
			release, err = program.Released(ctx)
			s.start = fromChart(c, release)
		case floor:
			only, err = prepareFloor(c)
		case peer:
			only, err = prepareGatekeeper(ctx, c)
		default:
			err = fmt.Errorf("there is no subject %q; use %s, %s, %s or %s", name, floor, handover, released, peer)
		}
		if err != nil {
			return nil, err
		}
		if s.start == nil {
			only.Kill()
			s.start = func(ctx context.Context) ([]replica, func(context.Context) error, error) {
				return register(ctx, c, only)
			}
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}

// fromChart installs a release with its chart's defaults. The zero Release is the checkout.
func fromChart(c *cluster.Cluster, release program.Release) starter {
	return func(ctx context.Context) ([]replica, func(context.Context) error, error) {
		// Neither version finds what the other reserved.
		if err := c.Client.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(cluster.ReleaseNamespace)); err != nil {
			return nil, nil, err
		}
		installed, err := c.InstallWebhook(ctx, cluster.WebhookOptions{Replicas: 2, Chart: release.Chart, Program: release.Webhook})
		if err != nil {
			return nil, nil, err
		}
		var replicas []replica
		for _, r := range installed.Replicas {
			replicas = append(replicas, replica{r.Process, r.URL, r.ReadyURL})
		}
		return replicas, installed.Uninstall, nil
	}
}

const syncIngresses = `
apiVersion: syncset.gatekeeper.sh/v1alpha1
kind: SyncSet
metadata: {name: ingresses}
spec: {gvks: [{group: networking.k8s.io, version: v1, kind: Ingress}]}
`

func prepareGatekeeper(ctx context.Context, c *cluster.Cluster) (replica, error) {
	g, err := gatekeeper.Start(ctx, c, gatekeeper.Options{})
	if err != nil {
		return replica{}, err
	}
	rule, ruleErr := gatekeeper.StockRule(ctx)
	sync, syncErr := cluster.DecodeObjects(syncIngresses)
	err = errors.Join(ruleErr, syncErr, c.ApplyObjects(ctx, slices.Concat(rule, sync)...))
	return replica{g.Process, g.AdmitURL, g.ReadyURL}, err
}

// register has the API server send new Ingresses to a stopped process, and then starts it.
// In that order, a failing dry run shows that the API server has read the configuration.
func register(ctx context.Context, c *cluster.Cluster, r replica) ([]replica, func(context.Context) error, error) {
	configuration := &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "bench"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:         "bench.example.com",
			ClientConfig: admissionv1.WebhookClientConfig{URL: &r.reviewURL, CABundle: c.CA.PEM},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{"networking.k8s.io"}, APIVersions: []string{"v1"}, Resources: []string{"ingresses"}},
			}},
			SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}
	if err := c.Client.Create(ctx, configuration); err != nil {
		return nil, nil, err
	}
	probe := func(ctx context.Context) error {
		return c.Client.Create(ctx, route{number: -1}.in(writer), client.DryRunAll)
	}
	err := cluster.WaitUntil(ctx, "the API server calls the webhook", func(ctx context.Context) error {
		if probe(ctx) == nil {
			return errors.New("it admits without it")
		}
		return nil
	})
	stop := func(ctx context.Context) error {
		r.Kill()
		return errors.Join(c.Client.Delete(ctx, configuration), cluster.WaitUntil(ctx, "the API server has let go of the webhook", probe))
	}
	return []replica{r}, stop, errors.Join(err, r.restart(ctx))
}

// restart returns as soon as the replica is ready again.
func (r replica) restart(ctx context.Context) error {
	if err := r.Restart(); err != nil {
		return err
	}
	return r.WaitUntil(ctx, "ready", func(ctx context.Context) error {
		// Polling here is finer than WaitUntil's own.
		return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			_, err := cluster.Get(ctx, http.DefaultClient, r.readyURL)
			return err == nil, nil
		})
	})
}
