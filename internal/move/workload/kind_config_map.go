package workload

import (
	corev1 "k8s.io/api/core/v1"
)

var configMaps = Kind{
	GroupVersionKind: corev1.SchemeGroupVersion.WithKind(KindConfigMap),
	Role:             Configuration,
}

// publishedEverywhere are the ConfigMaps that a controller puts in each namespace.
var publishedEverywhere = []Ref{
	{KindConfigMap, "kube-root-ca.crt"}, {KindConfigMap, "istio-ca-root-cert"}, {KindConfigMap, "openshift-service-ca.crt"},
}
