package main

import "math"

// createCost is a create's p50 at one size, as a multiple of the floor's.
type createCost struct {
	stage
	own, released float64
}

func createCosts(r results) (costs []createCost) {
	for _, old := range r.Rows {
		own, hasOwn := r.find(handover, old.stage)
		base, hasBase := r.find(floor, old.stage)
		if old.Subject == released && hasOwn && hasBase {
			costs = append(costs, createCost{old.stage, own.Create.P50 / base.Create.P50, old.Create.P50 / base.Create.P50})
		}
	}
	return costs
}

func releaseTable(r results) string {
	var lines [][]string
	for _, cost := range createCosts(r) {
		lines = append(lines, []string{cost.label(), figure(cost.own), figure(cost.released), figure(cost.own / cost.released)})
	}
	return table(lines, "Ingresses", "Create p50: Handover to the floor", "The release to the floor", "Handover to the release")
}

// releaseRatios takes a mean, since the worst of several comparisons between near equals shows only the machine's noise.
func releaseRatios(r results) []ratio {
	costs, product := createCosts(r), 1.0
	if len(costs) == 0 {
		return nil
	}
	for _, cost := range costs {
		product *= cost.own / cost.released
	}
	return []ratio{{"Create p50: Handover to the release, geometric mean of the sizes", math.Pow(product, 1/float64(len(costs))), 1, false}}
}
