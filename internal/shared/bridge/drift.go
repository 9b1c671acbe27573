package bridge

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/text"
)

// A mirror is always a moment behind, so only a difference that outlasts these looks is drift.
const (
	looks        = 8
	betweenLooks = 250 * time.Millisecond
)

// DriftKind is a way in which a bridge is not as a finished move leaves it.
type DriftKind string

// The kinds of drift.
const (
	// Broken is a bridge that leads nowhere, on all ports or on one.
	Broken DriftKind = "broken"
	// Stale is a mirror that does not list the target's ready endpoints.
	Stale DriftKind = "stale"
	// BothSides is an old Service that selects pods of its own beside the mirror.
	BothSides DriftKind = "both-sides"
)

// Drift is one thing that is wrong with a bridge.
type Drift struct {
	Kind DriftKind `json:"kind"`
	// Problem is one sentence, and Remedy what to do about it.
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

// Report is how one bridge stands.
type Report struct {
	// Target is the Service that Source names. It is the zero value if Source has lost its marks.
	Source, Target client.ObjectKey
	// Drift is empty for a sound bridge.
	Drift []Drift
}

// Is reports whether a Service is the old side of a bridge, sound or not.
func Is(service *corev1.Service) bool {
	_, requested := Requested(Remembered(service))
	return requested
}

// Inspect reads each of the Services, which should be bridged, and reports on them in the same order.
// It takes two seconds if any mirror is stale.
func Inspect(ctx context.Context, c client.Reader, sources ...client.ObjectKey) ([]Report, error) {
	reports := make([]Report, len(sources))
	for look := range looks {
		for i, source := range sources {
			if look > 0 && !reports[i].stale() {
				continue
			}
			var err error
			if reports[i], err = Glance(ctx, c, source); err != nil {
				return nil, fmt.Errorf("reading the bridge of Service %s: %w", source, err)
			}
		}
		if !slices.ContainsFunc(reports, Report.stale) {
			break
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(betweenLooks):
		}
	}
	return reports, nil
}

func (r Report) stale() bool {
	return slices.ContainsFunc(r.Drift, func(drift Drift) bool { return drift.Kind == Stale })
}

func (r *Report) addf(kind DriftKind, remedy, format string, args ...any) {
	r.Drift = append(r.Drift, Drift{kind, "Service " + r.Source.String() + " " + fmt.Sprintf(format, args...) + ".", remedy})
}

// Glance is one look at one bridge, whose mirror may only be a moment behind.
func Glance(ctx context.Context, c client.Reader, key client.ObjectKey) (Report, error) {
	report, source := Report{Source: key}, &corev1.Service{}
	if err := c.Get(ctx, key, source); apierrors.IsNotFound(err) {
		report.addf(Broken, "Create it again.", "does not exist")
		return report, nil
	} else if err != nil {
		return report, err
	}
	report.Target, _ = Requested(Remembered(source))
	chain, err := Follow(ctx, c, source)
	if err != nil {
		return report, err
	}
	repair := "Run its move again"
	if report.Target.Namespace != "" {
		repair += ": " + text.Command("handover", "move", key.Name, "--from", key.Namespace, "--to", report.Target.Namespace)
	}
	if chain.Broken != "" {
		report.addf(Broken, repair, "mirrors nothing: %s", chain.Broken)
		return report, nil
	}
	target := client.ObjectKeyFromObject(chain.Last())
	for _, port := range source.Spec.Ports {
		if _, ok := chain.TargetPort(port); !ok {
			report.addf(Broken, "Give that Service the port back.", "has no endpoint for port %d/%s, which Service %s lacks", port.Port, port.Protocol, target)
		}
	}
	if len(source.Spec.Selector) > 0 && source.Annotations[AnnotationBothWays] == "" {
		report.addf(BothSides, "Stop whatever applies the old manifests. "+repair, "selects pods of its own, so its name leads both to them and to Service %s", target)
	}
	dead, missing, err := chain.compare(ctx, c)
	if dead+missing > 0 {
		report.addf(Stale, "The webhook's replicas keep it current. Check them with: handover doctor",
			"has a stale mirror: it lists %s that Service %s does not, and lacks %d", text.Count(dead, "ready endpoint"), target, missing)
	}
	return report, err
}

// compare counts the ready endpoints that only the mirror has, and those that only the target has.
func (c Chain) compare(ctx context.Context, reader client.Reader) (dead, missing int, err error) {
	originals, err := Slices(ctx, reader, c.Last())
	if err != nil {
		return 0, 0, err
	}
	own, err := Slices(ctx, reader, c.Source())
	if err != nil {
		return 0, 0, err
	}
	own = slices.DeleteFunc(own, func(slice discoveryv1.EndpointSlice) bool { return !IsMirror(&slice) })
	has, wants := readyEndpoints(own), readyEndpoints(c.Mirrors(originals))
	return has.Difference(wants).Len(), wants.Difference(has).Len(), nil
}

// readyEndpoints spells each as its address and ports.
func readyEndpoints(all []discoveryv1.EndpointSlice) sets.Set[string] {
	found := sets.New[string]()
	for _, slice := range all {
		var ports []string
		for _, port := range slice.Ports {
			ports = append(ports, fmt.Sprintf("%s:%d", ptr.Deref(port.Name, ""), ptr.Deref(port.Port, 0)))
		}
		slices.Sort(ports)
		for _, endpoint := range slice.Endpoints {
			if IsReady(endpoint) {
				found.Insert(fmt.Sprint(endpoint.Addresses, ports))
			}
		}
	}
	return found
}
