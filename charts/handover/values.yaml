policy:
  # `route`: namespaces may share a host on different paths. `host`: a host belongs to one namespace.
  ingressScope: route
  # Groups of ingress classes that one controller serves, such as `[[nginx, nginx-legacy]]`.
  sameControllerClasses: []
  # The controller profile of each class that its IngressClass does not show, such as `{internal: aws-alb}`.
  controllers: {}
  # Groups that one proxy serves, such as `[[Gateway/infra/public, GatewayClass/cilium, IngressClass/cilium]]`. Traefik's are joined without it.
  sameDataPlane: []
  # Paths that one namespace may have on every host, such as `[{namespace: sso, path: /oauth2}]`.
  sharedPaths: []
  # Classes in which each Ingress gets its own load balancer, so that rules without a host do not collide.
  dedicatedLoadBalancerClasses: []
  # The cluster's DNS domain.
  clusterDomain: cluster.local
  # How far off an exception's expiry may be.
  maxExceptionDuration: 24h
  # An exception must name the hosts that it covers.
  exceptionRequiresHosts: false
  # A regular expression that an exception's reason must match, such as `OPS-[0-9]+`.
  exceptionReasonPattern: ""
  # A link that ends every denial.
  helpURL: ""
  # Each rule is `enforce`, `warn` or `off`.
  rules:
    # Two namespaces hold the same route.
    duplicate-ingress: enforce
    # A route takes part of another namespace's traffic without its consent.
    ingress-takeover: enforce
    # Two namespaces hold the same Gateway API route, or a route and an Ingress do.
    duplicate-route: enforce
    # A Gateway API route or ListenerSet, or an Ingress beside a route, could take another namespace's traffic without its consent.
    route-takeover: enforce
    # An exception has no reason or no readable expiry, or lasts too long.
    exception-invalid: enforce
    # A user without the verb `grant` opens or widens an exception.
    exception-forbidden: enforce
    # ExternalName Services form a cycle.
    externalname-loop: enforce
    # A chain has more than 7 aliases.
    externalname-chain: enforce
    # An alias points at something that will not resolve.
    externalname-target: warn
    # A step of a move comes before the one that makes it safe.
    move-order: enforce
    # A workload, Service or route is created in a namespace labelled `policy.example.com/closed: "true"`.
    namespace-closed: enforce

records:
  # How long ExceptionRecords are kept. The default is 400 days, which covers a yearly review.
  retention: 9600h

webhook:
  # Run the webhook. Turn it off where Gatekeeper alone enforces the rules.
  enabled: true
  # What becomes of a write that the rules must see while the webhook is down. With `Ignore` it lands unjudged and unrecorded, even if it grants an exception.
  failurePolicy: Fail
  # How long the API server waits for a verdict. Below 7, a slow API server can make the answer late, which `Ignore` admits.
  timeoutSeconds: 10
  # Namespaces whose writes are not judged, besides the release's own and `kube-system`.
  excludedNamespaces: []
  # With more than one there is also a PodDisruptionBudget.
  replicas: 2
  # The port on which the API server reaches the pods.
  port: 9443
  # The port of `/metrics`.
  metricsPort: 8080
  # The port of the probes.
  healthPort: 8081
  # Listen on the nodes' addresses, where the API server cannot reach those of pods.
  hostNetwork: false
  # Added to the ValidatingWebhookConfiguration.
  configurationAnnotations: {}
  # How much of a replica's memory one namespace's routes and aliases may take.
  namespaceBudget: 64Mi
  # `debug`, `info`, `warn` or `error`.
  logLevel: info
  resources:
    # What each replica is sure of.
    requests: {cpu: 100m, memory: 128Mi}
    # The most that each replica may use.
    limits: {memory: 1Gi}
  # Keeps the pods from being preempted, as `system-cluster-critical` does.
  priorityClassName: ""
  # Added to the pods.
  podLabels: {}
  # Added to the pods.
  podAnnotations: {}
  # Set on the pods.
  nodeSelector: {}
  # Set on the pods.
  tolerations: []
  # Set on the pods.
  affinity: {}

image:
  # Where you pushed the webhook's image.
  repository: registry.example.com/handover-webhook
  # The chart's `appVersion` if empty.
  tag: ""
  # Pins the image, as `sha256:...`.
  digest: ""
  # `Always`, `IfNotPresent` or `Never`.
  pullPolicy: IfNotPresent
  # Names of Secrets to pull the image with.
  pullSecrets: []

tls:
  # A `kubernetes.io/tls` Secret of your own, for `handover.<namespace>.svc`. If empty, cert-manager issues one.
  secretName: ""
  # The PEM certificate of the authority that signed that Secret.
  caBundle: ""
  # If set, the webhook answers only callers with a client certificate that this PEM authority signed.
  clientCABundle: ""
  certManager:
    # The lifetime of the serving certificate.
    duration: 2160h
    # How long before its end it is renewed.
    renewBefore: 720h

networkPolicy:
  # Close the webhook's port to all but `apiServer`. Metrics and health stay open.
  enabled: false
  # Where the API server calls from, as NetworkPolicy peers, such as `[{ipBlock: {cidr: 10.0.0.0/28}}]`.
  apiServer: []

roles:
  # Create the ClusterRoles for a granter, an auditor, a planner, a mover and a volume mover. The chart binds nobody to them.
  create: true
  # Keep granters and movers to Handover's own keys on a Namespace, and volume movers to the writes of a move, with ValidatingAdmissionPolicies.
  confined: true
  # Other labels and annotations that their writes may change, such as those that a mutating webhook sets.
  allowedKeys: []

serviceMonitor:
  # Create a ServiceMonitor for the Prometheus Operator.
  enabled: false
  # Labels by which your Prometheus selects it.
  labels: {}

alerts:
  # Create a PrometheusRule with the alerts.
  enabled: false
  # Labels by which your Prometheus selects it.
  labels: {}

dashboard:
  # Create a ConfigMap with the Grafana dashboard, labelled `grafana_dashboard: "1"`.
  enabled: false
  # Further labels by which your Grafana selects it.
  labels: {}

openReports:
  # Keep a Report of `openreports.io` in each namespace that has a finding. Install its CRD yourself.
  enabled: false

gatekeeper:
  # Install the rules into Gatekeeper. Beside the webhook they only audit.
  enabled: false
  # The groups whose members may grant an exception where Gatekeeper alone enforces the rules.
  granterGroups: ["system:masters", "kubeadm:cluster-admins"]
