package admission

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

// It runs alone: a new class has the Ingresses listed again, and a list does not show one that came and went meanwhile.
func TestAConditionNarrowsOnlyUnderItsControllerAndCannotChangeUnjudged(t *testing.T) {
	a, b, host := teams(t)
	conditional := func(namespace, host string) *networkingv1.Ingress {
		object := ingress(namespace, "web", "/"+a)
		object.Spec.IngressClassName = &a
		object.Annotations = map[string]string{
			"alb.ingress.kubernetes.io/conditions." + object.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name: `[{"field": "host-header", "hostHeaderConfig": {"values": ["` + host + `"]}}]`,
		}
		return object
	}
	create(t, conditional(a, host))
	second := conditional(b, "other."+host)
	assert.Contains(t, denial(t, c.Client.Create(t.Context(), second.DeepCopy())), "on no host")

	class := &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: a}, Spec: networkingv1.IngressClassSpec{Controller: "ingress.k8s.aws/alb"}}
	require.NoError(t, c.Client.Create(t.Context(), class))
	// Only a replica that has read the first Ingress again admits one with no condition.
	plain := conditional(b, "")
	plain.Annotations = nil
	cluster.Eventually(t, "the class is known", func(ctx context.Context) error { return c.Client.Create(ctx, plain.DeepCopy(), client.DryRunAll) })
	cluster.Eventually(t, "another host is admitted", func(ctx context.Context) error { return c.Client.Create(ctx, second) })

	changed := second.DeepCopy()
	changed.Annotations = conditional(b, host).Annotations
	assert.Contains(t, denial(t, c.Client.Status().Update(t.Context(), changed)), "duplicate-ingress: "+host+"/"+a)

	plain.Namespace, plain.Name = a, "plain"
	cluster.Eventually(t, "a rule for any host is admitted", func(ctx context.Context) error { return c.Client.Create(ctx, plain) })
	second.Annotations = nil
	assert.Contains(t, denial(t, c.Client.Status().Update(t.Context(), second)), "on no host")
}
