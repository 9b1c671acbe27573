# yaml-language-server: $schema=../move.schema.json
version: 1
from: default
soak: 10m
weights: [10, 100]
accept: [downtime]
moves:
  - release: shop
    to: shop
    carry: [rbac]
    neighbours: [auth]
  - service: auth
    to: identity
    soak: 1h
    weights: [100]
    accept: []
  - name: errands
    names: [deployment/errands, cronjob/report]
    to: tools
    carry: [rbac]
    with: [errands.example.com]
