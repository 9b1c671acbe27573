---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: moves.policy.example.com
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
spec:
  group: policy.example.com
  names: {kind: Move, listKind: MoveList, plural: moves, singular: move}
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: From, type: string, jsonPath: .spec.from}
        - {name: To, type: string, jsonPath: .spec.to}
        - {name: Phase, type: string, jsonPath: .spec.phase}
        - {name: Step, type: string, jsonPath: .spec.step}
        - {name: By, type: string, jsonPath: ".spec.approvals[0].by"}
        - {name: Unverified, type: boolean, jsonPath: .spec.unverified}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Forward, type: string, jsonPath: .spec.forward, priority: 1}
        - {name: Stopped, type: string, jsonPath: .spec.halt, priority: 1}
      schema:
        openAPIV3Schema:
          description: Move records one attempt to move Services and workloads to another namespace. The CLI writes it.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [name, attempt, selection, from, to, phase]
              x-kubernetes-preserve-unknown-fields: true
              properties:
                name: {type: string, maxLength: 63}
                attempt: {type: integer, minimum: 1}
                selection: {type: object, x-kubernetes-preserve-unknown-fields: true}
                from: {type: string, maxLength: 63, pattern: "^[a-z0-9-]+$"}
                to: {type: string, maxLength: 63, pattern: "^[a-z0-9-]+$"}
                phase: {type: string, enum: [moving, moved, rolling-back, rolled-back]}
                exported: {type: boolean}
                unverified:
                  description: Set for a record that began as a ConfigMap, which the old namespace's tenants could write.
                  type: boolean
                approvals:
                  description: What each person agreed to. They are only added to, each in its writer's name.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [number]
                  items:
                    type: object
                    required: [number, verb]
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-map-type: atomic
                    properties:
                      number: {type: integer, minimum: 0}
                      by: {type: string}
                      verb: {type: string}
                state: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-map-type: atomic}
