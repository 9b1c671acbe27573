# The objects that carry the rules into Gatekeeper. The chart and "handover gatekeeper export" both
# read this file, and add the Rego, the parameters and the enforcement points.
template:
  apiVersion: templates.gatekeeper.sh/v1
  kind: ConstraintTemplate
  metadata:
    name: handoverrules
    annotations:
      description: Handover's rules on Ingresses, Gateway API routes, exceptions and ExternalName Services.
      metadata.gatekeeper.sh/requires-sync-data: |-
        "[
          [{"groups": ["networking.k8s.io"], "versions": ["v1"], "kinds": ["Ingress"]}],
          [{"groups": [""], "versions": ["v1"], "kinds": ["Namespace"]}],
          [{"groups": [""], "versions": ["v1"], "kinds": ["Service"]}],
          [{"groups": ["networking.k8s.io"], "versions": ["v1"], "kinds": ["IngressClass"]}]
        ]"
  spec:
    crd:
      spec:
        names:
          kind: HandoverRules
        validation:
          openAPIV3Schema:
            type: object
            required: [effects, settings]
            properties:
              effects:
                description: The findings that this Constraint reports.
                type: array
                items: {type: string, enum: [deny, warn, excepted]}
              granterGroups:
                description: The groups whose members may open, extend or widen an exception.
                type: array
                items: {type: string}
              settings:
                description: The chart's policy values, all of them.
                type: object
                required: [ingressScope, clusterDomain, maxExceptionDuration, rules]
                x-kubernetes-preserve-unknown-fields: true

syncSet:
  apiVersion: syncset.gatekeeper.sh/v1alpha1
  kind: SyncSet
  metadata:
    name: handover
  spec:
    gvks:
      - {group: networking.k8s.io, version: v1, kind: Ingress}
      - {group: "", version: v1, kind: Namespace}
      - {group: "", version: v1, kind: Service}
      - {group: networking.k8s.io, version: v1, kind: IngressClass}

# Apart from the first, because Gatekeeper logs errors for a kind that is not served.
routeSyncSet:
  apiVersion: syncset.gatekeeper.sh/v1alpha1
  kind: SyncSet
  metadata:
    name: handover-routes
  spec:
    gvks:
      - {group: gateway.networking.k8s.io, version: v1, kind: GatewayClass}
      - {group: gateway.networking.k8s.io, version: v1, kind: Gateway}
      - {group: gateway.networking.k8s.io, version: v1, kind: ListenerSet}
      - {group: gateway.networking.k8s.io, version: v1, kind: HTTPRoute}
      - {group: gateway.networking.k8s.io, version: v1, kind: GRPCRoute}
      - {group: gateway.networking.k8s.io, version: v1, kind: TLSRoute}
      - {group: gateway.networking.k8s.io, version: v1, kind: TCPRoute}
      - {group: gateway.networking.k8s.io, version: v1, kind: UDPRoute}

constraints:
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: HandoverRules
    metadata:
      name: handover-deny
    spec:
      enforcementAction: deny
      match: &match
        kinds:
          - {apiGroups: [networking.k8s.io], kinds: [Ingress]}
          - {apiGroups: [""], kinds: [Namespace, Service]}
          - {apiGroups: [gateway.networking.k8s.io], kinds: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute, ListenerSet]}
      parameters:
        effects: [deny]
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: HandoverRules
    metadata:
      name: handover-warn
    spec:
      enforcementAction: warn
      match: *match
      parameters:
        effects: [warn, excepted]
  # Apart from the first two, so that workloads are evaluated only in closed namespaces.
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: HandoverRules
    metadata:
      name: handover-closed-deny
    spec:
      enforcementAction: deny
      match: &closed
        namespaceSelector:
          matchLabels: {policy.example.com/closed: "true"}
        kinds:
          - {apiGroups: [""], kinds: [Pod, ReplicationController]}
          - {apiGroups: [apps], kinds: [Deployment, StatefulSet, DaemonSet, ReplicaSet]}
          - {apiGroups: [batch], kinds: [Job, CronJob]}
          - {apiGroups: [argoproj.io], kinds: [Rollout]}
      parameters:
        effects: [deny]
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: HandoverRules
    metadata:
      name: handover-closed-warn
    spec:
      enforcementAction: warn
      match: *closed
      parameters:
        effects: [warn, excepted]

# Gatekeeper's webhook is not sent these subresources, and a write to one can change labels and annotations.
guards:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: handover-subresources
    spec:
      failurePolicy: Fail
      matchConstraints:
        resourceRules:
          - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [namespaces/status, namespaces/finalize]}
          - {apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [ingresses/status]}
      variables:
        - name: label
          expression: "'policy.example.com/allow-duplicate-ingress'"
        # These two are generated from internal/shared/controller.
        - name: claimKeys
          expression: >-
            ["alb.ingress.kubernetes.io/group.name", "haproxy-ingress.github.io/redirect-from", "haproxy-ingress.github.io/server-alias", "ingress.kubernetes.io/redirect-from", "ingress.kubernetes.io/server-alias", "konghq.com/host-aliases", "kubernetes.io/ingress.class", "nginx.ingress.kubernetes.io/from-to-www-redirect", "nginx.ingress.kubernetes.io/server-alias", "nginx.org/mergeable-ingress-type"]
        - name: claimPrefixes
          expression: >-
            ["alb.ingress.kubernetes.io/actions.", "alb.ingress.kubernetes.io/conditions.", "traefik.ingress.kubernetes.io/"]
        - name: annotations
          expression: >-
            request.resource.resource == 'namespaces'
            ? ['expires', 'reason', 'hosts', 'paths', 'peers', 'further-grants'].map(term, variables.label + '-' + term)
            : variables.claimKeys
      validations:
        - expression: >-
            object.metadata.?labels[?variables.label] == oldObject.metadata.?labels[?variables.label] &&
            variables.annotations.all(key, object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]) &&
            [object, oldObject].all(version, version.metadata.?annotations.orValue({}).all(key,
              !variables.claimPrefixes.exists(prefix, key.startsWith(prefix)) ||
              object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))
          reason: Forbidden
          message: An exception, an ingress class or an annotation that claims routes cannot change through a subresource. Write the object itself.
        - expression: >-
            object.metadata.?labels[?'policy.example.com/closed'] == oldObject.metadata.?labels[?'policy.example.com/closed']
          reason: Forbidden
          message: A namespace cannot be closed or reopened through a subresource. Write the object itself.
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: handover-subresources
    spec:
      policyName: handover-subresources
      validationActions: [Deny]
