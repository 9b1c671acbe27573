package main

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// createsPerTurn keeps a turn short, since a machine's speed drifts by more than two releases differ.
const createsPerTurn = 250

// turn is a create's p50 in ms under each subject, measured one straight after another.
type turn map[string]float64

// takeTurns compares Handover with its release and the floor. Every other turn runs in reverse, so that going first helps none.
func (p plan) takeTurns(ctx context.Context, subjects []subject, stored *population, at stage) (turns []turn, _ error) {
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool { return s.name == peer })
	if len(subjects) < 3 {
		return nil, nil
	}
	p.samples = min(p.samples, createsPerTurn)
	for i := range p.turns {
		progress("turn %d of %d beside the release", i+1, p.turns)
		taken := turn{}
		for _, s := range subjects {
			row, err := p.try(ctx, s, stored, at, func(t *trial) []step { return []step{t.warmUp, t.creates} })
			if err != nil {
				return turns, fmt.Errorf("%s in turn %d: %w", s.name, i+1, err)
			}
			taken[s.name] = row.Create.P50
		}
		turns = append(turns, taken)
		slices.Reverse(subjects)
	}
	return turns, nil
}

// meanRatio returns the geometric mean of one subject's p50 to another's, and the factor that is two standard errors.
func meanRatio(turns []turn, of, to string) (mean, spread float64) {
	var sum, squares float64
	for _, taken := range turns {
		log := math.Log(taken[of] / taken[to])
		sum, squares = sum+log, squares+log*log
	}
	n := float64(len(turns))
	variance := max(squares-sum*sum/n, 0) / (n - 1)
	return math.Exp(sum / n), math.Exp(2 * math.Sqrt(variance/n))
}

func releaseTable(r results) string {
	if len(r.Turns) < 2 {
		return ""
	}
	var lines [][]string
	for _, pair := range [][2]string{{handover, floor}, {released, floor}, {handover, released}} {
		mean, spread := meanRatio(r.Turns, pair[0], pair[1])
		lines = append(lines, []string{title(pair[0]), title(pair[1]), figure(mean), figure(mean/spread) + " to " + figure(mean*spread)})
	}
	return table(lines, fmt.Sprintf("Create p50 in %d turns, of", len(r.Turns)), "To", "Ratio", "Within two standard errors")
}

func releaseRatios(r results) []ratio {
	if len(r.Turns) < 2 {
		return nil
	}
	mean, _ := meanRatio(r.Turns, handover, released)
	return []ratio{{"Create p50: Handover to the release, in turns", mean, 1, false}}
}
