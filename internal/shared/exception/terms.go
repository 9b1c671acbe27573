package exception

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/policy"
)

// Terms are what one grant allows. A route must be allowed by each list, and an empty list allows any.
type Terms struct {
	Expires time.Time `json:"expires"`
	Reason  string    `json:"reason"`
	Hosts   []string  `json:"hosts,omitempty"`
	Peers   []string  `json:"peers,omitempty"`
	// Paths holds entries as [PathsOf] and [ParsePath] return them.
	Paths []string `json:"paths,omitempty"`
}

// TermsOf returns the terms of an exception, whether or not it holds.
func TermsOf(e policy.Exception) Terms {
	return Terms{Expires: e.Expires, Reason: e.Reason, Hosts: e.Hosts, Peers: e.Peers, Paths: e.Paths}
}

// ScopeOf returns what an exception lets in, without its end.
func ScopeOf(e policy.Exception) Terms { return Terms{Hosts: e.Hosts, Peers: e.Peers, Paths: e.Paths} }

// WriteTo puts the terms on ns, in memory, in place of any exception that it has.
func (t Terms) WriteTo(ns *corev1.Namespace) {
	Remove(ns)
	metav1.SetMetaDataLabel(&ns.ObjectMeta, policy.LabelException, "true")
	metav1.SetMetaDataAnnotation(&ns.ObjectMeta, policy.AnnotationExpires, t.Expires.UTC().Truncate(time.Second).Format(time.RFC3339))
	metav1.SetMetaDataAnnotation(&ns.ObjectMeta, policy.AnnotationReason, t.Reason)
	for key, list := range map[string][]string{policy.AnnotationHosts: t.Hosts, policy.AnnotationPaths: t.Paths, policy.AnnotationPeers: t.Peers} {
		if len(list) > 0 {
			metav1.SetMetaDataAnnotation(&ns.ObjectMeta, key, strings.Join(list, ","))
		}
	}
}

// Remove takes the exception off ns, in memory.
func Remove(ns *corev1.Namespace) {
	delete(ns.Labels, policy.LabelException)
	for _, key := range []string{policy.AnnotationExpires, policy.AnnotationReason, policy.AnnotationHosts, policy.AnnotationPaths, policy.AnnotationPeers, policy.AnnotationFurtherGrants} {
		delete(ns.Annotations, key)
	}
}

// Covers reports whether t allows all that other does, for at least as long.
func (t Terms) Covers(other Terms) bool {
	return !t.Expires.Before(other.Expires.Truncate(time.Second)) && t.coversRoutes(other) && includes(t.Peers, other.Peers)
}

func includes(all, some []string) bool {
	return len(all) == 0 || len(some) > 0 && !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}
