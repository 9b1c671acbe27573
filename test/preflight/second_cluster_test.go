package preflight_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/survey"
	"example.com/handover/test/cluster"
)

// second is another control plane. It runs Handover's webhook, and has the multi-cluster and Gateway API kinds and no others.
var second = sync.OnceValues(func() (*cluster.Cluster, error) {
	ctx := context.Background()
	started, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return nil, err
	}
	c.OnStop(started.Stop)
	_, err = started.InstallWebhook(ctx, cluster.WebhookOptions{})
	return started, errors.Join(err, installUpstream(ctx, started, multicluster, gateway))
})

func secondCluster(t *testing.T) *cluster.Cluster {
	t.Helper()
	started, err := second()
	require.NoError(t, err)
	return started
}

// inSecond is the same names, in the second cluster, where none of them exists yet.
func (w *world) inSecond(t *testing.T) *world {
	t.Helper()
	there := *w
	there.cluster = secondCluster(t)
	return &there
}

func TestAPeerThatCallsNeedsTheNewNamespaceAndService(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	there := w.inSecond(t)
	peers := func(peer survey.Peer) []preflight.Finding {
		input := w.input(c.Access)
		input.Peers = []survey.Peer{peer}
		return only("peer-cluster", preflight.Run(input))
	}
	east := survey.Peer{Context: "east", Client: there.cluster.Client}

	there.apply(namespace("$OTHER") + configMap("$OTHER/shop", "url: 'http://auth.$OTHER', ip: "+w.input(c.Access).Selecting[0].Spec.ClusterIP))
	w.requireFindings("", peers(east))

	there.apply(namespace("$FROM") + serviceImport("$FROM/auth") + configMap("$OTHER/shop", "url: 'http://auth.$FROM.svc.clusterset.local'"))
	w.requireFindings("blocker east: Context east calls the service (ConfigMap $OTHER/shop and ServiceImport $FROM/auth) and has no namespace $TO.", peers(east))
	there.apply(namespace("$TO"))
	w.requireFindings("blocker east: … and has no Service $TO/auth.", peers(east))
	there.apply(service("$TO/auth", "ports: [{port: 80}]"))
	w.requireFindings("", peers(east))

	w.requireFindings("unseen peer-cluster: Could not … in context east (forbidden).", peers(survey.Peer{Context: "east", Client: there.cluster.As(t, "nobody").Client}))
	w.requireFindings("unseen peer-cluster: Could not reach context west (no such context).", peers(survey.Peer{Context: "west", Err: errors.New("no such context")}))
}

func TestArgoCDInAnotherCluster(t *testing.T) {
	t.Parallel()
	hub, spoke := newWorld(t), newWorldIn(t, secondCluster(t))
	spoke.apply(tracked("$APP"))
	argo := func(syncPolicy string) []preflight.Finding {
		hub.apply(application("$OTHER/"+spoke.names.Replace("$APP"), "https://spoke.example.com", syncPolicy, ""))
		input := spoke.input(spoke.cluster.Access)
		input.Peers = []survey.Peer{{Context: "hub", Client: c.Client}}
		return only("argo-cd", preflight.Run(input))
	}
	findings := argo(automated)
	spoke.requireFindings("blocker Application/"+hub.other+"/$APP: … syncs the objects automatically.", findings)
	assert.Contains(t, findings[0].Commands[0], "kubectl --context hub patch")
	spoke.requireFindings("", argo(manual))
}

func TestAnExceptionMustBeGrantableOrGranted(t *testing.T) {
	t.Parallel()
	w := newWorldIn(t, secondCluster(t))
	w.apply(ingress("$FROM/auth", "rules: [{host: $APP.example.com}]"))
	grants := func(user *cluster.Access) []preflight.Finding {
		return only("exception-grant", preflight.Run(w.input(user)))
	}
	w.requireFindings("", grants(w.cluster.Access))

	tenant := w.user("tenant", anything("'*'"), w.from, w.to)
	findings := grants(tenant)
	w.requireFindings("warning move: The move needs an exception on $TO, which has none that covers it, and you may not grant one.\nwarning rollback: …", findings)
	w.pasteAll(findings[:1])
	w.requireFindings("warning rollback: The rollback needs an exception on $FROM, …", grants(tenant))
}

func TestKindsThatAreNotInstalledHideNothing(t *testing.T) {
	t.Parallel()
	w := newWorldIn(t, secondCluster(t))
	w.requireFindings("", preflight.Run(w.input(w.cluster.Access)))
}
