package kustomize

import (
	"fmt"
	"runtime/metrics"
	"time"
)

// Limits on one build. Kustomize has none, and holds every file as a tree.
const (
	maxBuildBytes = 64 << 20
	maxBuildFiles = 10_000
	maxMemory     = 1 << 30
)

// ErrMemory says that a build was given up. Kustomize cannot be stopped, so the program must end.
var ErrMemory = fmt.Errorf("the build takes more than the limit of %d MiB of memory: look for a patch or replacement that copies a value into itself", maxMemory>>20)

// load counts a build's resource files and kustomizations, each as often as it is included.
type load struct{ files, bytes int }

func (l *load) add(file string, more load) error {
	l.files, l.bytes = l.files+more.files, l.bytes+more.bytes
	if l.files > maxBuildFiles || l.bytes > maxBuildBytes {
		return fmt.Errorf("%s: the build reads more than the limit of %d files or %d MiB; a base counts each time that it is included",
			file, maxBuildFiles, maxBuildBytes>>20)
	}
	return nil
}

// withinMemory waits for a build until the heap has grown by limit. Patches and replacements can double
// an object at each step, which no reading of the files foretells.
func withinMemory(limit uint64, build func() ([]Resource, error)) ([]Resource, error) {
	type result struct {
		resources []Resource
		err       error
	}
	most, done := heapBytes()+limit, make(chan result, 1)
	go func() {
		resources, err := build()
		done <- result{resources, err}
	}()
	for tick := time.Tick(10 * time.Millisecond); heapBytes() <= most; {
		select {
		case built := <-done:
			return built.resources, built.err
		case <-tick:
		}
	}
	return nil, ErrMemory
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
