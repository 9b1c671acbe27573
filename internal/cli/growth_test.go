//go:build unix

package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// aliases returns n aliases, of which the i-th points at the one that next gives. The n-th is an ordinary Service.
func aliases(n int, next func(i int) int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, "---\n{apiVersion: v1, kind: Service, metadata: {name: s%d, namespace: net}, spec: {type: ExternalName, externalName: s%d.net.svc.cluster.local}}\n", i, next(i))
	}
	fmt.Fprintf(&out, "---\n{apiVersion: v1, kind: Service, metadata: {name: s%d, namespace: net}}\n", n)
	return out.String()
}

// ingresses returns n Ingresses, each in a namespace of its own, with the paths that paths gives on one host.
func ingresses(n int, paths func(i int) []string) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, "---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web, namespace: team-%d}\nspec:\n  rules:\n  - host: a.example.com\n    http:\n      paths:\n", i)
		for _, path := range paths(i) {
			fmt.Fprintf(&out, "      - {path: %s, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}\n", path)
		}
	}
	return out.String()
}

// growing are inputs of any size n.
var growing = []struct {
	name  string
	input func(n int) string
}{
	{"chain", func(n int) string { return aliases(n, func(i int) int { return i + 1 }) }},
	{"loop", func(n int) string { return aliases(n, func(i int) int { return (i + 1) % n }) }},
	{"star", func(n int) string { return aliases(n, func(int) int { return n }) }},
	{"star-on-chain", func(n int) string { return aliases(n, func(i int) int { return max(i+1, n/2) }) }},
	{"one-route", func(n int) string { return ingresses(n, func(int) []string { return []string{"/"} }) }},
	{"under-root", func(n int) string {
		return ingresses(n, func(i int) []string { return []string{"/" + strings.Repeat(fmt.Sprint(i), min(i, 1))} })
	}},
	{"wide", func(n int) string {
		paths := make([]string, n/2)
		for i := range paths {
			paths[i] = fmt.Sprint("/", i)
		}
		return ingresses(2, func(int) []string { return paths })
	}},
}

// BenchmarkGrowth reports how many times the processor time ten times the input takes. Linear is 10.
func BenchmarkGrowth(b *testing.B) {
	const small = 1000
	for _, verb := range []string{"check", "audit"} {
		for _, shape := range growing {
			b.Run(verb+"/"+shape.name, func(b *testing.B) {
				var spent [2]time.Duration
				for b.Loop() {
					spent[0] += timeVerb(b, verb, shape.input(small))
					spent[1] += timeVerb(b, verb, shape.input(10*small))
				}
				b.ReportMetric(spent[0].Seconds()/float64(b.N), "small-cpu-s")
				b.ReportMetric(spent[1].Seconds()/float64(b.N), "large-cpu-s")
				b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "times")
			})
		}
	}
}

func timeVerb(b *testing.B, verb, input string) time.Duration {
	b.Helper()
	file := filepath.Join(b.TempDir(), "input.yaml")
	require.NoError(b, os.WriteFile(file, []byte(input), 0o600))
	start := processorTime(b)
	code := Run(b.Context(), []string{"handover", verb, "-f", file}, genericiooptions.IOStreams{Out: io.Discard, ErrOut: os.Stderr})
	require.NotEqual(b, exitCouldNotRun, code)
	return processorTime(b) - start
}

func TestAnAuditShowsALongChainOrLoopOnce(t *testing.T) {
	for want, next := range map[string]func(i int) int{
		"a chain of 200 aliases": func(i int) int { return i + 1 },
		"a chain of 101 aliases": func(i int) int { return max(i+1, 100) },
		"would close a loop":     func(i int) int { return (i + 1) % 200 },
	} {
		tree{"aliases.yaml": aliases(200, next)}.enter(t)
		report := runOffline(t, "audit -f aliases.yaml").stdout
		assert.Contains(t, report, want)
		assert.Len(t, regexp.MustCompile(`externalname-\w+ +Service`).FindAllString(report, -1), 1, report)
	}
}
