package promise

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

// flagHelp matches a flag's name, type and default in the help that package flag prints.
var flagHelp = regexp.MustCompile(`(?m)^  -(\S+) ?(.*)\n.*?(?:\(default (.*)\))?$`)

func webhookFacts(t *testing.T, webhook *cluster.Webhook, profileAddress string) Facts {
	facts, replica := Facts{}, webhook.Replicas[0]
	binary := cluster.Binary(t, "handover-webhook")
	for _, flag := range flagHelp.FindAllStringSubmatch(c.Exec(t.Context(), "", binary, "-h").Stderr, -1) {
		facts.Add("handover-webhook --"+flag[1], flag[2]+", default "+strconv.Quote(strings.Trim(flag[3], `"`)))
	}

	for _, route := range []struct{ server, path string }{
		{replica.MetricsURL, "/metrics"},
		{replica.LiveURL, "/healthz"},
		{replica.ReadyURL, "/readyz"},
		{"http://" + profileAddress, "/debug/pprof/"},
	} {
		target, err := url.Parse(route.server)
		require.NoError(t, err)
		target.Path = route.path
		cluster.Eventually(t, "the replica is ready", replica.Ready)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, target.String(), http.NoBody)
		require.NoError(t, err)
		response, err := webhook.Client.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		facts.Add("route GET "+route.path, response.Status)
	}
	addMetrics(t, facts, replica)
	return facts
}

func addMetrics(t *testing.T, facts Facts, replica *cluster.Replica) {
	var body string
	// The leader's gauges come with its first sweep. If they never do, the comparison names them.
	_ = cluster.WaitUntil(t.Context(), "the leader has swept", func(ctx context.Context) (err error) {
		body, err = cluster.Get(ctx, http.DefaultClient, replica.MetricsURL)
		if err == nil && !strings.Contains(body, `="lapsed"`) {
			err = errors.New("no metric is about the namespace lapsed")
		}
		return err
	})
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(body))
	require.NoError(t, err)
	for name, family := range families {
		if !strings.HasPrefix(name, "handover_") {
			continue
		}
		facts.Add("metric "+name, strings.ToLower(family.GetType().String()))
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				facts.Add("metric "+name+" label "+label.GetName(), "exported")
			}
		}
	}
}
