package references

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/handover/internal/move/view"
)

func TestWhatIsNamedWithItsNamespace(t *testing.T) {
	targets := NewTargets("shop", []*view.Object{object(t, "Service/web", ""), object(t, "Secret/web", ""), object(t, "ServiceAccount/web", "")})
	for body, want := range map[string]string{
		"spec: {service: {name: web, namespace: shop}}":                              "names Service/web",
		"spec: {refs: [{kind: Secret, name: web, namespace: shop}]}":                 "names Secret/web",
		"spec: {serviceAccountRef: {name: web, namespace: shop}}":                    "names ServiceAccount/web",
		"spec: {from: {name: web, namespace: shop}}":                                 "names Service/web, names Secret/web, names ServiceAccount/web",
		"spec: {secretName: web, namespace: shop}":                                   "names Secret/web",
		"spec: {secret: web, secretNamespace: shop, namespace: blog}":                "names Secret/web",
		"parameters: {x.io/node-secret-name: web, x.io/node-secret-namespace: shop}": "names Secret/web",
		"subjects: [{kind: User, name: 'system:serviceaccount:shop:web'}]":           "names ServiceAccount/web",
		"metadata: {annotations: {x/client-ca: 'blog/web, shop/web'}}":               "names Secret/web",
		container("args: [--publish-service=shop/web]"):                              "names Service/web",
		container("args: [--default-ssl-certificate, shop/web]"):                     "names Secret/web",
		`data: {app.yaml: "log: on\nsecret: shop/web\n"}`:                            "names Secret/web",

		"spec: {secretRef: {name: web}}":                                                                                            "",
		"spec: {secretRef: {name: web, namespace: blog}, namespace: shop}":                                                          "",
		"spec: {secretName: web, secretNamespace: blog, namespace: shop}":                                                           "",
		"spec: {parent: {kind: Gateway, name: web, namespace: shop}}":                                                               "",
		"spec: {middlewares: [{name: web, namespace: shop}], dependsOn: [{name: web, namespace: shop}]}":                            "",
		"spec: {releaseName: web, releaseNamespace: shop, app: web, namespace: shop}":                                               "",
		"spec: {repository: shop/web, run: 'shop/web:1', dir: /srv/shop/web, url: 'https://git/shop/web'}":                          "",
		"spec: {secret: workshop/web, otherSecret: shop/web-2}, status: {secret: shop/web}":                                         "",
		"metadata: {annotations: {cert-manager.io/inject-ca-from: shop/web, argocd.argoproj.io/tracking-id: 'a:/Secret:shop/web'}}": "",
		`data: {notes: "see\nshop/web\n"}`:                                                                                          "",
	} {
		assert.Equal(t, want, describe(targets.NamedIn(Fields(object(t, "Widget/a", body)))), body)
	}
}
