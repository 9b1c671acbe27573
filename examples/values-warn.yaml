# Chart values for a first week on a cluster that may already break the rules: users are warned, and
# only the rules that guard exceptions and moves deny.
policy:
  rules:
    duplicate-ingress: warn
    ingress-takeover: warn
    duplicate-route: warn
    route-takeover: warn
    externalname-loop: warn
    externalname-chain: warn
