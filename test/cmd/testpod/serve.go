package main

import (
	"context"
	"flag"
	"io"
	"net/http"
	"os"
	"time"

	"example.com/handover/test/internal/caller"
	"example.com/handover/test/internal/podnet"
	"example.com/handover/test/internal/rows"
)

// lameDuck is how long the server goes on after SIGTERM, as it must to survive a plain rollout:
// kube-proxy and the ingress controller learn of its end only after it does.
const lameDuck = 5 * time.Second

func serve(terminated context.Context, pod podnet.Dialer, args []string) error {
	flags := flag.NewFlagSet("serve", flag.ContinueOnError)
	status := flags.Int("status", http.StatusOK, "status of every answer but the readiness probe's")
	readiness := flags.Int("readiness", http.StatusOK, "status of the readiness probe's answer")
	flags.String("version", "", "has no effect, but to tell two pod templates apart")
	database := flags.String("database", "", "host of a PostgreSQL server, in which POST /rows/{id} inserts")
	var dependencies []*caller.Caller
	flags.Func("calls", "URL to call before each answer, which is 502 if the call fails; repeatable", func(url string) error {
		dependencies = append(dependencies, caller.New(caller.Fresh, url, pod))
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/ready", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(*readiness) })
	// It calls nobody, so that two Services can call each other.
	mux.HandleFunc("/alone", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, pod.Namespace) })
	if *database != "" {
		table, err := rows.Open(pod, *database)
		if err != nil {
			return err
		}
		mux.HandleFunc("POST /rows/{id}", func(w http.ResponseWriter, r *http.Request) {
			if err := table.Insert(r.Context(), r.PathValue("id")); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
			}
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if terminated.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		for _, dependency := range dependencies {
			if _, err := dependency.Request(r.Context()); err != nil {
				failWith(w, r, err)
				return
			}
		}
		w.WriteHeader(*status)
		_, _ = io.WriteString(w, pod.Namespace)
	})

	serving, end := context.WithCancel(context.WithoutCancel(terminated))
	defer end()
	context.AfterFunc(terminated, func() { time.AfterFunc(lameDuck, end) })
	return listen(serving, pod.Source, mux)
}

// failWith passes a time-out on as one, since an error status is a fault however starved the machine.
func failWith(w http.ResponseWriter, r *http.Request, err error) {
	if os.IsTimeout(err) {
		<-r.Context().Done()
	}
	http.Error(w, err.Error(), http.StatusBadGateway)
}
