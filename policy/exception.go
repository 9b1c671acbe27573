package policy

import (
	"context"
	"time"
)

// ExceptionStatus is what an exception amounts to at one instant.
type ExceptionStatus string

// The statuses. Only an active exception covers anything.
const (
	ExceptionNone    ExceptionStatus = "none"
	ExceptionActive  ExceptionStatus = "active"
	ExceptionExpired ExceptionStatus = "expired"
	ExceptionInvalid ExceptionStatus = "invalid"
)

// Exception is a Namespace's exception as the rules read it.
type Exception struct {
	Status ExceptionStatus `json:"status"`
	// Problem says why the exception is invalid.
	Problem string `json:"problem,omitempty"`
	// Dormant means invalid only for being too far off, and so it will come into force by itself.
	Dormant bool `json:"dormant,omitempty"`
	// Expires is zero when there is no readable expiry.
	Expires time.Time `json:"expires,omitzero"`
	Reason  string    `json:"reason,omitempty"`
	// Hosts and Peers are sorted. Nil means any.
	Hosts []string `json:"hosts,omitempty"`
	Peers []string `json:"peers,omitempty"`
	// Paths are sorted entries: host/path, /path on any host, or a whole host. Nil means any.
	Paths []string `json:"paths,omitempty"`
	// Grants is set where there are several, each with its own end. The fields above then sum up the active ones.
	Grants []Exception `json:"grants,omitempty"`
}

// Each returns the exception's grants, which for most is the exception itself.
func (e Exception) Each() []Exception {
	if len(e.Grants) > 0 {
		return e.Grants
	}
	return []Exception{e}
}

// Exception returns what the Namespace's exception amounts to at the instant now.
func (e *Engine) Exception(ctx context.Context, namespace Namespace, now time.Time) (Exception, error) {
	verdict, err := e.Judge(ctx, NamespaceFacts(namespace, namespace, Requester{}), now)
	return verdict.Exception, err
}
