package policy

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
)

// DefaultNamespaceBudget is the chart's webhook.namespaceBudget, in bytes.
const DefaultNamespaceBudget = 64 << 20

// What the index spends on each thing, in bytes. They are rounded up from measurements, to which
// TestUsageFollowsTheHeap holds them, and allow for ordinary text, so that renaming a backend adds nothing.
const (
	objectBytes   = 512
	routeBytes    = 768
	gridHostBytes = 512
	runBytes      = 24
	// ordinaryText is the step in which longer text is charged.
	ordinaryText = 256
)

// usageOf returns about how many bytes the index holds for a namespace's routes and aliases.
func (x *Index) usageOf(namespace string) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.usage[namespace]
}

// CheckBudget refuses a write that grows an object from before to after bytes, if that leaves the namespace over its budget.
func (x *Index) CheckBudget(namespace string, before, after int, budget int64) error {
	needed := int64(x.usageOf(namespace) - before + after)
	if after <= before || needed <= budget {
		return nil
	}
	return fmt.Errorf("namespace %s would need %s of the webhook's memory for its routes and aliases, and its budget is %s.\n"+
		"Delete some, or ask an administrator to raise the chart's webhook.namespaceBudget. Edits that add nothing are still admitted",
		namespace, kibibytes(needed), kibibytes(budget))
}

func kibibytes(bytes int64) *resource.Quantity {
	return resource.NewQuantity((bytes+1023)&^1023, resource.BinarySI)
}

// Size returns what the Ingress adds to its namespace's usage, which for nil is nothing.
func (i *Ingress) Size() int {
	if i == nil {
		return 0
	}
	return pack(i).size()
}

// Size returns what the Service adds to its namespace's usage, which is nothing unless it is an alias.
func (s *Service) Size() int {
	if s == nil || s.ExternalName == "" {
		return 0
	}
	return objectBytes + routeBytes
}

func (x *Index) charge(namespace string, bytes int) {
	if x.usage[namespace] += bytes; x.usage[namespace] == 0 {
		delete(x.usage, namespace)
	}
}

func (p *packed) size() int {
	size := objectBytes + p.consent.size()
	for _, route := range p.single {
		size += route.size()
	}
	if p.factors == nil {
		return size
	}
	for _, grid := range p.grids {
		for _, host := range grid.hosts {
			size += gridHostBytes + longText(len(host))
		}
		for _, path := range grid.paths {
			size += path.size()
		}
	}
	return size + runBytes*len(p.runs)
}

func (r Route) size() int { return routeBytes + longText(r.textSize()) }

func longText(length int) int { return length - length%ordinaryText }

func (r Route) textSize() int { return len(r.Class) + len(r.Host) + len(r.Path) + len(r.Backend) }
