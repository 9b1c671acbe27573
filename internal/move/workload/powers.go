package workload

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// Powers holds what pods may do that a tighter template would forbid, by container. Those of the whole pod are under "".
type Powers map[string]sets.Set[string]

// defaultCapabilities are those that container runtimes give unless they are dropped.
var defaultCapabilities = []corev1.Capability{
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "NET_RAW", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
}

// leavesMesh matches the labels and annotations, as key=value, by which a pod or some of its traffic avoids a mesh.
var leavesMesh = regexp.MustCompile(`^(sidecar\.istio\.io/inject|istio\.io/dataplane-mode|linkerd\.io/inject|kuma\.io/sidecar-injection)=(false|none|disabled)$|` +
	`^(traffic\.sidecar\.istio\.io/exclude|config\.linkerd\.io/skip-)`)

// PowersOf reads a pod's security contexts, what it takes from its Node, and whether it avoids a mesh.
func PowersOf(template *corev1.PodTemplateSpec) Powers {
	pod := &template.Spec
	shared := cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{})
	own := held(map[string]bool{
		"hostNetwork": pod.HostNetwork, "hostPID": pod.HostPID, "hostIPC": pod.HostIPC, "hostUsers": ptr.Deref(pod.HostUsers, true),
		"shareProcessNamespace": ptr.Deref(pod.ShareProcessNamespace, false), "a token for the API server": ptr.Deref(pod.AutomountServiceAccountToken, true),
		"group 0": slices.Contains(shared.SupplementalGroups, 0) || ptr.Deref(shared.FSGroup, 1) == 0,
		"the runtime class " + ptr.Deref(pod.RuntimeClassName, "by default"): true,
	})
	for _, sysctl := range shared.Sysctls {
		own.Insert("the sysctl " + sysctl.Name)
	}
	for _, marks := range []map[string]string{template.Labels, template.Annotations} {
		for key, value := range marks {
			if leavesMesh.MatchString(key + "=" + value) {
				own.Insert(key + "=" + value)
			}
		}
	}
	powers := Powers{"": own}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		powers[container.Name] = containerPowers(cmp.Or(container.SecurityContext, &corev1.SecurityContext{}), shared)
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				powers[container.Name].Insert(fmt.Sprint("the hostPort ", port.HostPort))
			}
		}
	}
	for _, volume := range pod.Volumes {
		powers.addVolume(&volume, pod)
	}
	return powers
}

func (p Powers) addVolume(volume *corev1.Volume, pod *corev1.PodSpec) {
	switch {
	case volume.CSI != nil:
		p[""].Insert("a volume from " + volume.CSI.Driver)
	case volume.Projected != nil && slices.ContainsFunc(volume.Projected.Sources, func(source corev1.VolumeProjection) bool { return source.ServiceAccountToken != nil }):
		p[""].Insert("a token for the API server")
	case volume.HostPath != nil:
		path := "the hostPath " + volume.HostPath.Path
		p[""].Insert(path)
		for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
			for _, mount := range container.VolumeMounts {
				maps.Copy(p[container.Name], held(map[string]bool{path: mount.Name == volume.Name, "writing to " + path: mount.Name == volume.Name && !mount.ReadOnly}))
			}
		}
	}
}

func containerPowers(own *corev1.SecurityContext, pod *corev1.PodSecurityContext) sets.Set[string] {
	user, nonRoot := ptr.Deref(cmp.Or(own.RunAsUser, pod.RunAsUser), -1), ptr.Deref(cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot), false)
	seccomp := cmp.Or(own.SeccompProfile, pod.SeccompProfile, &corev1.SeccompProfile{})
	appArmor := cmp.Or(own.AppArmorProfile, pod.AppArmorProfile, &corev1.AppArmorProfile{})
	seLinux := cmp.Or(own.SELinuxOptions, pod.SELinuxOptions, &corev1.SELinuxOptions{})
	windows := cmp.Or(own.WindowsOptions, pod.WindowsOptions, &corev1.WindowsSecurityContextOptions{})
	powers := held(map[string]bool{
		"privileged": ptr.Deref(own.Privileged, false), "allowPrivilegeEscalation": ptr.Deref(own.AllowPrivilegeEscalation, true),
		"leave to run as root": user <= 0 && !nonRoot, "user 0": user == 0, "group 0": ptr.Deref(cmp.Or(own.RunAsGroup, pod.RunAsGroup), 1) == 0,
		"a writable root filesystem": !ptr.Deref(own.ReadOnlyRootFilesystem, false), "hostProcess": ptr.Deref(windows.HostProcess, false),
		"an unmasked /proc":   ptr.Deref(own.ProcMount, "") == corev1.UnmaskedProcMount,
		"no seccomp profile":  cmp.Or(seccomp.Type, corev1.SeccompProfileTypeUnconfined) == corev1.SeccompProfileTypeUnconfined,
		"no AppArmor profile": appArmor.Type == corev1.AppArmorProfileTypeUnconfined,
		"the seccomp profile " + ptr.Deref(seccomp.LocalhostProfile, ""):                                              seccomp.LocalhostProfile != nil,
		"the AppArmor profile " + ptr.Deref(appArmor.LocalhostProfile, ""):                                            appArmor.LocalhostProfile != nil,
		"the SELinux context " + strings.Join([]string{seLinux.User, seLinux.Role, seLinux.Type, seLinux.Level}, ":"): *seLinux != corev1.SELinuxOptions{},
	})
	asked := cmp.Or(own.Capabilities, &corev1.Capabilities{})
	kept := slices.DeleteFunc(slices.Clone(defaultCapabilities), func(c corev1.Capability) bool {
		return slices.Contains(asked.Drop, c) || slices.Contains(asked.Drop, "ALL")
	})
	for _, capability := range append(kept, asked.Add...) {
		powers.Insert("the capability " + string(capability))
	}
	return powers
}

func held(powers map[string]bool) sets.Set[string] {
	maps.DeleteFunc(powers, func(_ string, has bool) bool { return !has })
	return sets.KeySet(powers)
}

// All returns the powers of any container, and of the pod.
func (p Powers) All() sets.Set[string] {
	all := sets.New[string]()
	for _, powers := range p {
		maps.Copy(all, powers)
	}
	return all
}

// Beyond returns what p has and before lacks. A container that before lacks may have what any of its containers has.
func (p Powers) Beyond(before Powers) sets.Set[string] {
	gained := sets.New[string]()
	for container, powers := range p {
		had, known := before[container]
		if !known {
			had = before.All()
		}
		maps.Copy(gained, powers.Difference(had))
	}
	return gained
}
