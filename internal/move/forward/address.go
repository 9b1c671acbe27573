package forward

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
)

const (
	// addressPatience outlasts the minute for which the API server's repair loop can hold a freed address.
	addressPatience = 75 * time.Second
	addressPoll     = 100 * time.Millisecond
)

// passAddress leaves the address without a Service for one write. The pin first runs on another address and is
// then parked as an alias, so that its EndpointSlices exist before it takes over.
func passAddress(ctx context.Context, r *stage.Runner, found side, wanted *corev1.Service) error {
	pin, err := startPin(ctx, r, found.Name, wanted)
	if err != nil {
		return err
	}
	alias, address := aliasOf(r.Look(ctx).FullName(found.to, found.Name)), wanted.Spec.ClusterIP
	if !workload.IsAlias(found.Service) || pin.Spec.ClusterIP != address && !slices.Contains(r.Journal.LostAddresses, address) {
		if err := r.Apply(ctx, stage.Change(pin.Namespace, pin.Name, alias)); err != nil {
			return err
		}
	}
	if err := r.Apply(ctx, stage.Change(found.Namespace, found.Name, alias)); err != nil {
		return err
	}
	lost, err := takeAddress(ctx, r, pin, wanted.Spec)
	if lost && found.Namespace == r.Journal.From {
		return errors.Join(err, fmt.Errorf("address %s is lost: the name works, and callers that hold the address fail until they look it up again", address))
	}
	return err
}

func startPin(ctx context.Context, r *stage.Runner, member string, wanted *corev1.Service) (*corev1.Service, error) {
	if err := r.Apply(ctx, stage.Create(&corev1.Service{ObjectMeta: wanted.ObjectMeta, Spec: withoutAddress(wanted.Spec)})); err != nil {
		return nil, err
	}
	s := r.Look(ctx)
	switch pin := s.Service(wanted.Namespace, wanted.Name); {
	case pin == nil:
		return nil, errors.Join(s.View.Err(), fmt.Errorf("%s was created, and cannot be found", view.Name(wanted)))
	case !s.Owns(pin):
		return nil, errors.New(nameTaken(pin))
	case workload.IsAlias(pin):
		return pin, nil
	default:
		return pin, r.Await(ctx, stage.ServesFor(member, pin.Namespace, pin.Name))
	}
}

func returnAddress(ctx context.Context, r *stage.Runner, found side) error {
	// Learn of a refusal while the pin still has the address.
	if err := r.Try(ctx, stage.Change(found.Namespace, found.Name, func(service *corev1.Service) { service.Spec = withoutAddress(*found.own) })); err != nil {
		return err
	}
	// They froze when the Service became an alias, and their pods are gone.
	if err := deleteSlices(ctx, r, found.Service, bridge.IsNative); apierrors.IsForbidden(err) {
		r.Notef("This user may not delete stale EndpointSlices, so %s lists its former pods for a moment.", view.Name(found.Service))
	} else if err != nil {
		return err
	}
	s, pin := r.Look(ctx), pinOf(found)
	var held *corev1.ServiceSpec
	err := r.Apply(ctx, stage.Change(pin.Namespace, pin.Name, func(pin *corev1.Service) {
		if s.Owns(pin) && !workload.IsAlias(pin) {
			held = pin.Spec.DeepCopy()
			aliasOf(s.FullName(found.to, found.Name))(pin)
		}
	}))
	if err != nil {
		return err
	}
	if _, err = takeAddress(ctx, r, found.Service, *found.own); err != nil && held != nil && ctx.Err() == nil {
		_, backErr := takeAddress(ctx, r, pin, *held)
		err = errors.Join(err, backErr)
	}
	return err
}

func withoutAddress(spec corev1.ServiceSpec) corev1.ServiceSpec {
	spec.ClusterIP, spec.ClusterIPs = "", nil
	return spec
}

// takeAddress turns an alias into a Service with spec. If the address stays out of reach, the Service gets another.
func takeAddress(ctx context.Context, r *stage.Runner, service *corev1.Service, spec corev1.ServiceSpec) (newlyLost bool, err error) {
	become := func(spec corev1.ServiceSpec) error {
		return r.Apply(ctx, stage.Change(service.Namespace, service.Name, func(service *corev1.Service) {
			if workload.IsAlias(service) {
				service.Spec = spec
			}
		}))
	}
	known := slices.Contains(r.Journal.LostAddresses, spec.ClusterIP)
	deadline := time.Now().Add(min(addressPatience, time.Duration(r.Timeout)))
	for told := false; ; told = true {
		if err = become(spec); !addressTaken(err) {
			return false, err
		}
		if known || time.Now().After(deadline) {
			break
		}
		if !told {
			r.Notef("Address %s is not free, and callers that hold it are failing now: %v", spec.ClusterIP, err)
		}
		r.Progress.Waiting("address " + spec.ClusterIP + " to be free")
		if err := stage.Sleep(ctx, addressPoll); err != nil {
			return false, err
		}
	}
	r.Notef("%s gets another address, since %s cannot be had.", view.Name(service), spec.ClusterIP)
	if !known {
		r.Journal.LostAddresses = append(r.Journal.LostAddresses, spec.ClusterIP)
	}
	if err := r.Save(ctx); err != nil {
		return false, err
	}
	return !known, become(withoutAddress(spec))
}

func addressTaken(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsInvalid(err) && status.ErrStatus.Details != nil &&
		slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
			return strings.HasPrefix(cause.Field, "spec.clusterIP")
		})
}
