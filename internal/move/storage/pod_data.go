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

// Place is what holds a folder.
type Place string

// The places. All but the first end with a pod.
const (
	Lasting   Place = "a volume that outlives the pod"
	EmptyDir  Place = "an emptyDir"
	Ephemeral Place = "an ephemeral volume"
	NoVolume  Place = "its container, on no volume"
)

// Folder holds data.
type Folder struct {
	Path   string
	In     Place
	Volume string
	// Doubtful is set if it may as well be filled again at each start.
	Doubtful bool
}

func (f Folder) String() string { return f.Path + " in " + string(f.In) }

func (f Folder) lasts() bool { return f.In == Lasting }

// PodData returns the folders whose data ends with a workload's pods, apart from scratch, caches and configuration.
func PodData(object *view.Object) []Folder {
	return slices.DeleteFunc(foldersOf(object), Folder.lasts)
}

// StoreVolumes returns the lasting volumes on which a known store keeps its data. Two instances must never share one.
func StoreVolumes(object *view.Object) []corev1.Volume {
	folders := foldersOf(object)
	return slices.DeleteFunc(slices.Clone(workload.TemplateOf(object).Spec.Volumes), func(volume corev1.Volume) bool {
		return !slices.ContainsFunc(folders, func(f Folder) bool { return f.lasts() && f.Volume == volume.Name })
	})
}

// DropsData reports whether a workload runs pods that surely take data with them when they end.
func DropsData(object *view.Object) bool {
	return workload.ScaleOf(object) > 0 && slices.ContainsFunc(PodData(object), func(f Folder) bool { return !f.Doubtful })
}

func foldersOf(object *view.Object) (folders []Folder) {
	if workload.KindOf(object).Pods.Batch {
		return nil
	}
	pod := workload.TemplateOf(object).Spec
	places, all := placesOf(object, pod.Volumes), slices.Concat(pod.InitContainers, pod.Containers)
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
func placesOf(object *view.Object, volumes []corev1.Volume) map[string]Place {
	places := map[string]Place{}
	for _, volume := range volumes {
		switch {
		case volume.EmptyDir != nil:
			places[volume.Name] = EmptyDir
		case volume.Ephemeral != nil:
			places[volume.Name] = Ephemeral
		case volume.ConfigMap == nil && volume.Secret == nil && volume.Projected == nil && volume.DownwardAPI == nil:
			places[volume.Name] = Lasting
		}
	}
	if workload.KeepsData(object) {
		for _, claim := range view.As[*appsv1.StatefulSet](object).Spec.VolumeClaimTemplates {
			places[claim.Name] = Lasting
		}
	}
	return places
}

func (f Folder) looksLikeData() bool {
	return dataFolder.MatchString(f.Path) || dataMount.MatchString(f.Volume+":"+f.Path)
}

func (f Folder) looksLikeScratch() bool { return scratch.MatchString(f.Volume + " " + f.Path) }

func (f Folder) holds(folder string) bool { return strings.HasPrefix(folder+"/", f.Path+"/") }

// mountsOf includes the devices.
func mountsOf(c corev1.Container) []corev1.VolumeMount {
	all := slices.Clone(c.VolumeMounts)
	for _, device := range c.VolumeDevices {
		all = append(all, corev1.VolumeMount{Name: device.Name, MountPath: device.DevicePath})
	}
	return all
}

// writableMounts puts the deepest first, since that one hides those above it.
func writableMounts(c corev1.Container, places map[string]Place) (mounts []Folder) {
	for _, m := range mountsOf(c) {
		if place, known := places[m.Name]; known && !m.ReadOnly {
			mounts = append(mounts, Folder{Path: path.Clean(m.MountPath), In: place, Volume: m.Name})
		}
	}
	slices.SortStableFunc(mounts, func(a, b Folder) int { return len(b.Path) - len(a.Path) })
	return mounts
}

type container struct {
	corev1.Container
	mounts   []Folder
	settings string
}

// settingsOf has a line for the command, one for each variable, and "name=" for each name that may tell a purpose.
func (c container) settingsOf(workloadName string) string {
	lines := []string{strings.Join(slices.Concat(c.Command, c.Args), " "), "name=" + workloadName, "name=" + c.Name}
	for _, variable := range c.Env {
		lines = append(lines, variable.Name+"="+variable.Value)
	}
	for _, m := range c.mounts {
		lines = append(lines, "name="+m.Volume)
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
	named, unknown := c.holders(c.dataPaths()), known == nil && !disposable.MatchString(c.program())
	for _, m := range c.mounts {
		switch {
		case m.lasts() || slices.Contains(folders, m):
		case unknown && slices.Contains(named, m):
			folders = append(folders, m)
		case m.looksLikeScratch():
		case m.In == Ephemeral: // Whoever asks for a claim, and does not call it scratch, may well want what it holds.
			folders = append(folders, m)
		case unknown && m.looksLikeData():
			m.Doubtful = slices.ContainsFunc(others, func(other corev1.Container) bool {
				return slices.ContainsFunc(other.VolumeMounts, func(theirs corev1.VolumeMount) bool { return theirs.Name == m.Volume })
			})
			folders = append(folders, m)
		}
	}
	return folders
}

// holders returns the mounts in which any of the folders lie.
func (c container) holders(folders []string) (found []Folder) {
	for _, folder := range folders {
		if at := slices.IndexFunc(c.mounts, func(m Folder) bool { return m.holds(folder) }); at >= 0 {
			found = append(found, c.mounts[at])
		}
	}
	return found
}
