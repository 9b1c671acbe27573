package webhook

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/handover/policy"
)

// The results of a review.
const (
	resultAdmitted = "admitted"
	resultDenied   = "denied"
	resultRetry    = "retry"
	resultError    = "error"
)

var decisionResults = map[policy.Effect]string{
	policy.EffectDeny: resultDenied, policy.EffectWarn: "warned", policy.EffectExcepted: "excepted",
}

type metrics struct {
	requests  *prometheus.CounterVec
	decisions *prometheus.CounterVec
	duration  *prometheus.HistogramVec
	fresh     prometheus.GaugeFunc
	// leader holds the metrics of the controllers for as long as they run here.
	leader atomic.Pointer[prometheus.Registry]
}

func newMetrics(cacheFresh func() error) *metrics {
	m := &metrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "handover_admission_requests_total",
			Help: "Admission reviews, by the kind written and the result: admitted, denied, retry or error.",
		}, []string{"kind", "result"}),
		decisions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "handover_admission_decisions_total",
			Help: "Reviews in which a rule spoke, by rule and result: denied, warned or excepted.",
		}, []string{"rule", "result"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "handover_admission_duration_seconds",
			Help:    "Time taken to answer a review.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15),
		}, []string{"kind"}),
		fresh: prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "handover_cache_fresh",
			Help: "1 while this replica's cache is known to follow the API server.",
		}, func() float64 {
			if cacheFresh() != nil {
				return 0
			}
			return 1
		}),
	}
	// A series that appears at 1 shows no increase, so an alert would miss the first error.
	for _, kind := range []string{kindIngress, kindService, kindNamespace, kindClosed, kindVolume, "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"} {
		for _, result := range []string{resultAdmitted, resultDenied, resultRetry, resultError} {
			m.requests.WithLabelValues(kind, result)
		}
	}
	for rule := range policy.DefaultSettings().Rules {
		for _, result := range decisionResults {
			m.decisions.WithLabelValues(string(rule), result)
		}
	}
	return m
}

func (m *metrics) countDecisions(verdict policy.Verdict) {
	counted := map[[2]string]bool{}
	for _, finding := range verdict.Findings {
		labels := [2]string{string(finding.Rule), decisionResults[finding.Effect]}
		if !counted[labels] && (finding.Effect == policy.EffectDeny || !verdict.Denied()) {
			counted[labels] = true
			m.decisions.WithLabelValues(labels[:]...).Inc()
		}
	}
}

// Describe sends nothing, because the leader's metrics come and go.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for _, collector := range []prometheus.Collector{m.requests, m.decisions, m.duration, m.fresh} {
		collector.Collect(out)
	}
	if leader := m.leader.Load(); leader != nil {
		leader.Collect(out)
	}
}
