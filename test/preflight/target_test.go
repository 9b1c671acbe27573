package preflight_test

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

const (
	usesSecret     = "envFrom: [{secretRef: {name: keys}}]"
	externalSecret = "spec: {target: {name: keys}, secretStoreRef: {name: vault}}"
	sealedSecret   = "spec: {encryptedData: {key: c2VhbGVk}}"
	restricted     = "securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"
)

var targetScenarios = []scenario{
	{"pod-admission", "Pod Security", []step{
		{
			apply: namespace("$TO labels: {pod-security.kubernetes.io/enforce: restricted}"),
			do:    triedPod(func(_ *corev1.Pod, err error) bool { return err != nil }),
			want:  `blocker Deployment/$FROM/auth: $TO refuses a Pod of Deployment $FROM/auth: …violates PodSecurity "restricted:latest"…`,
		},
		// The ServiceAccount is not in the target yet, which must not count as a refusal.
		{apply: object("v1", "ServiceAccount", "$FROM/auth", "") + deployment("", "serviceAccountName: auth", restricted)},
		{toNew: true},
		{
			apply: namespace("$FROM labels: {pod-security.kubernetes.io/enforce: restricted}") + deployment("", "", ""), toNew: true,
			do:   func(w *world) { w.awaitAdmission(w.from, func(_ *corev1.Pod, err error) bool { return err != nil }) },
			want: `blocker Deployment/$FROM/auth: $NEW refuses a Pod of Deployment $FROM/auth: …violates PodSecurity "restricted:latest"…`,
		},
	}},
	{"quota", "room for one Pod and not for three", []step{
		{
			apply: deployment("replicas: 3, paused: true", "", "resources: {requests: {cpu: 500m}}"),
			do:    quota("1"),
			want:  "blocker ResourceQuota/$TO/compute: ResourceQuota $TO/compute is short of requests.cpu (needs 1500m, has 1 left).",
		},
		{do: quota("1500m")},
	}},
	{"injection", "a sidecar is lost", []step{
		{
			apply: namespace("$FROM labels: {inject: 'true'}") + namespace("$TO labels: {inject: 'true'}"),
			do: func(w *world) {
				injects(w, w.from, true)
				injects(w, w.to, true)
				w.apply(deployment("replicas: 1", "", ""))
				w.runningPods(w.from, 1)
			},
		},
		{
			apply: namespace("$TO"), do: func(w *world) { injects(w, w.to, false) },
			want: "blocker Deployment/$FROM/auth: In $TO, the pods of Deployment $FROM/auth would lose container proxy.",
		},
	}},
	{"injection", "a sidecar is gained", []step{{
		apply: namespace("$TO labels: {inject: 'true'}") + deployment("replicas: 1", "", ""),
		do: func(w *world) {
			injects(w, w.to, true)
			w.runningPods(w.from, 1)
		},
		want: "warning Deployment/$FROM/auth: In $TO, the pods of Deployment $FROM/auth would gain container proxy.",
	}}},
	{"namespace-labels", "a mesh", []step{
		{apply: namespace("$FROM labels: {istio-injection: disabled}")},
		{apply: namespace("$FROM annotations: {linkerd.io/inject: enabled}"), want: "blocker mesh: $FROM is in a mesh, by linkerd.io/inject, and $TO is not."},
		{paste: true},
		{apply: namespace("$FROM labels: {istio.io/dataplane-mode: ambient}"), toNew: true},
	}},
	{"namespace-labels", "a target that opts out", []step{
		{apply: namespace("$FROM labels: {istio.io/rev: stable}") + namespace("$TO labels: {istio-injection: disabled}"), want: "blocker mesh: …"},
		{paste: true},
	}},
	{"namespace-labels", "Pod Security", []step{
		{
			apply: namespace("$FROM labels: {pod-security.kubernetes.io/enforce: baseline}"),
			want:  "blocker pod-security: $FROM enforces the Pod Security level baseline, and $TO does not.",
		},
		{paste: true},
		{apply: namespace("$TO labels: {pod-security.kubernetes.io/enforce: restricted}")},
		{
			apply: namespace("$TO labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.23}"),
			want:  "blocker pod-security: $FROM enforces the Pod Security level baseline:latest, and $TO does not.",
		},
		{paste: true},
	}},
	{"namespace-labels", "a node selector", []step{
		{
			apply: namespace("$FROM annotations: {scheduler.alpha.kubernetes.io/node-selector: pool=tenants}"),
			want:  "blocker scheduler.alpha.kubernetes.io/node-selector: $FROM confines its pods by the annotation …=pool=tenants, and $TO does not.",
		},
		{paste: true},
		{toNew: true},
	}},
	{"managed-secret", "External Secrets", []step{
		{apply: object("v1", "Secret", "$FROM/keys", "") + deployment("", "", usesSecret) +
			object("external-secrets.io/v1", "ExternalSecret", "$FROM/keys", "spec: {target: {name: other}}")},
		{
			apply: object("external-secrets.io/v1", "ExternalSecret", "$FROM/vault", externalSecret),
			want:  "blocker Secret/$FROM/keys: Secret $FROM/keys is kept by ExternalSecret vault, which $TO lacks.",
		},
		{apply: object("external-secrets.io/v1", "ExternalSecret", "$TO/renamed", externalSecret)},
	}},
	{"managed-secret", "Sealed Secrets", []step{
		{
			apply: object("v1", "Secret", "$FROM/keys", "") + deployment("", "", usesSecret) + object("bitnami.com/v1alpha1", "SealedSecret", "$FROM/keys", sealedSecret),
			want:  "blocker Secret/$FROM/keys: Secret $FROM/keys is kept by SealedSecret keys, which $TO lacks.",
		},
		{apply: object("bitnami.com/v1alpha1", "SealedSecret", "$TO/keys", sealedSecret)},
	}},
	{"managed-secret", "another controller", []step{{
		apply: object("v1", "ConfigMap", "$FROM/source", "") + deployment("", "", usesSecret),
		do:    ownedBy("v1", "ConfigMap", "source", true, secret, "keys", ""),
		want:  "blocker Secret/$FROM/keys: Secret $FROM/keys is kept by ConfigMap source, which $TO lacks.",
	}}},
	{"managed-secret", "a Certificate, unless it was made for the Ingress", []step{
		{
			apply: secret("$FROM/keys", "") + ingress("$FROM/auth", "tls: [{secretName: keys}]") + certificate("$FROM/public", "auth.example.com"),
			want:  "blocker Secret/$FROM/keys: Secret $FROM/keys is kept by Certificate public, which $TO lacks.",
		},
		{do: ownedBy("networking.k8s.io/v1", "Ingress", "auth", true, certificate, "public", "auth.example.com")},
	}},
	{"ingress-reference", "an Issuer", []step{
		{apply: ingress("$FROM/auth annotations: {cert-manager.io/cluster-issuer: ca}", "") + object("cert-manager.io/v1", "Issuer", "$FROM/ca", "spec: {selfSigned: {}}")},
		{
			apply: ingress("$FROM/auth annotations: {cert-manager.io/issuer: ca}", ""),
			want:  "blocker Issuer/$FROM/ca: Ingress $FROM/auth names Issuer ca in its annotation cert-manager.io/issuer.",
		},
		{apply: object("cert-manager.io/v1", "Issuer", "$TO/ca", "spec: {selfSigned: {}}")},
	}},
	{"ingress-reference", "an external issuer", []step{
		{apply: ingressIssuedBy("OutsideClusterIssuer") + object("cert-manager.io/v1", "Issuer", "$FROM/ca", "spec: {selfSigned: {}}")},
		{
			apply: ingressIssuedBy("OutsideIssuer") + object("issuers.example.com/v1", "OutsideIssuer", "$FROM/ca", ""),
			want:  "blocker OutsideIssuer/$FROM/ca: Ingress $FROM/auth names OutsideIssuer ca in its annotation cert-manager.io/issuer.",
		},
		{apply: object("issuers.example.com/v1", "OutsideIssuer", "$TO/ca", "")},
	}},
}

func ingressIssuedBy(kind string) string {
	return ingress("$FROM/auth annotations: {cert-manager.io/issuer: ca, cert-manager.io/issuer-group: issuers.example.com, cert-manager.io/issuer-kind: "+kind+"}", "")
}

func secret(where, data string) string {
	return object("v1", "Secret", where, "stringData: {"+data+"}")
}

func certificate(where, names string) string {
	return object("cert-manager.io/v1", "Certificate", where, "spec: {secretName: keys, issuerRef: {name: ca}, dnsNames: ["+names+"]}")
}

func quota(cpu string) func(*world) {
	return func(w *world) {
		w.apply(object("v1", "ResourceQuota", "$TO/compute", "spec: {hard: {pods: '3', requests.cpu: '"+cpu+"'}}"))
		w.awaitAdmission(w.to, func(_ *corev1.Pod, err error) bool {
			return err != nil && strings.Contains(err.Error(), "must specify requests.cpu")
		})
		cluster.Eventually(w, "the quota is counted", func(ctx context.Context) error {
			counted := &corev1.ResourceQuota{}
			if err := c.Client.Get(ctx, client.ObjectKey{Namespace: w.to, Name: "compute"}, counted); err != nil || len(counted.Status.Used) == 0 {
				return errors.Join(err, errors.New("no usage yet"))
			}
			return nil
		})
	}
}

func triedPod(settled func(*corev1.Pod, error) bool) func(*world) {
	return func(w *world) { w.awaitAdmission(w.to, settled) }
}

func injects(w *world, namespace string, want bool) {
	w.awaitAdmission(namespace, func(p *corev1.Pod, err error) bool { return err == nil && want == (len(p.Spec.Containers) == 2) })
}

// awaitAdmission waits out the caches through which the API server's admission sees namespaces and quotas.
func (w *world) awaitAdmission(namespace string, settled func(*corev1.Pod, error) bool) {
	cluster.Eventually(w, "admission has caught up", func(ctx context.Context) error {
		p := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "trial"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "trial"}}},
		}
		if err := c.Client.Create(ctx, p, client.DryRunAll); !settled(p, err) {
			return errors.Join(err, errors.New("not yet"))
		}
		return nil
	})
}
