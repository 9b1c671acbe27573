package record

import (
	"context"
	"crypto/tls"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"sync"

	"example.com/handover/internal/shared/api/v1alpha1"
)

// caller is the other end of the connection that a review came by.
type caller struct {
	address string
	tls     *tls.ConnectionState
}

type callerKey struct{}

// WithCaller notes where a review came from.
func WithCaller(ctx context.Context, request *http.Request) context.Context {
	return context.WithValue(ctx, callerKey{}, caller{request.RemoteAddr, request.TLS})
}

func callerOf(ctx context.Context) caller {
	from, _ := ctx.Value(callerKey{}).(caller)
	return from
}

// connection returns an ID that no other connection can have, or "" if its TLS gives none.
func (c caller) connection() string {
	if c.tls == nil {
		return ""
	}
	id, _ := c.tls.ExportKeyingMaterial("EXPERIMENTAL handover connection", nil, 16)
	return hex.EncodeToString(id)
}

// mostUnsettled bounds what invented reviews can pile up. A real write's record is settled within milliseconds.
const mostUnsettled = 500

// unsettled counts a replica's records whose write it still waits for.
type unsettled struct {
	mu     sync.Mutex
	counts map[allowance]int
}

// allowance keeps a flood from using up the share of another caller, or of another namespace.
type allowance struct{ host, namespace string }

func (u *unsettled) enter(from caller, spec *v1alpha1.Spec) (leave func(), _ error) {
	var key allowance
	key.host, _, _ = net.SplitHostPort(from.address)
	// There is no end to the names of new namespaces, so they share one allowance.
	if spec.Object.Kind != kindNamespace || spec.Object.BaseResourceVersion != "" {
		key.namespace = spec.Namespace
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.counts[key] >= mostUnsettled {
		return func() {}, fmt.Errorf("%d ExceptionRecords from this caller are waiting for their writes to be stored", mostUnsettled)
	}
	if u.counts == nil {
		u.counts = map[allowance]int{}
	}
	u.counts[key]++
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		if u.counts[key]--; u.counts[key] == 0 {
			delete(u.counts, key)
		}
	}, nil
}
