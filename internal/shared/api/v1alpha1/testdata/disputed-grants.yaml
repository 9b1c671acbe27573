# A second grant beside a first, claimed by two users, and an attempt that release 0.1.0 kept. Every later release must read this file.
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  name: 20300102-110000.000-granted-b2c4d
  labels: {policy.example.com/exception-namespace: search, policy.example.com/write: 94b49f6240512c33c8f401ae72de65b9ac3c7ea73e115bd8}
  annotations: {policy.example.com/connection: 94bcf2e3cf3969c764b198d7998762ee, policy.example.com/not-stored-at: "402", policy.example.com/reviewed-api-version: v1}
spec:
  action: granted
  time: "2030-01-02T11:00:00.000000Z"
  namespace: search
  user: {name: mover}
  object: {kind: Namespace, name: search, uid: 7cc8a63b-f6b4-4b40-aa9b-0f0eb2b99504, baseResourceVersion: "398"}
  previous: {status: active, expires: "2030-01-02T11:30:00.000000Z", reason: OPS-9, hosts: [a.example.com]}
  exception:
    status: active
    expires: "2030-01-02T12:00:00.000000Z"
    hosts: [a.example.com, b.example.com]
    grants:
      - {status: active, expires: "2030-01-02T11:30:00.000000Z", reason: OPS-9, hosts: [a.example.com]}
      - {status: active, expires: "2030-01-02T12:00:00.000000Z", reason: handover move default/web to search, hosts: [b.example.com], peers: [default]}
status: {phase: disputed}
---
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  name: 20300102-110000.020-granted-f5g6h
  labels: {policy.example.com/exception-namespace: search, policy.example.com/write: 94b49f6240512c33c8f401ae72de65b9ac3c7ea73e115bd8}
spec:
  action: granted
  time: "2030-01-02T11:00:00.020000Z"
  namespace: search
  user: {name: someone}
  object: {kind: Namespace, name: search, uid: 7cc8a63b-f6b4-4b40-aa9b-0f0eb2b99504, baseResourceVersion: "398"}
  previous: {status: active, expires: "2030-01-02T11:30:00.000000Z", reason: OPS-9, hosts: [a.example.com]}
  exception:
    status: active
    expires: "2030-01-02T12:00:00.000000Z"
    hosts: [a.example.com, b.example.com]
    grants:
      - {status: active, expires: "2030-01-02T11:30:00.000000Z", reason: OPS-9, hosts: [a.example.com]}
      - {status: active, expires: "2030-01-02T12:00:00.000000Z", reason: handover move default/web to search, hosts: [b.example.com], peers: [default]}
status: {phase: disputed}
---
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  name: 20300102-105900.000-granted-j7k8l
  labels: {policy.example.com/exception-namespace: search}
spec:
  action: granted
  time: "2030-01-02T10:59:00.000000Z"
  namespace: search
  user: {name: approver}
  object: {kind: Namespace, name: search, uid: 7cc8a63b-f6b4-4b40-aa9b-0f0eb2b99504, baseResourceVersion: "390"}
  exception: {status: active, expires: "2030-01-02T11:30:00.000000Z", reason: OPS-9, hosts: [a.example.com]}
status: {phase: superseded}
