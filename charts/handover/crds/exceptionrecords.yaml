---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    controller-gen.kubebuilder.io/version: v0.23.0
  name: exceptionrecords.policy.example.com
spec:
  group: policy.example.com
  names:
    kind: ExceptionRecord
    listKind: ExceptionRecordList
    plural: exceptionrecords
    singular: exceptionrecord
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.user.name
      name: User
      type: string
    - jsonPath: .spec.exception.expires
      name: Expires
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.object.name
      name: Object
      priority: 1
      type: string
    - jsonPath: .spec.exception.reason
      name: Reason
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ExceptionRecord says that the webhook admitted a write that changed
          or used an exception.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what was admitted. It never changes.
            properties:
              action:
                description: Action is what a write did to, or with, an exception.
                enum:
                - granted
                - changed
                - revoked
                - namespace-deleted
                - used
                type: string
              exception:
                description: Exception is the one that the write left or used.
                properties:
                  digest:
                    description: Digest identifies the label and annotations as they
                      were typed.
                    type: string
                  expires:
                    format: date-time
                    type: string
                  grants:
                    description: Grants is set where there were several, each with
                      its own end. The other fields then sum up the active ones.
                    items:
                      description: Grant is one set of terms.
                      properties:
                        expires:
                          format: date-time
                          type: string
                        hosts:
                          description: Hosts is absent if any will do.
                          items:
                            type: string
                          type: array
                        paths:
                          description: Paths is absent if any will do.
                          items:
                            type: string
                          type: array
                        peers:
                          description: Peers is absent if any will do.
                          items:
                            type: string
                          type: array
                        problem:
                          description: Problem says why it was invalid.
                          type: string
                        reason:
                          type: string
                        status:
                          description: Status is active, expired or invalid.
                          type: string
                      required:
                      - status
                      type: object
                    type: array
                  hosts:
                    description: Hosts is absent if any will do.
                    items:
                      type: string
                    type: array
                  paths:
                    description: Paths is absent if any will do.
                    items:
                      type: string
                    type: array
                  peers:
                    description: Peers is absent if any will do.
                    items:
                      type: string
                    type: array
                  problem:
                    description: Problem says why it was invalid.
                    type: string
                  reason:
                    type: string
                  status:
                    description: Status is active, expired or invalid.
                    type: string
                required:
                - status
                type: object
              namespace:
                description: Namespace is the one that carries the exception.
                type: string
              object:
                description: Object is the Namespace, Ingress or object of Gateway
                  API that was written.
                properties:
                  baseResourceVersion:
                    description: BaseResourceVersion is the version that the write
                      replaces. It is empty for a creation.
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                  uid:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                required:
                - kind
                - name
                type: object
              overlaps:
                description: Overlaps are the routes that got in, and whose they overlap.
                items:
                  description: Overlap is a route that got in beside another namespace's.
                  properties:
                    class:
                      type: string
                    host:
                      type: string
                    path:
                      type: string
                    rule:
                      description: Rule is the stable name of a rule.
                      type: string
                    with:
                      description: Ref names a namespaced object.
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - name
                      - namespace
                      type: object
                  required:
                  - path
                  - rule
                  - with
                  type: object
                type: array
              previous:
                description: Previous is the exception that the write replaced.
                properties:
                  digest:
                    description: Digest identifies the label and annotations as they
                      were typed.
                    type: string
                  expires:
                    format: date-time
                    type: string
                  grants:
                    description: Grants is set where there were several, each with
                      its own end. The other fields then sum up the active ones.
                    items:
                      description: Grant is one set of terms.
                      properties:
                        expires:
                          format: date-time
                          type: string
                        hosts:
                          description: Hosts is absent if any will do.
                          items:
                            type: string
                          type: array
                        paths:
                          description: Paths is absent if any will do.
                          items:
                            type: string
                          type: array
                        peers:
                          description: Peers is absent if any will do.
                          items:
                            type: string
                          type: array
                        problem:
                          description: Problem says why it was invalid.
                          type: string
                        reason:
                          type: string
                        status:
                          description: Status is active, expired or invalid.
                          type: string
                      required:
                      - status
                      type: object
                    type: array
                  hosts:
                    description: Hosts is absent if any will do.
                    items:
                      type: string
                    type: array
                  paths:
                    description: Paths is absent if any will do.
                    items:
                      type: string
                    type: array
                  peers:
                    description: Peers is absent if any will do.
                    items:
                      type: string
                    type: array
                  problem:
                    description: Problem says why it was invalid.
                    type: string
                  reason:
                    type: string
                  status:
                    description: Status is active, expired or invalid.
                    type: string
                required:
                - status
                type: object
              time:
                description: Time is when the webhook judged the write.
                format: date-time
                type: string
              truncated:
                description: Truncated says that a text or a list was too long to
                  keep whole.
                type: boolean
              user:
                description: User is whom the review named.
                properties:
                  groups:
                    items:
                      type: string
                    type: array
                  name:
                    type: string
                  uid:
                    type: string
                required:
                - name
                type: object
            required:
            - action
            - namespace
            - object
            - time
            - user
            type: object
            x-kubernetes-validations:
            - message: a record cannot be changed
              rule: self == oldSelf
          status:
            description: Status is what became of the write.
            properties:
              phase:
                description: |-
                  Phase is what is known of the write: admitted until more is known; observed once it was seen stored; disputed if
                  it was stored and several users claim it; unconfirmed if its outcome could not be learnt; superseded for an attempt
                  that another record stands for. Only observed and disputed records are evidence.
                enum:
                - admitted
                - observed
                - disputed
                - superseded
                - unconfirmed
                type: string
                x-kubernetes-validations:
                - message: only the phase admitted can change
                  rule: oldSelf == 'admitted' || self == oldSelf
            required:
            - phase
            type: object
        required:
        - spec
        - status
        type: object
    served: true
    storage: true
    subresources: {}
