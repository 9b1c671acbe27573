package traffic

import (
	"slices"
	"time"
)

// Life is what the runtime saw of one process, whatever the API says of its Pod. A time that has not come is zero.
type Life struct {
	Namespace, Pod string
	// Folder is that of its volume, if it has one.
	Folder string
	// Ready is when it first passed its probe, and Stopped when it was asked to end.
	Started, Ready, Stopped, Ended time.Time
}

// Lives lists the processes that have had a volume in the namespaces, in the order in which they started.
func (c *Cluster) Lives(namespaces ...string) (lives []Life) {
	c.pods.mu.Lock()
	defer c.pods.mu.Unlock()
	for _, life := range c.pods.lives {
		if life.Folder != "" && slices.Contains(namespaces, life.Namespace) {
			lives = append(lives, *life)
		}
	}
	return lives
}

func (r *podRunner) record(moment *time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*moment = time.Now()
}
