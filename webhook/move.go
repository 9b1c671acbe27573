package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// The facts about a move are read live: such writes are rare, and endpoints change too fast for a cache.

func (r *replica) guarded(before metav1.Object, annotation string) bool {
	return before.GetAnnotations()[annotation] != "" && r.Settings.Rules[policy.RuleMoveOrder] != policy.ModeOff
}

func (r *replica) judgeStep(ctx context.Context, step policy.MoveStep, readErr error) (policy.Verdict, error) {
	if readErr != nil {
		return policy.Verdict{}, noVerdictYet(fmt.Errorf("reading the state of the move: %w", readErr))
	}
	return r.engine.Judge(ctx, policy.MoveFacts(step), r.now())
}

// movingTo returns the mark in full, or as it was typed if it names nothing.
func movingTo(object metav1.Object) string {
	if counterpart, ok := mark.MovingTo(object); ok {
		return counterpart.String()
	}
	return object.GetAnnotations()[policy.AnnotationMovingTo]
}

// getService returns nil if there is no such Service.
//
//nolint:nilnil // an absent Service is a fact for the rules, not an error
func (r *replica) getService(ctx context.Context, ref policy.Ref) (*corev1.Service, error) {
	if ref.Namespace == "" || ref.Name == "" {
		return nil, nil
	}
	stored, err := r.api.CoreV1().Services(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return bridge.Remembered(stored), nil
}

// readService is getService for the rules.
func (r *replica) readService(ctx context.Context, ref policy.Ref) (*policy.MovingService, error) {
	stored, err := r.getService(ctx, ref)
	if stored == nil {
		return nil, err
	}
	service := movingService(stored)
	// An alias keeps the EndpointSlices that it had, frozen.
	if service.ExternalName == "" {
		service.Ready, err = r.hasEndpoint(ctx, ref, bridge.IsReady)
	}
	return service, err
}

// isIdle holds if a name leads to no pod or endpoint, ready or not. What is behind a host outside the cluster is not known.
func (r *replica) isIdle(ctx context.Context, ref policy.Ref) (bool, error) {
	for range bridge.MostHops {
		service, err := r.getService(ctx, ref)
		if service == nil {
			return err == nil, err
		}
		if bridge.IsAlias(service) {
			next, leadsOn := r.Settings.ServiceNamed(policy.NewService(service).ExternalName)
			if ref = next; !leadsOn {
				break
			}
			continue
		}
		busy, err := r.hasEndpoint(ctx, ref, func(endpoint discoveryv1.Endpoint) bool {
			return bridge.IsReady(endpoint) || !ptr.Deref(endpoint.Conditions.Terminating, false)
		})
		if err == nil && !busy && len(service.Spec.Selector) > 0 { // A pod without an address is no endpoint yet.
			busy, err = r.selectsPod(ctx, service, func(pod *corev1.Pod) bool {
				return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
			})
		}
		return !busy, err
	}
	return false, nil
}

// standsIn reports whether a backend that has no ready endpoint answers as well as the one that it replaces: that is
// idle, or both are aliases of one host.
func (r *replica) standsIn(ctx context.Context, backend, replaced policy.Ref) (bool, error) {
	next, err := r.getService(ctx, backend)
	old, oldErr := r.getService(ctx, replaced)
	if next == nil || old == nil {
		return false, errors.Join(err, oldErr)
	}
	if bridge.IsAlias(next) {
		return !policy.NewService(next).Retargeted(policy.NewService(old)), nil
	}
	return r.isIdle(ctx, replaced)
}

func movingService(object *corev1.Service) *policy.MovingService {
	reduced := policy.NewService(object)
	service := &policy.MovingService{
		Ref: reduced.Ref, ExternalName: reduced.ExternalName,
		MovingTo: movingTo(object), HasSelector: len(object.Spec.Selector) > 0,
		AsksForBridge: bridge.Is(object), PortNames: map[string]string{},
	}
	if source, ok := mark.MovedFrom(object); ok {
		service.MovedFrom = source.String()
	}
	_, noted := bridge.Noted(object, bridge.ConditionTo)
	service.Bridged = service.AsksForBridge && (noted || !service.HasSelector)
	service.BothWays = service.AsksForBridge && object.Annotations[bridge.AnnotationBothWays] != ""
	_, service.Mirrored = bridge.Noted(object, bridge.ConditionFrom)
	for _, port := range object.Spec.Ports {
		spelt := fmt.Sprintf("%d/%s", port.Port, port.Protocol)
		service.Ports, service.PortNames[spelt] = append(service.Ports, spelt), port.Name
	}
	return service
}

func (r *replica) hasEndpoint(ctx context.Context, service policy.Ref, is func(discoveryv1.Endpoint) bool) (bool, error) {
	selector := labels.Set{discoveryv1.LabelServiceName: service.Name}.String()
	list, err := r.api.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(list.Items, func(slice discoveryv1.EndpointSlice) bool {
		return slices.ContainsFunc(slice.Endpoints, is)
	}), nil
}

func (r *replica) selectsPod(ctx context.Context, service *corev1.Service, is func(*corev1.Pod) bool) (bool, error) {
	selector := labels.Set(service.Spec.Selector).String()
	list, err := r.api.CoreV1().Pods(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(list.Items, func(pod corev1.Pod) bool { return is(&pod) }), nil
}

// readIngresses leaves out those that are being deleted.
func (r *replica) readIngresses(ctx context.Context, namespace string) ([]networkingv1.Ingress, error) {
	if namespace == "" {
		return nil, nil
	}
	list, err := r.api.NetworkingV1().Ingresses(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(ingress networkingv1.Ingress) bool { return ingress.DeletionTimestamp != nil }), nil
}
