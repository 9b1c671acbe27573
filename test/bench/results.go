package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/gatekeeper"
)

const resultsFile = "performance.json"

// results are one run.
type results struct {
	Machine    string `json:"machine"`
	Go         string `json:"go"`
	Kubernetes string `json:"kubernetes"`
	Gatekeeper string `json:"gatekeeper"`
	Rows       []row  `json:"rows"`
	Turns      []turn `json:"turns,omitempty"`
}

// stage is a size of the cluster. With OnOneHost set, the measured writes go to that host too.
type stage struct {
	Ingresses int `json:"ingresses"`
	OnOneHost int `json:"onOneHost,omitempty"`
}

func (s stage) label() string {
	if s.OnOneHost > 0 {
		return fmt.Sprintf("%s (%s on one host)", whole(s.Ingresses), whole(s.OnOneHost))
	}
	return whole(s.Ingresses)
}

type row struct {
	Subject string `json:"subject"`
	stage
	Review           latency `json:"review"`
	Denial           latency `json:"denial,omitzero"`
	Create           latency `json:"create"`
	ReviewsPerSecond int     `json:"reviewsPerSecond"`
	MemoryMiB        int     `json:"memoryMiB"`
	ReadySeconds     float64 `json:"readySeconds"`
	Race             race    `json:"race"`
	Bursts           *bursts `json:"bursts,omitempty"`
	Wide             *wide   `json:"wide,omitempty"`
}

type latency struct {
	Samples int     `json:"samples"`
	P50     float64 `json:"p50Milliseconds"`
	P99     float64 `json:"p99Milliseconds"`
}

// race counts the rounds in which both conflicting creates were admitted, and those in which neither was.
type race struct {
	Rounds  int `json:"rounds"`
	Both    int `json:"both"`
	Neither int `json:"neither"`
}

func newResults(ctx context.Context, c *cluster.Cluster) (results, error) {
	server, serverErr := c.Clientset.Discovery().ServerVersion()
	peerVersion, err := gatekeeper.Version(ctx)
	if err := errors.Join(serverErr, err); err != nil {
		return results{}, err
	}
	machine := fmt.Sprintf("%d cores, %s/%s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	cpus, _ := os.ReadFile("/proc/cpuinfo") // Linux only
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(cpus); model != nil {
		machine = string(model[1]) + ", " + machine
	}
	return results{Machine: machine, Go: runtime.Version(), Kubernetes: server.GitVersion, Gatekeeper: peerVersion}, nil
}

func (r results) save(dir string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, resultsFile), append(data, '\n'), 0o644)
}

func loadResults(dir string) (results, error) {
	var r results
	data, err := os.ReadFile(filepath.Join(dir, resultsFile))
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal(data, &r)
}

// keep adds the earlier rows of other stages, unless another machine made them. The rows of one stage are always from one run.
func (r *results) keep(earlier results) {
	if earlier.Machine != r.Machine {
		return
	}
	if r.Turns == nil {
		r.Turns = earlier.Turns
	}
	r.Rows = append(r.Rows, slices.DeleteFunc(earlier.Rows, func(old row) bool {
		return slices.ContainsFunc(r.Rows, func(own row) bool { return own.stage == old.stage })
	})...)
	slices.SortStableFunc(r.Rows, func(a, b row) int { return a.Ingresses - b.Ingresses })
}

func (r results) find(subject string, at stage) (row, bool) {
	for _, candidate := range r.Rows {
		if candidate.Subject == subject && candidate.stage == at {
			return candidate, true
		}
	}
	return row{}, false
}
