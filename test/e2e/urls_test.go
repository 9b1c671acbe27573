//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/podnet"
	"example.com/handover/test/program"
)

func serviceHost(name, namespace string) string { return name + "." + namespace + ".svc.cluster.local" }

func serviceURL(host string) string { return fmt.Sprintf("http://%s:%d/", host, podnet.ServicePort) }

// podURL is for a name that leads straight to pods.
func podURL(host string) string { return fmt.Sprintf("http://%s:%d/", host, podnet.PodPort) }

func ingressURL(host string) string { return fmt.Sprintf("http://%s:%d/", host, *ingressPort) }

// kubectlProxy is the way into another cluster. The suite's own has no use for the API server's proxy.
var kubectlProxy string

func startKubectlProxy(ctx context.Context) error {
	path, err := program.Find(ctx, "kubectl")
	if err != nil {
		return err
	}
	addresses, err := c.FreeAddresses(1)
	if err != nil {
		return err
	}
	_, port, _ := strings.Cut(addresses[0], ":")
	proxy, err := c.Run(cluster.Command{Name: "kubectl-proxy", Path: path, Args: []string{"proxy", "--kubeconfig", c.Kubeconfig, "--port", port}})
	if err != nil {
		return err
	}
	kubectlProxy = "http://" + addresses[0]
	return proxy.WaitUntil(ctx, "answering", cluster.Answers(kubectlProxy+"/version"))
}

// probeURL leads a program outside the cluster, such as the CLI, to the Service in a namespace.
func probeURL(namespace string) string {
	if own != nil {
		return serviceURL(serviceHost("auth", namespace))
	}
	return kubectlProxy + "/api/v1/namespaces/" + namespace + "/services/auth:http/proxy/"
}

// reach returns a Pod's URL, and the client for which it holds.
func reach(pod *corev1.Pod) (*http.Client, string) {
	if own != nil {
		return own.Inside, own.PodURL(pod.Status.PodIP, podnet.PodPort)
	}
	return http.DefaultClient, fmt.Sprintf("%s/api/v1/namespaces/%s/pods/%s:%d/proxy", kubectlProxy, pod.Namespace, pod.Name, podnet.PodPort)
}
