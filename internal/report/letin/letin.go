// Package letin finds the routes that a namespace's exception let in and that still overlap, and takes them out again.
package letin

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/overlap"
	"example.com/handover/policy"
)

// Report is what still stands of one namespace's exception.
type Report struct {
	Objects []Object
	// Others counts the namespace's objects with an overlap that nothing ties to an exception.
	Others int
	// Recorded is false where no record shows what was let in, so that only the exception itself can.
	Recorded bool
}

// Object is an Ingress, a Gateway API route or a ListenerSet with something that was let in.
type Object struct {
	// Name is Kind/namespace/name.
	Name   string  `json:"object"`
	Routes []Route `json:"routes"`
	// Command takes out the routes that have no reason to stay. It is empty if all have one.
	Command   string `json:"command,omitempty"`
	Withdrawn bool   `json:"withdrawn"`

	removal removal
}

// Route is one overlap.
type Route struct {
	Host string `json:"host"`
	Path string `json:"path"`
	// Holder is the object that had the route first, as Kind/namespace/name.
	Holder  string `json:"holder"`
	Problem string `json:"problem"`
	// Stays says why the route must not be taken out, if it must not.
	Stays string `json:"stays,omitempty"`
}

// Find reads the cluster. The Namespace is as it was before its exception was removed.
func Find(ctx context.Context, c client.Reader, settings policy.Settings, namespace *corev1.Namespace, now time.Time) (Report, error) {
	s, err := read(ctx, c, settings, namespace, now)
	if err != nil {
		return Report{}, err
	}
	report := Report{Objects: []Object{}, Recorded: s.recorded}
	for _, guest := range s.guests {
		found, err := s.overlapsOf(ctx, guest.id)
		if err != nil {
			return Report{}, err
		}
		letIn := slices.DeleteFunc(slices.Clone(found), func(o overlap.Overlap) bool { return !s.wasLetIn(o) })
		if len(letIn) == 0 {
			if slices.ContainsFunc(found, func(o overlap.Overlap) bool { return o.Finding.Effect != policy.EffectWarn }) {
				report.Others++
			}
			continue
		}
		object, err := s.plan(ctx, guest, letIn)
		if err != nil {
			return Report{}, fmt.Errorf("%s: %w", guest.id, err)
		}
		report.Objects = append(report.Objects, object)
	}
	return report, nil
}

func (s *scan) overlapsOf(ctx context.Context, id overlap.ID) ([]overlap.Overlap, error) {
	holder, judged := s.finder.Holder(id)
	if !judged {
		return nil, nil
	}
	return s.finder.Find(ctx, []overlap.Holder{holder}, s.uses, s.now)
}

// wasLetIn goes by the records. Without any it goes by the exception's terms, which may also cover routes
// that the namespace had first, and so only the younger object counts.
func (s *scan) wasLetIn(o overlap.Overlap) bool {
	other, named := s.metadata[o.Other]
	if !named || o.Standing == overlap.Uncovered {
		return false
	}
	return s.recorded || other.CreationTimestamp.Time.Before(s.metadata[o.Holder.ID].CreationTimestamp.Time)
}

// plan judges each piece of the object by itself, since a finding does not say which entry of the spec it is about.
func (s *scan) plan(ctx context.Context, guest guest, letIn []overlap.Overlap) (Object, error) {
	pieces := piecesOf(guest.object)
	defer s.put(guest.object)
	for i := range pieces {
		if err := s.weigh(ctx, guest.id, &pieces[i], letIn); err != nil {
			return Object{}, err
		}
	}
	object := Object{Name: guest.id.String(), Routes: []Route{}, removal: removalOf(guest, pieces)}
	for _, piece := range pieces {
		for _, route := range piece.shared {
			if route.Stays = piece.stays; route.Stays == "" && !object.removal.takes(piece) {
				route.Stays = "its entry in the spec also holds routes that stay, so split the entry first"
			}
			if !slices.Contains(object.Routes, route) {
				object.Routes = append(object.Routes, route)
			}
		}
	}
	object.Command = object.removal.command()
	return object, nil
}

// weigh fills in what a piece shares, and whether it may go.
func (s *scan) weigh(ctx context.Context, id overlap.ID, p *piece, letIn []overlap.Overlap) error {
	s.put(p.alone)
	claims := s.claimsOf(id)
	p.void = p.mayBeVoid && len(claims) == 0
	if !slices.ContainsFunc(claims, func(claim policy.Route) bool {
		return slices.ContainsFunc(letIn, func(o overlap.Overlap) bool { return o.Finding.Route.Host == claim.Host })
	}) {
		return nil
	}
	found, err := s.overlapsOf(ctx, id)
	if err != nil {
		return err
	}
	found = slices.DeleteFunc(found, func(o overlap.Overlap) bool {
		return !slices.ContainsFunc(letIn, func(whole overlap.Overlap) bool {
			return whole.Other == o.Other && whole.Finding.Problem == o.Finding.Problem
		})
	})
	for _, o := range found {
		route := o.Finding.Route
		p.shared = append(p.shared, Route{Host: route.Host, Path: route.Path, Holder: o.Other.String(), Problem: o.Finding.Problem})
		claims = slices.DeleteFunc(claims, func(claim policy.Route) bool { return claim.Place() == route.Place() })
		if p.stays == "" {
			if p.stays, err = s.reasonToStay(ctx, o); err != nil {
				return err
			}
		}
	}
	p.removable = len(claims) == 0 && p.stays == ""
	return nil
}
