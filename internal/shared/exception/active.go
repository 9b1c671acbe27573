package exception

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/policy"
)

// rules have no limit on an exception's length: that is each cluster's own setting, and its
// webhook's answer to a dry run shows it.
var rules = sync.OnceValues(func() (*policy.Engine, error) {
	settings := policy.DefaultSettings()
	settings.MaxExceptionDuration.Duration = 100 * 365 * 24 * time.Hour
	return policy.NewEngine(context.Background(), settings)
})

// Active returns the terms of the namespace's exception, summed up over its grants, if it holds at now.
func Active(ns *corev1.Namespace, now time.Time) (Terms, bool) {
	held := read(ns, now)
	return TermsOf(held), held.Status == policy.ExceptionActive
}

// read takes an exception that the rules cannot evaluate for invalid.
func read(ns *corev1.Namespace, now time.Time) policy.Exception {
	namespace := policy.NewNamespace(ns)
	if !namespace.Labelled() {
		return policy.Exception{Status: policy.ExceptionNone}
	}
	engine, err := rules()
	if err != nil {
		return policy.Exception{Status: policy.ExceptionInvalid}
	}
	held, err := engine.Exception(context.Background(), namespace, now)
	if err != nil {
		return policy.Exception{Status: policy.ExceptionInvalid}
	}
	return held
}
