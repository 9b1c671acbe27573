apiVersion: policy.example.com/v1alpha1
kind: Move
metadata:
  name: default.release.shop.2
  labels: {policy.example.com/move-from: default}
spec:
  name: release.shop
  attempt: 2
  selection: {release: shop}
  from: default
  to: shop
  forward: bridge
  clusterDomain: cluster.local
  approvals:
    - number: 0
      by: ci@runner
      at: "2030-01-02T15:00:00Z"
      verb: move
      plan: 4f1c09be77a2
      accepted: [sibling:Service/default/db]
      carry: [network-policy]
      reason: OPS-3
      gates:
        count: 3
        soak: 10m
        probes: [{url: "https://shop.example.com/healthz", expect: "${to}"}]
        prometheus: https://prometheus.example.com
        queries: [{query: "sum(rate(errors_total[1m]))", max: 0.01}]
    - {number: 1, by: oncall, at: "2030-01-03T09:00:00Z", verb: rollback, accepted: [differences]}
  volumes:
    - {name: pvc-7d1e, claim: data-cart-0, claimUID: 5c1f0a52-0000-4000-8000-000000000002, reclaimPolicy: Delete, users: [{kind: StatefulSet, name: cart}]}
  phase: rolling-back
  step: deploy
  halt: context canceled
  cause: "observe: gate command 1 failed"
  steps:
    - {name: preflight, startedAt: "2030-01-02T15:00:00Z", doneAt: "2030-01-02T15:00:00Z"}
    - {name: deploy, startedAt: "2030-01-02T15:00:00Z", doneAt: "2030-01-02T15:00:20Z"}
    - {name: overlap, startedAt: "2030-01-02T15:00:20Z", undoneAt: "2030-01-03T09:00:05Z"}
  startedAt: "2030-01-02T15:00:00Z"
  updatedAt: "2030-01-03T09:00:05Z"
  state:
    services:
      - {name: cart, old: {selector: {app: cart}, clusterIP: 10.96.0.7}, newAddressInUse: true, swaps: true}
    named: [{kind: CronJob, name: report}]
    swapped: [{kind: StatefulSet, name: cart, pods: 1, byMember: true}]
    releases:
      - name: shop
        storage: flux-system
        whole: true
        vacated: true
        joined: true
        objects: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: shop}]
        listed: [{apiVersion: v1, kind: Service, namespace: shop, name: cart}]
        rights: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shop}, rules: [{verbs: [get], nonResourceURLs: [/metrics]}]}]
    replaced:
      - {kind: CronJob, name: report, uid: 5c1f0a52-0000-4000-8000-000000000001, replicas: 1}
    copies:
      - {kind: CronJob, name: report, parked: true}
      - {kind: Secret, name: database, adopted: true}
    ingresses: [{name: shop, newName: shop, hosts: [shop.example.com], ttl: 60}]
    routes: [{kind: HTTPRoute, name: cart, newName: cart}]
    carried: [{by: network-policy, apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, namespace: shop, name: cart}]
    bases:
      CronJob/report: {original: 0b6c1d2e3f40, copy: 0b6c1d2e3f40}
      Secret/database: {original: 91aa02bb03cc, copy: 7d5e6f708192, apart: true}
    lostAddresses: [10.96.0.8]
