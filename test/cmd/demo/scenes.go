package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
)

const (
	applyDuplicate = "kubectl apply -n authentication -f examples/auth-svc/ingress.yaml"
	listBothSides  = "kubectl get deployment,service,ingress -A --field-selector metadata.name=auth-svc"
)

type scene struct {
	title string
	play  func(context.Context, *terminal)
}

func scenes() []scene {
	return []scene{
		{"A duplicate Ingress is denied", func(ctx context.Context, t *terminal) {
			t.run(ctx, "kubectl apply -n default -f examples/auth-svc")
			t.run(ctx, "kubectl create namespace authentication")
			t.denied(ctx, policy.RuleDuplicateIngress, applyDuplicate)
		}},
		{"Under an exception, the same Ingress is admitted", func(ctx context.Context, t *terminal) {
			t.run(ctx, "handover exception grant authentication --for 15s --reason OPS-1234 --host auth.example.com")
			t.run(ctx, applyDuplicate)
			t.run(ctx, "kubectl delete ingress auth-svc -n authentication")
		}},
		{"Once the exception has expired, it is denied again", func(ctx context.Context, t *terminal) {
			t.err = waitForExpiry(ctx, t)
			t.denied(ctx, policy.RuleDuplicateIngress, applyDuplicate)
		}},
		{"An ExternalName loop is denied", func(ctx context.Context, t *terminal) {
			t.denied(ctx, policy.RuleExternalNameLoop, "kubectl apply -f examples/loop.yaml")
		}},
		{"The service moves. No traffic flows here, so the waits for it are cut short", func(ctx context.Context, t *terminal) {
			t.run(ctx, "handover move auth-svc --from default --to authentication --yes --soak 0s --settle 0s --drain 0s")
			t.run(ctx, listBothSides)
		}},
		{"The move is rolled back", func(ctx context.Context, t *terminal) {
			t.run(ctx, "handover rollback auth-svc --from default --yes --settle 0s --drain 0s")
			t.run(ctx, listBothSides)
		}},
		{"A whole application moves with one command, and its namespace is emptied", func(ctx context.Context, t *terminal) {
			t.run(ctx, "kubectl create namespace legacy")
			t.run(ctx, "kubectl apply -n legacy -f examples/shop")
			t.run(ctx, "kubectl wait -n legacy deployment --all --for condition=Available --timeout 2m")
			t.run(ctx, "handover move --all --from legacy --to shop --yes --soak 0s --settle 0s --drain 0s")
			t.run(ctx, "handover cleanup --all --from legacy --purge --yes")
			t.run(ctx, "handover audit --left-in legacy")
		}},
		{"A database moves with its volume, and its files outlive the old namespace", moveDatabase},
	}
}

func moveDatabase(ctx context.Context, t *terminal) {
	const listVolumes = "kubectl get pv -o custom-columns=NAME:.metadata.name,NAMESPACE:.spec.claimRef.namespace," +
		"POLICY:.spec.persistentVolumeReclaimPolicy,STATUS:.status.phase"
	t.run(ctx, "kubectl create namespace attic")
	t.run(ctx, "kubectl apply -n attic -f examples/database.yaml")
	t.run(ctx, "kubectl rollout status -n attic statefulset/db --timeout 2m")
	t.runInVolume(ctx, "attic", "data-db-0", "echo 'order 1: paid' > orders")
	t.run(ctx, listVolumes)
	t.run(ctx, "handover move db --from attic --to orders --accept downtime --yes --soak 0s --settle 0s --drain 0s --dns-ttl 0s")
	t.run(ctx, "handover cleanup db --from attic --purge --yes")
	t.run(ctx, "kubectl delete namespace attic")
	t.run(ctx, listVolumes)
	t.runInVolume(ctx, "orders", "data-db-0", "cat orders")
}

func waitForExpiry(ctx context.Context, t *terminal) error {
	var namespace corev1.Namespace
	if err := t.user.Client.Get(ctx, client.ObjectKey{Name: "authentication"}, &namespace); err != nil {
		return err
	}
	expires, err := time.Parse(time.RFC3339, namespace.Annotations[policy.AnnotationExpires])
	if err != nil {
		return err
	}
	fmt.Fprintf(t.out, "\nWaiting until %s. The label stays, and nothing runs to end the exception.\n", expires.Format(time.RFC3339))
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(expires)):
		return nil
	}
}
