package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"time"

	"example.com/handover/test/internal/caller"
	"example.com/handover/test/internal/podnet"
)

// call runs one caller of each kind, and two controls. POST /take answers with what they have counted since the last one.
func call(terminated context.Context, pod podnet.Dialer, args []string) error {
	flags := flag.NewFlagSet("call", flag.ContinueOnError)
	service := flags.String("service", "", "URL of the Service")
	ingress := flags.String("ingress", "", "URL of its Ingress, if it has one")
	controlService := flags.String("control-service", "", "URL of a Service that does not move")
	controlIngress := flags.String("control-ingress", "", "URL of that Service's Ingress")
	headless := flags.Bool("headless", false, "leave out the callers that keep an address, which no pod's would outlive")
	interval := flags.Duration("interval", 200*time.Millisecond, "time between two requests of one caller")
	if err := flags.Parse(args); err != nil {
		return err
	}
	controls, err := startGroup(terminated, pod, *interval, map[caller.Kind]string{caller.Fresh: *controlService, caller.Ingress: *controlIngress})
	if err != nil {
		return err
	}
	urls := map[caller.Kind]string{}
	for _, kind := range caller.Kinds() {
		urls[kind] = *service
	}
	urls[caller.Ingress] = *ingress
	if *headless {
		urls[caller.Cached], urls[caller.Pinned] = "", ""
	}
	callers, err := startGroup(terminated, pod, *interval, urls)
	if err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.HandleFunc("/ready", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /take", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(caller.Counts{Callers: callers.take(), Controls: controls.take()})
	})
	return listen(terminated, pod.Source, mux)
}

type group map[caller.Kind]*caller.Caller

// startGroup starts a caller for each URL that is not empty.
func startGroup(ctx context.Context, pod podnet.Dialer, interval time.Duration, urls map[caller.Kind]string) (group, error) {
	started := group{}
	for kind, url := range urls {
		if url == "" {
			continue
		}
		started[kind] = caller.New(kind, url, pod)
		if err := awaitFirstAnswer(ctx, started[kind], interval); err != nil {
			return nil, fmt.Errorf("%s caller of %s: %w", kind, url, err)
		}
		go started[kind].Run(ctx, interval)
		// Callers take turns, so that together they see a gap shorter than the interval.
		time.Sleep(interval / time.Duration(len(urls)))
	}
	return started, nil
}

func (g group) take() caller.Report {
	report := caller.Report{}
	for kind, c := range g {
		report[kind] = c.Take()
	}
	return report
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
