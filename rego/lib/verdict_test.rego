package lib.verdict_test

import data.lib.verdict

_settings := {
	"ingressScope": "route",
	"sameControllerClasses": null,
	"dedicatedLoadBalancerClasses": null,
	"clusterDomain": "cluster.local",
	"maxExceptionDuration": "24h",
	"helpURL": "",
	"rules": {"duplicate-ingress": "enforce", "externalname-loop": "warn", "externalname-target": "off"},
}

_route := {"class": "nginx", "host": "x.io", "path": "/", "match": "prefix", "backend": "web"}

_overlap(now) := {
	"kind": "Ingress",
	"now": now,
	"namespace": {"name": "b", "exception": {
		"label": "true", "expires": "2030-01-02T12:00:00Z",
		"reason": "OPS-1", "hosts": null, "paths": null, "peers": null,
	}},
	"claims": [{
		"route": _route,
		"repointed": false,
		"neighbours": [{"namespace": "a", "name": "web", "contact": "", "route": _route}],
	}],
}

_alias(target) := {
	"kind": "Service",
	"object": {"namespace": "n", "name": "a"},
	"externalName": target,
	"previousExternalName": "",
	"chain": {
		"before": {"nearest": [], "count": 0}, "onward": {"nearest": [], "count": 0},
		"end": "n/a", "endless": target == "a.n.svc.cluster.local",
	},
	"target": {"serviceExists": false, "knownSuffix": false},
}

_effects(facts) := [[found.rule, found.effect] | some found in verdict.on(facts, _settings).findings]

test_an_exception_admits_before_its_expiry if {
	_effects(_overlap("2030-01-02T11:59:59.999999999Z")) == [["duplicate-ingress", "excepted"]]
}

test_an_exception_has_ended_at_its_expiry if {
	_effects(_overlap("2030-01-02T12:00:00Z")) == [["duplicate-ingress", "deny"]]
}

test_a_rule_set_to_warn_does_not_deny if _effects(_alias("a.n.svc.cluster.local")) == [["externalname-loop", "warn"]]

test_a_rule_that_is_off_says_nothing if _effects(_alias("10.0.0.1")) == []

test_facts_of_an_unknown_kind_get_no_verdict if not verdict.on({"kind": "Pod"}, _settings)
