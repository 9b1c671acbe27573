package traffic

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/kubelet"
	"example.com/handover/test/program"
)

// podRunner stands in for the container runtime. A Pod whose image is testpod or a program's gets an address
// and a process; any other is only reported ready. Nothing is mounted, limited or restarted.
type podRunner struct {
	cluster *Cluster
	testpod string

	mu      sync.Mutex
	running map[types.UID]*runningPod
	// free is a queue, so that a dead Pod's address stays dead for as long as can be.
	free  []string
	lives []*Life
}

type runningPod struct {
	*cluster.Process
	address    string
	env        []string
	stopSignal syscall.Signal
	life       *Life
	// killAt is when the grace period ends. It is zero until stopSignal has been sent.
	killAt time.Time
}

func (c *Cluster) startPodRunner(ctx context.Context) error {
	testpod, err := program.BuildPackage(ctx, testpodPackage)
	if err != nil {
		return err
	}
	runner := &podRunner{cluster: c, testpod: testpod, running: map[types.UID]*runningPod{}}
	for host := 2; host < 255; host++ {
		runner.free = append(runner.free, fmt.Sprintf("10.244.0.%d", host))
	}
	c.pods = runner
	stop, err := kubelet.StartWith(ctx, c.Clientset, c.network.nodeStatusAddress(), runner)
	if err == nil {
		c.OnStop(stop)
	}
	return err
}

func (*podRunner) Runs(pod *corev1.Pod) bool {
	image := pod.Spec.Containers[0].Image
	return strings.Contains(image, "testpod") || strings.HasPrefix(image, programImage)
}

func (r *podRunner) Ensure(ctx context.Context, pod *corev1.Pod) (address string, ready bool, err error) {
	running := r.find(pod.UID)
	if running == nil {
		if running, err = r.start(ctx, pod); err != nil {
			return "", false, err
		}
	}
	if hasExited(running) {
		return running.address, false, nil
	}
	// A Pod that has passed is not probed again: on a starved machine it would drop out of its Service.
	if running.life.Ready.IsZero() && r.passesProbe(ctx, pod, running) {
		r.record(&running.life.Ready)
	}
	return running.address, !running.life.Ready.IsZero(), nil
}

func (r *podRunner) passesProbe(ctx context.Context, pod *corev1.Pod, running *runningPod) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	switch probe := pod.Spec.Containers[0].ReadinessProbe; {
	case probe == nil:
		return true
	case probe.Exec != nil:
		cmd := exec.CommandContext(ctx, probe.Exec.Command[0], probe.Exec.Command[1:]...)
		cmd.Env = running.env
		return cmd.Run() == nil
	default:
		_, err := cluster.Get(ctx, r.cluster.Inside, r.cluster.PodURL(running.address, probe.HTTPGet.Port.IntValue())+probe.HTTPGet.Path)
		return err == nil
	}
}

func (r *podRunner) start(ctx context.Context, pod *corev1.Pod) (*runningPod, error) {
	command, err := r.commandOf(ctx, pod)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.free) == 0 {
		return nil, errors.New("no Pod address is free")
	}
	address := r.free[0]
	r.free = slices.Delete(r.free, 0, 1)
	if err := r.cluster.network.addPod(ctx, address); err != nil {
		return nil, err
	}
	command.Name = "pod-" + pod.Namespace + "-" + pod.Name
	command.Env = append(command.Env,
		"POD_NAME="+pod.Name, "POD_NAMESPACE="+pod.Namespace,
		"POD_IP="+r.cluster.network.local(address), "POD_NAMESERVER="+r.cluster.onNode(dnsPort),
		"GOMAXPROCS=1", // Dozens of Pods share the machine, and idle threads would spin.
	)
	life := &Life{Namespace: pod.Namespace, Pod: pod.Name, Folder: command.Dir, Started: time.Now()}
	process, err := r.cluster.Run(command)
	if err != nil {
		return nil, err
	}
	r.lives = append(r.lives, life)
	go func() {
		<-process.Exited()
		r.record(&life.Ended)
	}()
	r.running[pod.UID] = &runningPod{Process: process, address: address, env: command.Env, stopSignal: stopSignal(pod), life: life}
	return r.running[pod.UID], nil
}

func (r *podRunner) Terminate(ctx context.Context, uid types.UID, grace time.Duration) (ended bool, err error) {
	running := r.find(uid)
	switch {
	case running == nil:
		return true, nil
	case hasExited(running):
	case grace == 0 || !running.killAt.IsZero() && time.Now().After(running.killAt):
		running.Kill()
	case running.killAt.IsZero():
		running.killAt = time.Now().Add(grace)
		r.record(&running.life.Stopped)
		return false, running.Signal(running.stopSignal)
	default:
		return false, nil
	}
	if err := r.cluster.network.removePod(ctx, running.address); err != nil {
		return false, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.running, uid)
	r.free = append(r.free, running.address)
	return true, nil
}

func (r *podRunner) find(uid types.UID) *runningPod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.running[uid]
}

func hasExited(pod *runningPod) bool {
	select {
	case <-pod.Exited():
		return true
	default:
		return false
	}
}
