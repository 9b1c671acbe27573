package cluster

import (
	"context"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/test/program"
)

// The node lifecycle controller is left out: on a starved machine it would declare the Node dead.
func controllers() []string {
	return []string{
		"deployment", "replicaset", "statefulset", "daemonset", "job", "cronjob", "disruption",
		"endpoint", "endpointslice", "endpointslicemirroring",
		"namespace", "garbagecollector", "resourcequota",
		"persistentvolume-binder", "ephemeral-volume", "pvc-protection", "pv-protection",
		"serviceaccount", "serviceaccount-token", "root-ca-cert-publisher", "clusterrole-aggregation",
	}
}

func (c *Cluster) startControllers(ctx context.Context) error {
	path, err := program.Find(ctx, "kube-controller-manager")
	if err != nil {
		return err
	}
	access, err := c.Login("system:kube-controller-manager")
	if err != nil {
		return err
	}
	manager, err := c.Run(Command{Name: "kube-controller-manager", Path: path, Args: []string{
		"--kubeconfig=" + access.Kubeconfig,
		"--controllers=" + strings.Join(controllers(), ","),
		"--use-service-account-credentials",
		"--service-account-private-key-file=" + c.pki("tls.key"), "--root-ca-file=" + c.pki("ca.crt"),
		"--pvclaimbinder-sync-period=1s", // A claim that misses its volume's event waits that long.
		"--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=500", "--kube-api-burst=1000",
	}})
	if err != nil {
		return err
	}
	return manager.WaitUntil(ctx, "working", func(ctx context.Context) error {
		admin, err := c.Clientset.RbacV1().ClusterRoles().Get(ctx, "admin", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if len(admin.Rules) == 0 {
			return errors.New("ClusterRoles are not aggregated yet")
		}
		return c.hasDefaultServiceAccount(ctx, metav1.NamespaceDefault)
	})
}

// hasDefaultServiceAccount fails for as long as the API server would refuse a Pod in the namespace.
func (c *Cluster) hasDefaultServiceAccount(ctx context.Context, namespace string) error {
	_, err := c.Clientset.CoreV1().ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
	return err
}
