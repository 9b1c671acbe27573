//go:build e2e

// Package differential holds the webhook's verdicts to what a real Traefik does with requests.
//
// A story is a few writes by two tenants. Traefik serves each story before the webhook is installed, which shows what
// every write would move, even one that is refused later. Then the tenants make the same writes under the chart's defaults.
package differential

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/handover/test/cluster"
)

var c *cluster.Cluster

// Gateway API does not add its routes to edit.
const shared = `
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: traefik}, spec: {controller: traefik.io/ingress-controller}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: edit-routes, labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}}
rules: [{apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [get, list, watch, create, update, patch, delete]}]
`

const tenantsNamespace = `---
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s, labels: {tenant: %[2]s}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: %[1]s}, spec: {ports: [{port: 80}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: edit, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[2]s}]
`

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	cluster.Main(m, cluster.Options{NoKubelet: true}, func(ctx context.Context, started *cluster.Cluster) error {
		c = started
		if err := c.InstallGatewayAPI(ctx); err != nil {
			return err
		}
		manifests := []string{shared}
		for i := range namespacesEach {
			for _, who := range []tenant{holder, guest} {
				manifests = append(manifests, fmt.Sprintf(tenantsNamespace, who.namespace(i), who))
			}
		}
		objects, err := cluster.DecodeObjects(strings.Join(manifests, ""))
		if err != nil {
			return err
		}
		return c.ApplyObjects(ctx, objects...)
	})
}
