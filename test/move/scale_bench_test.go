package move

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
	"example.com/handover/test/program"
)

var scaleSizes = flag.String("services", "100,1000", "the numbers of Services in BenchmarkScale")

// sceneOf has so many Services, each with a Deployment of one pod, and one Ingress.
func sceneOf(b *testing.B, services int) *scene {
	s := emptyScene(b, c)
	for i := 1; i < services; i++ {
		s.create(s.from, workloadOf(fmt.Sprint("part-", i), "example.com/part:1"))
	}
	s.create(s.from, workloadOf("auth", "example.com/auth:1")+ingressOf("auth", s.host, "/=auth"))
	ctx, cancel := context.WithTimeout(b.Context(), 10*time.Minute)
	defer cancel()
	require.NoError(b, cluster.WaitUntil(ctx, "every Deployment is available", func(ctx context.Context) error {
		time.Sleep(time.Duration(services) * time.Millisecond)
		if ready := s.Kubectl(ctx, "", "get", "deployments", "-n", s.from).Stdout; strings.Count(ready, " 1/1 ") < services {
			return fmt.Errorf("%d are", strings.Count(ready, " 1/1 "))
		}
		return nil
	}))
	return s
}

// BenchmarkScale runs the built CLI, so that its processor time and memory are told apart from the servers'.
func BenchmarkScale(b *testing.B) {
	binary, err := program.Build(b.Context(), "handover")
	require.NoError(b, err)
	for size := range strings.SplitSeq(*scaleSizes, ",") {
		b.Run(size, func(b *testing.B) {
			services, err := strconv.Atoi(size)
			require.NoError(b, err)
			for b.Loop() {
				s := sceneOf(b, services)
				take := s.countRequests()
				for _, verb := range [][]string{{"plan"}, {"move", "--timeout=30m"}, {"status"}, {"cleanup", "--remove-alias", "--timeout=30m"}} {
					spent, peak := s.measure(binary, s.args(verb[0], "--all", verb[1:]...))
					counts, requests := take(), 0
					for _, count := range counts {
						requests += count
					}
					maps.DeleteFunc(counts, func(_ string, count int) bool { return 50*count < requests })
					b.Log(verb[0], counts)
					b.ReportMetric(spent.Seconds(), verb[0]+"-cpu-s")
					b.ReportMetric(float64(requests), verb[0]+"-requests")
					b.ReportMetric(peak, verb[0]+"-MiB")
				}
			}
		})
	}
}

// measure asks Linux for the peak of memory while the program runs. The figure that wait returns includes the parent's.
func (s *scene) measure(binary string, args []string) (processor time.Duration, peakMiB float64) {
	var output bytes.Buffer
	command := exec.CommandContext(s.Context(), binary, args...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), "KUBECONFIG="+s.user.Kubeconfig, "GOGC="), &output, &output
	require.NoError(s, command.Start())
	for peak := regexp.MustCompile(`VmHWM:\s*(\d+)`); ; time.Sleep(20 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
		found := peak.FindSubmatch(status)
		if found == nil {
			break
		}
		kiB, _ := strconv.ParseFloat(string(found[1]), 64)
		peakMiB = kiB / 1024
	}
	require.NoError(s, command.Wait(), "%s", output.Bytes()[max(0, output.Len()-3000):])
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime(), peakMiB
}

// BenchmarkSet times move --all with no soak, settle or drain. Pods start at once.
func BenchmarkSet(b *testing.B) {
	for _, services := range []int{1, 50} {
		b.Run(fmt.Sprint(services), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				s := sceneOf(b, services)
				b.StartTimer()
				s.expectOf("--all", 0, "move")
			}
		})
	}
}
