package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

const (
	teams      = 100
	sharedHost = "shared.example.com"
	class      = "nginx"
	// The measured writes go to these namespaces, which hold nothing else.
	writer, rival = "writer", "rival"
)

// population is the Ingresses that the cluster holds, and the source of routes that it does not.
type population struct {
	cluster *cluster.Cluster
	size    int
	issued  int
}

func newPopulation(ctx context.Context, c *cluster.Cluster, controller string) (*population, error) {
	if controller != "" {
		served := &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: class}, Spec: networkingv1.IngressClassSpec{Controller: controller}}
		if err := c.Client.Create(ctx, served); err != nil {
			return nil, err
		}
	}
	names := []string{writer, rival}
	for i := range teams {
		names = append(names, team(i))
	}
	for _, name := range names {
		if err := c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); err != nil {
			return nil, err
		}
	}
	return &population{cluster: c}, nil
}

func team(i int) string { return fmt.Sprint("team-", i%teams) }

// route gives each number a host of its own, or a path of its own on the shared host.
type route struct {
	number int
	shared bool
}

func (r route) in(namespace string) *networkingv1.Ingress {
	name := fmt.Sprint("app-", r.number)
	host, path := name+".example.com", "/"
	if r.shared {
		host, path = sharedHost, "/"+name
	}
	backend := &networkingv1.IngressServiceBackend{Name: name, Port: networkingv1.ServiceBackendPort{Number: 80}}
	return &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: networkingv1.IngressSpec{
			IngressClassName: new(class),
			Rules: []networkingv1.IngressRule{{Host: host, IngressRuleValue: networkingv1.IngressRuleValue{
				HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
					Path: path, PathType: new(networkingv1.PathTypePrefix), Backend: networkingv1.IngressBackend{Service: backend},
				}}},
			}}},
		},
	}
}

// held returns the route that was stored last.
func (p *population) held(s stage) route { return route{p.size - 1, s.OnOneHost > 0} }

// free returns a route that nothing has claimed before.
func (p *population) free(s stage) route {
	const beyondAnySize = 1_000_000_000
	p.issued++
	return route{beyondAnySize + p.issued, s.OnOneHost > 0}
}

func (p *population) create(ctx context.Context, ingress *networkingv1.Ingress, options ...client.CreateOption) error {
	return p.cluster.Client.Create(ctx, ingress, options...)
}

func (p *population) delete(ctx context.Context, ingress *networkingv1.Ingress) error {
	return p.cluster.Client.Delete(ctx, ingress)
}
