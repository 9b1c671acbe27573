package storage

import (
	"cmp"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Place is what holds a folder. The zero value outlives the pod.
type Place string

// The places that end with a pod.
const (
	EmptyDir  Place = "an emptyDir"
	Ephemeral Place = "an ephemeral volume"
	NoVolume  Place = "its container, on no volume"
)

// Folder holds data that ends with its pod.
type Folder struct {
	Path string
	In   Place
	// Doubtful is set if it may as well be filled again at each start.
	Doubtful bool
}

func (f Folder) String() string { return f.Path + " in " + string(f.In) }

// PodData returns the folders in which a workload's pods keep data, apart from scratch, caches and configuration.
func PodData(object *view.Object) (folders []Folder) {
	if workload.KindOf(object).Pods.Batch {
		return nil
	}
	pod, places := workload.TemplateOf(object).Spec, placesOf(object)
	all := slices.Concat(pod.InitContainers, pod.Containers)
	for i, spec := range all {
		if i < len(pod.InitContainers) && spec.RestartPolicy == nil {
			continue
		}
		c := container{Container: spec, mounts: writableMounts(spec, places)}
		c.settings = c.settingsOf(object.GetName())
		folders = append(folders, c.data(slices.Delete(slices.Clone(all), i, i+1))...)
	}
	slices.SortStableFunc(folders, func(a, b Folder) int { return cmp.Compare(a.Path, b.Path) })
	return slices.Compact(folders)
}

// placesOf leaves out the volumes that hold configuration.
func placesOf(object *view.Object) map[string]Place {
	places := map[string]Place{}
	for _, volume := range workload.TemplateOf(object).Spec.Volumes {
		switch {
		case volume.EmptyDir != nil:
			places[volume.Name] = EmptyDir
		case volume.Ephemeral != nil:
			places[volume.Name] = Ephemeral
		case volume.ConfigMap == nil && volume.Secret == nil && volume.Projected == nil && volume.DownwardAPI == nil:
			places[volume.Name] = ""
		}
	}
	if workload.KeepsData(object) {
		for _, claim := range view.As[*appsv1.StatefulSet](object).Spec.VolumeClaimTemplates {
			places[claim.Name] = ""
		}
	}
	return places
}

type mount struct {
	Folder
	volume string
}

func (m mount) lasts() bool { return m.In == "" }

func (m mount) looksLikeData() bool {
	return dataFolder.MatchString(m.Path) || dataMount.MatchString(m.volume+":"+m.Path)
}

func (m mount) holds(folder string) bool { return strings.HasPrefix(folder+"/", m.Path+"/") }

// writableMounts puts the deepest first, since that one hides those above it.
func writableMounts(c corev1.Container, places map[string]Place) (mounts []mount) {
	all := slices.Clone(c.VolumeMounts)
	for _, device := range c.VolumeDevices {
		all = append(all, corev1.VolumeMount{Name: device.Name, MountPath: device.DevicePath})
	}
	for _, m := range all {
		if place, known := places[m.Name]; known && !m.ReadOnly {
			mounts = append(mounts, mount{Folder{Path: path.Clean(m.MountPath), In: place}, m.Name})
		}
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(b.Path) - len(a.Path) })
	return mounts
}

type container struct {
	corev1.Container
	mounts   []mount
	settings string
}

// settingsOf has a line for the command, one for each variable, and "name=" for each name that may tell a purpose.
func (c container) settingsOf(workloadName string) string {
	lines := []string{strings.Join(slices.Concat(c.Command, c.Args), " "), "name=" + workloadName, "name=" + c.Name}
	for _, variable := range c.Env {
		lines = append(lines, variable.Name+"="+variable.Value)
	}
	for _, m := range c.mounts {
		lines = append(lines, "name="+m.volume)
	}
	return strings.Join(lines, "\n")
}

// program is the last part of the image's name.
func (c container) program() string {
	name, _, _ := strings.Cut(c.Image, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	return name
}

func (c container) data(others []corev1.Container) (folders []Folder) {
	known := c.store()
	if known != nil {
		folders = c.dataOf(known)
	}
	named := c.holders(c.dataPaths())
	for _, m := range c.mounts {
		switch {
		case m.lasts() || slices.Contains(folders, m.Folder) || scratch.MatchString(m.volume+" "+m.Path):
		case m.In == Ephemeral: // Whoever asks for a claim, and does not call it scratch, may well want what it holds.
			folders = append(folders, m.Folder)
		case known != nil || disposable.MatchString(c.program()):
		case slices.Contains(named, m):
			folders = append(folders, m.Folder)
		case m.looksLikeData():
			m.Doubtful = slices.ContainsFunc(others, func(other corev1.Container) bool {
				return slices.ContainsFunc(other.VolumeMounts, func(theirs corev1.VolumeMount) bool { return theirs.Name == m.volume })
			})
			folders = append(folders, m.Folder)
		}
	}
	return folders
}

// holders returns the mounts in which any of the folders lie.
func (c container) holders(folders []string) (found []mount) {
	for _, folder := range folders {
		if at := slices.IndexFunc(c.mounts, func(m mount) bool { return m.holds(folder) }); at >= 0 {
			found = append(found, c.mounts[at])
		}
	}
	return found
}
