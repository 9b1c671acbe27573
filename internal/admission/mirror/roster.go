package mirror

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/kube"
)

const (
	// The chart's uninstall-guard.yaml knows the ConfigMap and its key.
	rosterName, rosterKey = kube.ChartName + "-bridges", "commands"
	// mostRoster is well within what a ConfigMap holds. The other commands get their turn as these are run.
	mostRoster = 512 << 10
	// Moves are not watched, since each renews its lock all the time.
	rereadUnfinished, rereadFinished = 5 * time.Second, time.Minute
)

// link is one bridge.
type link struct{ source, target client.ObjectKey }

// roster keeps a ConfigMap with the commands that end the bridges, for as long as there are any.
// The chart refuses an uninstall while it has some.
type roster struct {
	cached, live client.Reader
	writer       client.Client
	// listed are the bridges at the last write, which stands until due unless they change.
	listed []link
	due    time.Time
}

// Reconcile brings the ConfigMap up to date.
func (r *roster) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	links, err := r.links(ctx)
	if left := time.Until(r.due); err != nil {
		return reconcile.Result{}, err
	} else if left > 0 && slices.Equal(links, r.listed) {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	r.due = time.Time{}
	commands, unfinished, err := endings(ctx, r.live, links)
	if err == nil {
		err = r.store(ctx, request.NamespacedName, commands)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	again := rereadFinished
	if unfinished {
		again = rereadUnfinished
	}
	r.listed, r.due = links, time.Now().Add(again)
	return reconcile.Result{RequeueAfter: again}, nil
}

// links leaves out a Service whose target does not consent: nothing is mirrored to it.
func (r *roster) links(ctx context.Context) (links []link, err error) {
	var services corev1.ServiceList
	if err := r.cached.List(ctx, &services, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range services.Items {
		chain, err := bridge.Follow(ctx, r.cached, &services.Items[i])
		if err != nil {
			return nil, err
		}
		if chain.Broken == "" {
			links = append(links, link{client.ObjectKeyFromObject(chain.Source()), client.ObjectKeyFromObject(chain.Services[1])})
		}
	}
	slices.SortFunc(links, func(a, b link) int { return strings.Compare(a.source.String(), b.source.String()) })
	return links, nil
}

// store leaves an empty ConfigMap alone. That is Helm's hook, or a tool has applied the rendered chart.
func (r *roster) store(ctx context.Context, key client.ObjectKey, commands []string) error {
	var wanted strings.Builder
	for _, command := range commands {
		if wanted.Len() < mostRoster {
			wanted.WriteString(command + "\n")
		}
	}
	var stored corev1.ConfigMap
	switch err := client.IgnoreNotFound(r.live.Get(ctx, key, &stored)); {
	case err != nil || stored.Data[rosterKey] == wanted.String():
		return err
	case wanted.Len() == 0:
		return client.IgnoreNotFound(r.writer.Delete(ctx, &stored, client.Preconditions{ResourceVersion: &stored.ResourceVersion}))
	}
	listed := corev1apply.ConfigMap(key.Name, key.Namespace).WithData(map[string]string{rosterKey: wanted.String()})
	return r.writer.Apply(ctx, listed, client.FieldOwner(bridge.ManagedBy), client.ForceOwnership)
}
