package check

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/shared/manifest"
	"example.com/handover/policy"
)

func TestAnIngressWithTooManyRoutesIsAnErrorAtItsLine(t *testing.T) {
	ingress := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	for i := range policy.MaxRoutes + 1 {
		ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{Host: fmt.Sprint("h", i)})
	}
	applied := []manifest.Object{{Object: ingress, Position: manifest.Position{File: "web.yaml", Line: 7}}}
	applied = append(applied, manifest.Object{Object: &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "next"}}})
	report, err := Offline(t.Context(), Cluster{Settings: policy.DefaultSettings(), Budget: policy.DefaultNamespaceBudget}, applied)
	require.NoError(t, err)
	assert.Equal(t, 1, report.Checked)
	require.Len(t, report.Errors, 1)
	assert.ErrorContains(t, report.Errors[0], "web.yaml:7: too many routes: Ingress shop/web")
}

func TestOfSeveralDefaultClassesTheNewestCounts(t *testing.T) {
	classes := map[string]*networkingv1.IngressClass{}
	add := func(name, isDefault string, created time.Time) string {
		classes[name] = &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{
			Name: name, CreationTimestamp: metav1.NewTime(created),
			Annotations: map[string]string{networkingv1.AnnotationIsDefaultIngressClass: isDefault},
		}}
		return defaultClass(classes)
	}
	assert.Empty(t, add("plain", "false", time.Unix(9, 0)))
	assert.Equal(t, "a", add("a", "true", time.Unix(1, 0)))
	assert.Equal(t, "c", add("c", "true", time.Unix(2, 0)))
	assert.Equal(t, "b", add("b", "true", time.Unix(2, 0)))
	assert.Equal(t, "unstored", add("unstored", "true", time.Time{}))
}
