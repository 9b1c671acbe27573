// Package exceptions_test tries exceptions, their records and the verbs that read them, on a real
// API server with the real webhook. Tests that disturb the one replica do not run in parallel.
package exceptions_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/go-logr/logr"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/test/cluster"
)

var (
	c       *cluster.Cluster
	webhook *cluster.Webhook
	replica *cluster.Replica
	// granter and auditor hold the chart's roles and nothing else.
	granter, auditor *cluster.Access
	// auditBefore and checkBefore ran before the webhook was installed.
	auditBefore, checkBefore cluster.Result
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	cluster.Main(m, cluster.Options{NoKubelet: true}, func(ctx context.Context, started *cluster.Cluster) error {
		c = started
		v1alpha1.AddToScheme(c.Client.Scheme())
		old := "---\n{apiVersion: v1, kind: Namespace, metadata: {name: old}}\n---\n" + ingress("default", "old.example.com") + ingress("old", "old.example.com")
		if err := c.Kubectl(ctx, old, "create", "-f", "-").Err; err != nil {
			return err
		}
		auditBefore = c.Handover(ctx, "", "audit", "-o", "json")
		checkBefore = c.Handover(ctx, ingress("kube-public", "old.example.com"), "check", "--cluster", "-f", "-")

		err := errors.Join(installOpenReports(ctx), c.InstallGatewayAPI(ctx, "gateways", "listenersets", "httproutes"))
		if err != nil {
			return err
		}
		if webhook, err = c.InstallWebhook(ctx, cluster.WebhookOptions{Proxied: true, Values: "{policy: {maxExceptionDuration: 48h}, openReports: {enabled: true}}"}); err != nil {
			return err
		}
		replica = webhook.Replicas[0]
		if granter, err = login(ctx, "granter"); err != nil {
			return err
		}
		auditor, err = login(ctx, "auditor")
		return err
	})
}

// login returns a user of that name who holds the chart's role of that name.
func login(ctx context.Context, role string) (*cluster.Access, error) {
	err := c.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "handover-" + role},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: role}},
	})
	if err != nil {
		return nil, err
	}
	user, err := c.Login(role)
	if err != nil {
		return nil, err
	}
	return user, cluster.WaitUntil(ctx, "the binding works", func(ctx context.Context) error {
		_, err := user.Clientset.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
		return err
	})
}

func ingress(namespace, host string) string {
	return fmt.Sprintf(`apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: %s}
spec: {ingressClassName: nginx, rules: [{host: %s}]}
---
`, namespace, host)
}
