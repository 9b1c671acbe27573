package traffic

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/test/cluster"
	"example.com/handover/test/program"
)

// programImage, followed by a name in test/program's catalog, is an image that has that program on its PATH.
const programImage = "example.com/program/"

// commandOf runs testpod, or else the container's command in the folder of its first claim.
func (r *podRunner) commandOf(ctx context.Context, pod *corev1.Pod) (cluster.Command, error) {
	container := pod.Spec.Containers[0]
	name, isProgram := strings.CutPrefix(container.Image, programImage)
	if !isProgram {
		return cluster.Command{Path: r.testpod, Args: container.Args}, nil
	}
	path, err := program.Find(ctx, name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path) // Its tools lie beside the file itself.
	}
	if err != nil {
		return cluster.Command{}, err
	}
	command := cluster.Command{Path: container.Command[0], Args: container.Command[1:], Env: []string{"PATH=" + filepath.Dir(path) + ":/usr/bin:/bin"}}
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil && command.Dir == "" {
			if command.Dir, err = r.cluster.Folder(ctx, pod.Namespace, claim.ClaimName); err != nil {
				return command, err
			}
		}
	}
	if security := container.SecurityContext; security != nil && security.RunAsUser != nil && os.Geteuid() == 0 {
		user := uint32(*security.RunAsUser) //nolint:gosec // The API server keeps it in range.
		command.User = &syscall.Credential{Uid: user, Gid: user}
		err = os.Chown(command.Dir, int(user), int(user))
	}
	return command, err
}

// stopSignal is the one that the program's official image names.
func stopSignal(pod *corev1.Pod) syscall.Signal {
	if pod.Spec.Containers[0].Image == programImage+"postgres" {
		return syscall.SIGINT
	}
	return syscall.SIGTERM
}
