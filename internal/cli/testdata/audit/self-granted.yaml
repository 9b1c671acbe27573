apiVersion: policy.example.com/v1alpha1
kind: ExceptionRecord
metadata: {name: by-the-first-granter}
spec:
  action: used
  time: "2030-01-02T06:50:06.000000Z"
  namespace: shop
  user: {name: ann}
  object: {kind: Ingress, name: home}
  overlaps: [{rule: duplicate-ingress, class: nginx, host: shop.example.com, path: /, with: {namespace: default, name: home}}]
  exception: {status: active, expires: "2030-01-02T08:50:05.000000Z", reason: OPS-7, hosts: [shop.example.com], paths: [/, /cart], peers: [default]}
status: {phase: observed}
