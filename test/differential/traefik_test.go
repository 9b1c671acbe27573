//go:build e2e

package differential

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"example.com/handover/test/cluster"
	gw "example.com/handover/test/gatewaytest"
)

const (
	// Each story has a port to itself, so that routes without a host meet only their own story's. The last port is the markers'.
	storiesAtOnce = 50
	markerPort    = storiesAtOnce
	gateway       = "default/traefik"
	chosenBy      = "Chosen-By"
)

const middlewares = `
http:
  middlewares:
    holder: {headers: {customResponseHeaders: {` + chosenBy + `: holder}}}
    guest: {headers: {customResponseHeaders: {` + chosenBy + `: guest}}}
`

// traefik dials nothing, since no Service has endpoints: a header on its own answer says whose route it chose.
type traefik struct {
	*cluster.Process
	addresses []string
	markers   int
}

func startTraefik(t *testing.T) *traefik {
	addresses, err := c.FreeAddresses(storiesAtOnce + 1)
	require.NoError(t, err)
	file := filepath.Join(c.Dir, "middlewares.yaml")
	require.NoError(t, os.WriteFile(file, []byte(middlewares), 0o600))
	args := []string{
		"--providers.kubernetesgateway", "--providers.kubernetesingress.allowemptyservices", "--providers.file.filename=" + file,
		"--providers.providersthrottleduration=200ms", "--global.checknewversion=false", "--global.sendanonymoususage=false",
	}
	var listeners []string
	for i, address := range addresses {
		_, port, _ := net.SplitHostPort(address)
		listeners = append(listeners, fmt.Sprintf("p%d HTTP %s", i, port))
		args = append(args, fmt.Sprintf("--entrypoints.p%d.address=%s", i, address))
	}
	require.NoError(t, c.Client.Create(t.Context(), gw.Class("traefik", gw.TraefikController)))
	require.NoError(t, c.Client.Create(t.Context(), gw.Gateway(gateway, "traefik", listeners...)))
	// Inside a Pod, Traefik would prefer that Pod's cluster to KUBECONFIG.
	env := []string{"KUBECONFIG=" + c.Kubeconfig, "KUBERNETES_SERVICE_HOST="}
	process, err := c.Run(cluster.Command{Name: "traefik", Path: cluster.Program(t, "traefik"), Args: args, Env: env})
	require.NoError(t, err)
	return &traefik{Process: process, addresses: addresses}
}

// moves returns, for each write of each story, the requests that the other tenant got before it and does not get after.
func moves(t *testing.T, stories []story) [][][]request {
	proxy := startTraefik(t)
	defer proxy.Kill()
	var moved [][][]request
	for batch := range slices.Chunk(stories, storiesAtOnce) {
		moved = append(moved, proxy.play(t, batch, len(moved))...)
	}
	markers("/").remove(t, 0)
	return moved
}

// play takes stories whose numbers start at first.
func (p *traefik) play(t *testing.T, batch []story, first int) [][][]request {
	moved, answers := make([][][]request, len(batch)), make([]map[request]tenant, len(batch))
	for turn := range len(slices.MaxFunc(batch, func(a, b story) int { return len(a) - len(b) })) {
		for port, s := range batch {
			if turn < len(s) {
				require.NoError(t, c.ApplyObjects(t.Context(), s[turn].object(t, first+port, port)))
			}
		}
		p.catchUp(t)
		var asking errgroup.Group
		asking.SetLimit(4)
		for port, s := range batch {
			if turn < len(s) {
				asking.Go(func() (err error) {
					var lost []request
					answers[port], lost, err = p.compare(t.Context(), port, s, turn, answers[port])
					moved[port] = append(moved[port], lost)
					return err
				})
			}
		}
		require.NoError(t, asking.Wait())
	}
	for port, s := range batch {
		s.remove(t, first+port)
	}
	return moved
}

func (p *traefik) compare(ctx context.Context, port int, s story, turn int, before map[request]tenant) (after map[request]tenant, lost []request, _ error) {
	after = map[request]tenant{}
	for _, r := range s.requests() {
		by, err := p.ask(ctx, port, r)
		if err != nil {
			return nil, nil, err
		}
		if by != "" {
			after[r] = by
		}
		if before[r] == s[turn].by.other() && by != before[r] {
			lost = append(lost, r)
		}
	}
	if turn == 0 && len(after) == 0 {
		return nil, nil, fmt.Errorf("no request is served after %s", s[0])
	}
	return after, lost, nil
}

func markers(path string) story {
	return story{
		{holder, "marker", side{ingress: true, hosts: "ingress.marker.test", matches: []string{path}}},
		{holder, "marker", side{hosts: "route.marker.test", matches: []string{path}}},
	}
}

// catchUp relies on Traefik seeing the objects of a kind in order: once it serves a marker, it serves all before it.
func (p *traefik) catchUp(t *testing.T) {
	p.markers++
	path := fmt.Sprintf("/%d/", p.markers)
	for _, marker := range markers(path) {
		require.NoError(t, c.ApplyObjects(t.Context(), marker.object(t, 0, markerPort)))
	}
	for _, marker := range markers(path) {
		require.NoError(t, p.WaitUntil(t.Context(), "serving the marker "+marker.kind(), func(ctx context.Context) error {
			if by, err := p.ask(ctx, markerPort, request{host: marker.hosts, path: path, method: http.MethodGet}); by != holder {
				return fmt.Errorf("chosen by %q: %w", by, err)
			}
			return nil
		}))
	}
}

var direct = &http.Client{Transport: &http.Transport{}, Timeout: time.Minute}

// ask returns the tenant whose route Traefik chose, if any.
func (p *traefik) ask(ctx context.Context, port int, r request) (tenant, error) {
	sent, err := http.NewRequestWithContext(ctx, r.method, "http://"+p.addresses[port]+r.path+"?"+r.query, http.NoBody)
	if err != nil {
		return "", err
	}
	if sent.Host = r.host; r.env != "" {
		sent.Header.Set("X-Env", r.env)
	}
	response, err := direct.Do(sent)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return tenant(response.Header.Get(chosenBy)), err
}
