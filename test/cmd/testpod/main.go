// Command testpod is what the Pods of test/e2e run: a server that names its namespace, or its callers.
// It reads POD_IP and POD_NAMESPACE, and listens on port 8080.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	verbs := map[string]func(context.Context, []string) error{"serve": serve, "call": call}
	if len(args) == 0 || verbs[args[0]] == nil {
		return errors.New("usage: testpod serve|call [flags]")
	}
	if net.ParseIP(os.Getenv("POD_IP")) == nil {
		return errors.New("POD_IP must be the Pod's address")
	}
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return verbs[args[0]](terminated, args[1:])
}

// listen serves until ctx ends, and then finishes the requests under way.
func listen(ctx context.Context, handler http.Handler) error {
	server := &http.Server{Addr: net.JoinHostPort(os.Getenv("POD_IP"), "8080"), Handler: handler}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}
