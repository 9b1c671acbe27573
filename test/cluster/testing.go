package cluster

import (
	"context"
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/test/program"
)

// Main is the body of a TestMain: it starts a control plane, calls setup, runs the tests and exits.
func Main(m *testing.M, options Options, setup func(context.Context, *Cluster) error) {
	code, err := runTests(m, options, setup)
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot set up the local control plane:", err)
	}
	os.Exit(code)
}

func runTests(m *testing.M, options Options, setup func(context.Context, *Cluster) error) (code int, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	c, err := Start(ctx, options)
	if err != nil {
		return 1, err
	}
	defer c.Stop()
	if err := setup(ctx, c); err != nil {
		return 1, err
	}
	return m.Run(), nil
}

// Namespace creates a namespace named prefix-<random> in which Pods can be created at once.
// It is not deleted: that is slow, and the control plane is thrown away.
func (c *Cluster) Namespace(tb testing.TB, prefix string) string {
	tb.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix + "-"}}
	must(tb, c.Client.Create(tb.Context(), namespace))
	Eventually(tb, "the default ServiceAccount exists", func(ctx context.Context) error {
		return c.hasDefaultServiceAccount(ctx, namespace.Name)
	})
	return namespace.Name
}

// As is Login for a test.
func (c *Cluster) As(tb testing.TB, user string, groups ...string) *Access {
	tb.Helper()
	access, err := c.Login(user, groups...)
	must(tb, err)
	return access
}

// Apply runs kubectl apply on a manifest, and fails the test if that fails.
func (a *Access) Apply(tb testing.TB, namespace, manifest string) {
	tb.Helper()
	must(tb, a.Kubectl(tb.Context(), manifest, "apply", "--namespace", namespace, "--filename", "-").Err)
}

// Eventually is WaitUntil for a test.
func Eventually(tb testing.TB, what string, check func(context.Context) error) {
	tb.Helper()
	must(tb, WaitUntil(tb.Context(), what, check))
}

// Binary is the path of one of Handover's commands, built from the checkout.
func Binary(tb testing.TB, command string) string {
	tb.Helper()
	path, err := program.Build(tb.Context(), command)
	must(tb, err)
	return path
}

// Program is the path of a third-party program, such as helm, installed if need be.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := program.Find(tb.Context(), name)
	must(tb, err)
	return path
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
