package survey

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
)

// Peer is another cluster, named by its kubeconfig context. Err says why there is no Client.
type Peer struct {
	Context string
	Client  client.Client
	Err     error
}

// Connector reaches the cluster of a kubeconfig context.
type Connector func(context string) (client.Client, error)

// Peers reaches each of the contexts.
func (connect Connector) Peers(contexts []string) (peers []Peer) {
	for _, name := range contexts {
		c, err := connect(name)
		peers = append(peers, Peer{Context: name, Client: c, Err: err})
	}
	return peers
}

// Look calls look with a view of the peer. What cannot be seen there counts against v.
func (p Peer) Look(v *view.View, look func(*view.View), home ...string) {
	if p.Err != nil {
		v.Miss(view.NewGap("reach context "+p.Context, p.Err))
		return
	}
	ctx, _ := v.Client()
	there := view.New(ctx, p.Client, home...)
	look(there)
	for _, gap := range there.Gaps() {
		gap.Action += " in context " + p.Context
		v.Miss(gap)
	}
}
