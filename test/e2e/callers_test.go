//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/caller"
)

// callers is a Pod with one caller of each kind.
type callers struct {
	*scene
	name string
}

// startCallers returns once each caller of the Service in a namespace has had an answer.
func (s *scene) startCallers(name, namespace string) *callers {
	s.Helper()
	args := []string{"call", "-service=http://auth." + namespace + ".svc.cluster.local/"}
	if s.host != "" {
		args = append(args, "-ingress=http://"+s.host+"/")
	}
	c.Apply(s, s.outside, s.manifest("callers.yaml", name, args...))
	s.kubectl("wait", "pod/"+name, "--namespace", s.outside, "--for=condition=Ready", "--timeout", cluster.Patience.String())
	started := &callers{s, name}
	s.Cleanup(started.stop) // The namespace controller would take seconds longer.
	return started
}

func (p *callers) stop() {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: p.outside, Name: p.name}}
	assert.NoError(p, client.IgnoreNotFound(c.Client.Delete(context.WithoutCancel(p.Context()), pod)))
}

// take returns what the callers have counted since the last take, with every request sent before this one.
func (p *callers) take(during string) caller.Report {
	p.Helper()
	time.Sleep(caller.Timeout)
	body, err := c.Clientset.CoreV1().RESTClient().Post().
		Namespace(p.outside).Resource("pods").Name(p.name + ":8080").SubResource("proxy").Suffix("take").DoRaw(p.Context())
	require.NoError(p, err)
	var report caller.Report
	require.NoError(p, json.Unmarshal(body, &report))
	require.NotEmpty(p, report)
	for _, kind := range slices.Sorted(maps.Keys(report)) {
		require.Positive(p, report[kind].Sent(), "%s: the %s caller of %s sent nothing", during, kind, p.name)
		if report[kind].Failed() > 0 {
			p.note("%s, %s, %s: %s", during, p.name, kind, report[kind])
		}
	}
	return report
}

// assertNoFailure is take for callers of which none may fail.
func (p *callers) assertNoFailure(during string) caller.Report {
	p.Helper()
	return p.assertAtMost(0, during)
}

// assertSpared is take for callers that a way of forwarding may fail no more than it is known to.
func (p *callers) assertSpared(way, during string) caller.Report {
	p.Helper()
	const inTheGapsOfAnAlias = 100 // Five seconds' worth: a rollback has two gaps, each until kube-proxy's next batch.
	if way == "alias" {
		return p.assertAtMost(inTheGapsOfAnAlias, during)
	}
	return p.assertNoFailure(during)
}

// assertAtMost bounds the failures of each caller inside the cluster. The ingress caller may have none.
func (p *callers) assertAtMost(failures int, during string) caller.Report {
	p.Helper()
	report := p.take(during)
	for kind, tally := range report {
		allowed := 0
		if kind != caller.Ingress {
			allowed = failures
		}
		assert.LessOrEqual(p, tally.Failed(), allowed, "%s, %s: %s", during, kind, tally)
	}
	return report
}

// assertAnsweredBy checks every request since the last take.
func (p *callers) assertAnsweredBy(namespace, during string) {
	p.Helper()
	for kind, tally := range p.assertNoFailure(during) {
		assert.Equal(p, []string{namespace}, slices.Sorted(maps.Keys(tally.Answers)), "%s, who answers the %s caller of %s", during, kind, p.name)
	}
}
