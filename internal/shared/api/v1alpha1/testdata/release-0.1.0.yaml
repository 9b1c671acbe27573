# Records that the webhook of release 0.1.0 stored, with their date changed. Every later release must read this file.
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  labels:
    policy.example.com/exception-namespace: shop
  name: 20300102-065005.903-granted-rw46n
spec:
  action: granted
  exception:
    digest: bfae99e5437f685ef73bd06ceca71a75
    expires: "2030-01-02T08:50:05.000000Z"
    hosts:
    - shop.example.com
    paths:
    - /
    - /cart
    peers:
    - default
    reason: OPS-7
    status: active
  namespace: shop
  object:
    baseResourceVersion: "319"
    kind: Namespace
    name: shop
    uid: 3fc65ca4-54a6-46b0-a319-3ebf79950430
  time: "2030-01-02T06:50:05.903839Z"
  user:
    groups:
    - system:masters
    - system:authenticated
    name: ann
status:
  phase: observed
---
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  labels:
    policy.example.com/exception-namespace: shop
  name: 20300102-065006.349-used-5px9b
spec:
  action: used
  exception:
    expires: "2030-01-02T08:50:05.000000Z"
    hosts:
    - shop.example.com
    paths:
    - /
    - /cart
    peers:
    - default
    reason: OPS-7
    status: active
  namespace: shop
  object:
    kind: Ingress
    name: cart
    uid: 64465b93-8a37-4ba8-b74d-926dd4ebc6ed
  overlaps:
  - class: nginx
    host: shop.example.com
    path: /cart
    rule: duplicate-ingress
    with:
      name: cart
      namespace: default
  time: "2030-01-02T06:50:06.349265Z"
  user:
    groups:
    - system:masters
    - system:authenticated
    name: admin
status:
  phase: observed
---
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  labels:
    policy.example.com/exception-namespace: shop
  name: 20300102-065006.783-changed-52nzm
spec:
  action: changed
  exception:
    digest: 4d7480ef2b9bd507b4fd296797746915
    expires: "2030-01-02T07:50:06.000000Z"
    hosts:
    - api.example.com
    - shop.example.com
    paths:
    - /
    - /cart
    peers:
    - default
    reason: OPS-7
    status: active
  namespace: shop
  object:
    baseResourceVersion: "323"
    kind: Namespace
    name: shop
    uid: 3fc65ca4-54a6-46b0-a319-3ebf79950430
  previous:
    digest: bfae99e5437f685ef73bd06ceca71a75
    expires: "2030-01-02T08:50:05.000000Z"
    hosts:
    - shop.example.com
    paths:
    - /
    - /cart
    peers:
    - default
    reason: OPS-7
    status: active
  time: "2030-01-02T06:50:06.783656Z"
  user:
    groups:
    - system:masters
    - system:authenticated
    name: bob
status:
  phase: observed
---
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  labels:
    policy.example.com/exception-namespace: shop
  name: 20300102-065007.230-used-78vw8
spec:
  action: used
  exception:
    expires: "2030-01-02T07:50:06.000000Z"
    hosts:
    - api.example.com
    - shop.example.com
    paths:
    - /
    - /cart
    peers:
    - default
    reason: OPS-7
    status: active
  namespace: shop
  object:
    kind: HTTPRoute
    name: api
    uid: 72e264b0-6f30-41fe-ad6f-5f6a6e009780
  overlaps:
  - class: Gateway/default/edge
    host: api.example.com
    path: /
    rule: duplicate-route
    with:
      name: api
      namespace: default
  time: "2030-01-02T06:50:07.230302Z"
  user:
    groups:
    - system:masters
    - system:authenticated
    name: admin
status:
  phase: observed
---
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  labels:
    policy.example.com/exception-namespace: shop
  name: 20300102-065007.629-revoked-f5qrp
spec:
  action: revoked
  namespace: shop
  object:
    baseResourceVersion: "331"
    kind: Namespace
    name: shop
    uid: 3fc65ca4-54a6-46b0-a319-3ebf79950430
  previous:
    digest: 4d7480ef2b9bd507b4fd296797746915
    expires: "2030-01-02T07:50:06.000000Z"
    hosts:
    - api.example.com
    - shop.example.com
    paths:
    - /
    - /cart
    peers:
    - default
    reason: OPS-7
    status: active
  time: "2030-01-02T06:50:07.629343Z"
  user:
    groups:
    - system:masters
    - system:authenticated
    name: admin
status:
  phase: observed
---
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  labels:
    policy.example.com/exception-namespace: shop
  name: 20300102-065008.036-granted-9pqv5
spec:
  action: granted
  exception:
    digest: 4d7480ef2b9bd507b4fd296797746915
    expires: "2030-01-02T07:50:06.000000Z"
    hosts:
    - api.example.com
    - shop.example.com
    paths:
    - /
    - /cart
    peers:
    - default
    reason: OPS-7
    status: active
  namespace: shop
  object:
    baseResourceVersion: "340"
    kind: Namespace
    name: shop
    uid: 3fc65ca4-54a6-46b0-a319-3ebf79950430
  time: "2030-01-02T06:50:08.036047Z"
  user:
    groups:
    - system:masters
    - system:authenticated
    name: admin
status:
  phase: observed
---
apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata:
  labels:
    policy.example.com/exception-namespace: shop
  name: 20300102-065008.444-namespace-deleted-nc2jb
spec:
  action: namespace-deleted
  namespace: shop
  object:
    baseResourceVersion: "345"
    kind: Namespace
    name: shop
    uid: 3fc65ca4-54a6-46b0-a319-3ebf79950430
  previous:
    digest: 4d7480ef2b9bd507b4fd296797746915
    expires: "2030-01-02T07:50:06.000000Z"
    hosts:
    - api.example.com
    - shop.example.com
    paths:
    - /
    - /cart
    peers:
    - default
    reason: OPS-7
    status: active
  time: "2030-01-02T06:50:08.444412Z"
  user:
    groups:
    - system:masters
    - system:authenticated
    name: admin
status:
  phase: observed
