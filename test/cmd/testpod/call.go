package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"example.com/handover/test/internal/caller"
)

// call runs one caller of each kind. POST /take answers with what they have counted since the last one.
func call(terminated context.Context, args []string) error {
	flags := flag.NewFlagSet("call", flag.ContinueOnError)
	service := flags.String("service", "", "URL of the Service")
	ingress := flags.String("ingress", "", "URL of its Ingress, if it has one")
	interval := flags.Duration("interval", 50*time.Millisecond, "time between two requests of one caller")
	if err := flags.Parse(args); err != nil {
		return err
	}
	callers := map[caller.Kind]*caller.Caller{}
	for _, kind := range caller.Kinds() {
		url := *service
		if kind == caller.Ingress {
			url = *ingress
		}
		if url == "" {
			continue
		}
		callers[kind] = caller.New(kind, url, net.ParseIP(os.Getenv("POD_IP")))
		if err := awaitFirstAnswer(terminated, callers[kind], *interval); err != nil {
			return fmt.Errorf("%s caller of %s: %w", kind, url, err)
		}
		go callers[kind].Run(terminated, *interval)
	}

	mux := http.NewServeMux()
	mux.HandleFunc("/ready", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /take", func(w http.ResponseWriter, _ *http.Request) {
		report := caller.Report{}
		for kind, c := range callers {
			report[kind] = c.Take()
		}
		_ = json.NewEncoder(w).Encode(report)
	})
	return listen(terminated, mux)
}

// awaitFirstAnswer does not count the requests to a Service that is still being set up.
func awaitFirstAnswer(ctx context.Context, c *caller.Caller, interval time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for !c.Call(ctx) {
		if ctx.Err() != nil {
			return fmt.Errorf("no answer: %s", c.Take())
		}
		time.Sleep(interval)
	}
	c.Take()
	return nil
}
