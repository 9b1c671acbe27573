//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/caller"
)

// callers is a Pod with one caller of each kind.
type callers struct {
	*scene
	name string
	pod  corev1.Pod
}

// startCallers returns once each caller of the Service in a namespace has had an answer.
func (s *scene) startCallers(name, namespace string) *callers {
	s.Helper()
	return s.startCallersOf(name, serviceHost("auth", namespace), s.host)
}

// startCallersOf is startCallers for any Service, and for any route's host or none. It takes the flags of testpod call.
func (s *scene) startCallersOf(name, service, routeHost string, flags ...string) *callers {
	s.Helper()
	if own != nil {
		require.NoError(s, own.CheckAddresses(s.Context(), service))
	}
	args := []string{
		"call", "-interval=" + interval.String(), "-service=" + serviceURL(service),
		"-control-service=" + serviceURL(serviceHost("control", controlNamespace)), "-control-ingress=" + ingressURL(controlHost()),
	}
	if routeHost != "" {
		args = append(args, "-ingress="+ingressURL(routeHost))
	}
	objects, err := cluster.DecodeObjects(renderPods("callers.yaml", name, append(args, flags...)))
	require.NoError(s, err)
	objects[0].SetNamespace(s.outside)
	require.NoError(s, c.Client.Create(s.Context(), objects[0]))
	started := &callers{scene: s, name: name}
	cluster.Eventually(s, "each caller of "+name+" has had an answer", func(ctx context.Context) error {
		err := c.Client.Get(ctx, client.ObjectKeyFromObject(objects[0]), &started.pod)
		if containers := started.pod.Status.ContainerStatuses; err == nil && (len(containers) == 0 || !containers[0].Ready) {
			return errors.New("the Pod is not ready; its log says why")
		}
		return err
	})
	s.running = append(s.running, started)
	s.Cleanup(started.stop) // The namespace controller would take seconds longer.
	return started
}

func (p *callers) stop() {
	assert.NoError(p, client.IgnoreNotFound(c.Client.Delete(context.WithoutCancel(p.Context()), &p.pod)))
}

// judge hands check what the callers have sent since the last time, a second more included.
// A starved attempt ends only after check, so that a fault still fails it.
func (p *callers) judge(during string, check func(caller.Counts)) caller.Report {
	p.Helper()
	time.Sleep(time.Second)
	counts := p.fetchCounts()
	for kind, tally := range counts.Controls {
		assert.Len(p, tally.Timeouts, tally.Failed(), "%s: the %s control failed, though its Service is not moving: %s", during, kind, tally)
	}
	for _, kind := range caller.Kinds() {
		if counts.Callers[kind].Failed() > 0 {
			p.note("%s, %s, %s: %s", during, p.name, kind, counts.Callers[kind])
		}
	}
	check(counts)
	p.abandonIfInDoubt(during, counts.Doubts())
	require.NotEmpty(p, counts.Callers)
	for kind, tally := range counts.Callers {
		require.Positive(p, tally.Sent(), "%s: the %s caller of %s sent nothing", during, kind, p.name)
	}
	return counts.Callers
}

func (p *callers) fetchCounts() (counts caller.Counts) {
	p.Helper()
	httpClient, url := reach(&p.pod)
	request, err := http.NewRequestWithContext(p.Context(), http.MethodPost, url+"/take", http.NoBody)
	require.NoError(p, err)
	response, err := httpClient.Do(request)
	require.NoError(p, err)
	defer response.Body.Close()
	require.NoError(p, json.NewDecoder(response.Body).Decode(&counts))
	return counts
}

// take returns the counts of a stretch in which requests may fail.
func (p *callers) take(during string) caller.Report {
	p.Helper()
	return p.judge(during, func(caller.Counts) {})
}

// assertNoFailure is take for callers of which none may fail.
func (p *callers) assertNoFailure(during string) caller.Report {
	p.Helper()
	return p.assertAtMost(0, during, p.from, p.to)
}

// assertSpared is take for callers that a way of forwarding may fail no more than it is known to.
func (p *callers) assertSpared(way, during string) caller.Report {
	p.Helper()
	const gapsOfAnAlias = 5 * time.Second // A rollback has two, each until kube-proxy's next batch.
	if way == "alias" {
		return p.assertAtMost(int(gapsOfAnAlias / *interval), during, p.from, p.to)
	}
	return p.assertNoFailure(during)
}

// assertAnsweredBy checks every request since the last take.
func (p *callers) assertAnsweredBy(namespace, during string) {
	p.Helper()
	p.assertAtMost(0, during, namespace)
}

// assertAtMost bounds the failures of each caller inside the cluster. The ingress caller may have none.
// Every answer must come from one of the namespaces.
func (p *callers) assertAtMost(failures int, during string, namespaces ...string) caller.Report {
	p.Helper()
	return p.judge(during, func(counts caller.Counts) {
		for kind, tally := range counts.Callers {
			allowed := failures
			if kind == caller.Ingress {
				allowed = 0
			}
			assert.LessOrEqual(p, counts.Faults(kind), allowed, "%s, the %s caller of %s: %s", during, kind, p.name, tally)
			assert.Subset(p, namespaces, slices.Collect(maps.Keys(tally.Answers)), "%s, who answers the %s caller of %s", during, kind, p.name)
		}
	})
}
