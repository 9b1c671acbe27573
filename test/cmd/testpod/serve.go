package main

import (
	"context"
	"flag"
	"io"
	"net/http"
	"os"
	"time"
)

// lameDuck is how long the server goes on after SIGTERM, as it must to survive a plain rollout:
// kube-proxy and the ingress controller learn of its end only after it does.
const lameDuck = 5 * time.Second

func serve(terminated context.Context, args []string) error {
	flags := flag.NewFlagSet("serve", flag.ContinueOnError)
	status := flags.Int("status", http.StatusOK, "status of every answer but the readiness probe's")
	readiness := flags.Int("readiness", http.StatusOK, "status of the readiness probe's answer")
	flags.String("version", "", "has no effect, but to tell two pod templates apart")
	if err := flags.Parse(args); err != nil {
		return err
	}
	namespace := os.Getenv("POD_NAMESPACE")
	mux := http.NewServeMux()
	mux.HandleFunc("/ready", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(*readiness) })
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if terminated.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		w.WriteHeader(*status)
		_, _ = io.WriteString(w, namespace)
	})

	serving, end := context.WithCancel(context.WithoutCancel(terminated))
	defer end()
	context.AfterFunc(terminated, func() { time.AfterFunc(lameDuck, end) })
	return listen(serving, mux)
}
