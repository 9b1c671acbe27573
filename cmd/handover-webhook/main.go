// Command handover-webhook serves Handover's validating admission webhook.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"example.com/handover/policy"
	"example.com/handover/webhook"
)

func main() {
	if err := run(signals.SetupSignalHandler(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string) error {
	options := webhook.Options{Settings: policy.DefaultSettings()}
	var level slog.Level
	flags := flag.NewFlagSet("handover-webhook", flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "a kubeconfig `file`; by default the pod's own ServiceAccount is used")
	flags.StringVar(&options.Namespace, "namespace", "", "the `namespace` that holds the reservations (required)")
	flags.Func("settings", "a YAML `file` of the chart's policy values", func(path string) error {
		text, err := os.ReadFile(path) //nolint:gosec // the operator names it
		if err == nil {
			options.Settings, err = policy.ParseSettings(text)
		}
		return err
	})
	flags.StringVar(&options.CertDir, "cert-dir", "", "the `directory` of tls.crt and tls.key (required)")
	flags.StringVar(&options.ClientCA, "client-ca", "", "answer only callers whose certificate the CA in this PEM `file` signed")
	flags.StringVar(&options.Listen, "listen", ":9443", "the `address` of /validate")
	flags.StringVar(&options.MetricsAddress, "metrics-address", ":8080", "the `address` of /metrics")
	flags.StringVar(&options.HealthAddress, "health-address", ":8081", "the `address` of /healthz and /readyz")
	flags.StringVar(&options.ProfileAddress, "profile-address", "", "the `address` of /debug/pprof; off by default")
	flags.DurationVar(&options.ShutdownDelay, "shutdown-delay", 5*time.Second, "how long to go on answering after SIGTERM")
	flags.DurationVar(&options.RecordRetention, "record-retention", 400*24*time.Hour, "how long ExceptionRecords are kept; 0 is for ever")
	flags.BoolVar(&options.OpenReports, "open-reports", false, "keep a Report of openreports.io in each namespace that has a finding")
	flags.Func("namespace-budget", "how much of the cache one namespace may fill, as a `quantity` (default 64Mi)", func(text string) error {
		budget, err := resource.ParseQuantity(text)
		if options.NamespaceBudget = budget.Value(); err != nil || options.NamespaceBudget <= 0 {
			return errors.New("give a positive quantity, such as 128Mi")
		}
		return nil
	})
	flags.TextVar(&level, "log-level", slog.LevelInfo, "the least `level` logged: debug, info, warn or error")
	_ = flags.Parse(args) // exits on an error
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if options.Namespace == "" || options.CertDir == "" {
		return errors.New("--namespace and --cert-dir are required")
	}

	options.Log = logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	runtimelog.SetLogger(options.Log)
	klog.SetLogger(options.Log)
	if limit, err := memlimit.Set(); err != nil {
		options.Log.Info("Go has no memory limit", "reason", err.Error())
	} else {
		options.Log.Info("Go's memory limit is set", "bytes", limit)
	}

	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: *kubeconfig}, &clientcmd.ConfigOverrides{}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("not running in a pod: pass --kubeconfig")
	}
	if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return webhook.Run(ctx, config, options)
}
