// Bench measures Handover, its last release, Gatekeeper with its stock unique-host rule, and a webhook that always admits,
// on one local control plane. docs/performance.md gives the method.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/handover/test/program"
)

// plan says what to measure.
type plan struct {
	subjects []string
	sizes    []int
	// controller, if set, is named by an IngressClass for the measured Ingresses.
	controller string
	// peerLimit is the largest size at which Gatekeeper is measured.
	peerLimit int
	// shared is how many Ingresses share one host, once the cluster has that many.
	shared int
	// burstsAt and wideAt are the sizes at which those loads are measured too.
	burstsAt, wideAt int
	// turns is how often a create is compared with the release's, at the smallest size.
	turns int
	// samples and rounds are cut short after budget.
	samples, rounds int
	budget          time.Duration
}

func main() {
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 3 && args[0] == floorCommand {
		return serveFloor(args[1], args[2])
	}
	var p plan
	flags := pflag.NewFlagSet("bench", pflag.ExitOnError)
	flags.StringSliceVar(&p.subjects, "subjects", []string{floor, handover, released, peer}, "What to measure")
	flags.IntSliceVar(&p.sizes, "sizes", []int{100, 1_000, 10_000, 100_000}, "Numbers of Ingresses")
	flags.StringVar(&p.controller, "controller", "", "The controller of the Ingresses' class, such as traefik.io/ingress-controller")
	flags.IntVar(&p.peerLimit, "gatekeeper-limit", 10_000, "The largest size at which Gatekeeper is measured")
	flags.IntVar(&p.shared, "shared", 10_000, "How many Ingresses to add on one host; 0 for none")
	flags.IntVar(&p.burstsAt, "bursts-at", 1_000, "The size at which bursts of creates are measured too; 0 for none")
	flags.IntVar(&p.wideAt, "wide-at", 1_000, "The size at which the widest Ingresses are measured too; 0 for none")
	flags.IntVar(&p.turns, "turns", 16, "How often a create is compared with the release's, at the smallest size")
	flags.IntVar(&p.samples, "samples", 1000, "Requests for each latency")
	flags.IntVar(&p.rounds, "rounds", 200, "Rounds of two conflicting creates")
	flags.DurationVar(&p.budget, "budget", 10*time.Second, "How long one measurement goes on, once it has 100 samples")
	out := flags.String("out", filepath.Join(program.Root(), "docs"), "The directory for performance.json, .svg and .md")
	keep := flags.Bool("keep", false, "Keep the rows in performance.json of the sizes that this run leaves out, if they are from this machine")
	renderOnly := flags.Bool("render", false, "Measure nothing; write the table and the plot from performance.json")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if !*renderOnly {
		measured, err := p.execute(ctx)
		if err != nil {
			return fmt.Errorf("%w\nmeasured until then:\n%s", err, tables(measured))
		}
		if *keep {
			earlier, err := loadResults(*out)
			if err != nil {
				return err
			}
			measured.keep(earlier)
		}
		if err := measured.save(*out); err != nil {
			return err
		}
	}
	return render(*out, os.Stdout)
}

func progress(format string, args ...any) {
	fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
