package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/handover/test/cluster"
)

// execute grows one cluster through the sizes. Only one subject runs at a time, and none during a load.
func (p plan) execute(ctx context.Context) (results, error) {
	if len(p.sizes) == 0 || slices.Min(p.sizes) < 1 || p.samples < 1 || p.rounds < 1 {
		return results{}, errors.New("--sizes, --samples and --rounds must be at least 1")
	}
	c, err := cluster.Start(ctx, cluster.Options{Fsync: true, NoKubelet: true})
	if err != nil {
		return results{}, err
	}
	defer c.Stop()
	measured, err := newResults(ctx, c)
	if err != nil {
		return measured, err
	}
	subjects, err := newSubjects(ctx, c, p.subjects)
	if err != nil {
		return measured, err
	}
	stored, err := newPopulation(ctx, c, p.controller)
	if err != nil {
		return measured, err
	}
	for _, stage := range p.stages() {
		if err := stored.growTo(ctx, stage); err != nil {
			return measured, err
		}
		if err := p.measureStage(ctx, subjects, stored, stage, &measured); err != nil {
			return measured, err
		}
	}
	return measured, nil
}

func (p plan) measureStage(ctx context.Context, subjects []subject, stored *population, at stage, into *results) (err error) {
	if into.Rows == nil {
		if into.Turns, err = p.takeTurns(ctx, subjects, stored, at); err != nil {
			return err
		}
	}
	for _, s := range subjects {
		// The stock rule lets no two Ingresses share a host.
		if s.name == peer && (at.Ingresses > p.peerLimit || at.OnOneHost > 0) {
			continue
		}
		progress("measuring %s at %s", s.name, at.label())
		row, err := p.measure(ctx, s, stored, at)
		if err != nil {
			return fmt.Errorf("%s at %s: %w", s.name, at.label(), err)
		}
		into.Rows = append(into.Rows, row)
	}
	return nil
}

// stages adds the shared host as soon as Gatekeeper is done and the next size leaves room for it, or else last.
func (p plan) stages() []stage {
	var stages []stage
	total, placed := 0, p.shared <= 0
	share := func() {
		total, placed = total+p.shared, true
		stages = append(stages, stage{total, p.shared})
	}
	for _, size := range slices.Sorted(slices.Values(p.sizes)) {
		if !placed && size >= total+p.shared && size > p.peerLimit {
			share()
		}
		total = size
		stages = append(stages, stage{Ingresses: size})
	}
	if !placed {
		share()
	}
	return stages
}
