tag: 1
# The Ingress's host. Without one there is no Ingress.
host: ""
# A variable, a key, a rule, labels, annotations and a ConfigMap, all for an upgrade to drop.
debug: true
# The Secret's value. Without one, an install generates it.
key: ""
# The kind of an invalid object. Helm writes a ConfigMap before the workloads, and an Ingress after them.
broken: ""
# The name of a ClusterRole and its binding. It also brings a Role and its binding.
rights: ""
# The storage class of a claim.
storage: ""
# Labels for every object of this chart, as Flux adds.
labels: {}
# More templates.
extra: ""
namespaceOverride: ""
# The Service is an item of a List.
list: false
withCart: false
withIdle: false
withNamespace: false
withPolicy: false
