package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/manifest"
	"example.com/handover/internal/shared/refusal"
	"example.com/handover/policy"
)

const dryRunName = "handover-check"

// OnCluster has the cluster judge each object by a dry run of server-side apply. The client must
// have been made with WarningHandler. note is told if it cannot be shown that the rules are in force.
func OnCluster(ctx context.Context, c client.Client, applied []manifest.Object, note func(string)) (Report, error) {
	report, namespaces := newReport(applied), []string{}
	fromFiles := len(report.Warnings)
	for _, object := range slices.DeleteFunc(inApplyOrder(applied), getsNoDryRun) {
		namespace := object.Object.GetNamespace()
		warnings, refused, err := dryRun(ctx, c, object.Object)
		if meta.IsNoMatchError(err) {
			note(fmt.Sprintf("%s: %s is not judged: the cluster does not serve its kind", object.Position, manifest.Name(object.Object)))
			continue
		}
		if apierrors.IsNotFound(err) {
			err = fmt.Errorf("%w; a dry run needs the namespace, so create it or check with --against", err)
		}
		if err != nil {
			return Report{}, fmt.Errorf("%s: %s: %w", object.Position, manifest.Name(object.Object), err)
		}
		if object.IsUnresolved() && len(refused) > 0 && !slices.ContainsFunc(refused, statement.isOurs) {
			note(fmt.Sprintf("%s: %s is not judged: the cluster refuses it with its placeholders", object.Position, manifest.Name(object.Object)))
			continue
		}
		for _, said := range warnings {
			report.add(object, said.rule, said.message, false)
		}
		for _, said := range refused {
			report.add(object, said.rule, said.message, true)
		}
		if report.Checked++; namespace != "" && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	if slices.ContainsFunc(slices.Concat(report.Violations, report.Warnings[fromFiles:]), func(f Finding) bool { return f.Rule != ruleAPIServer }) {
		return report, nil
	}
	return report, confirmRules(ctx, c, namespaces, note)
}

func getsNoDryRun(object manifest.Object) bool {
	_, isClass := object.Object.(*networkingv1.IngressClass)
	return isClass || onlyPlacesRoutes(object.Object) || object.HasUnresolvedName()
}

// confirmRules keeps a cluster without the rules from passing everything: it tries an alias of itself.
func confirmRules(ctx context.Context, c client.Client, namespaces []string, note func(string)) error {
	silent := false
	for _, namespace := range append(namespaces, metav1.NamespaceDefault) {
		probe := &corev1.Service{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: dryRunName},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName},
		}
		// The first closes a loop. The second is a short name, whatever the cluster's domain.
		for _, target := range []string{policy.ServiceHost(dryRunName, namespace, ""), dryRunName} {
			probe.Spec.ExternalName = target
			warnings, refused, err := dryRun(ctx, c, probe)
			if err != nil && !apierrors.IsForbidden(err) {
				return err
			}
			if slices.ContainsFunc(slices.Concat(warnings, refused), statement.isOurs) {
				return nil
			}
			silent = silent || err == nil && len(refused) == 0
		}
	}
	if silent {
		return errors.New("the cluster said nothing against an alias of itself, so Handover's rules are not in force there: check with --against")
	}
	note("cannot tell whether Handover's rules are in force: that takes a dry run of an ExternalName Service, which is not allowed")
	return nil
}

// dryRun returns an error if there is no verdict.
func dryRun(ctx context.Context, c client.Client, object client.Object) (warnings, refused []statement, err error) {
	backoff := wait.Backoff{Steps: 5, Duration: 250 * time.Millisecond, Factor: 2}
	noVerdictYet := func(err error) bool { return apierrors.IsServiceUnavailable(err) || apierrors.IsConflict(err) }
	err = retry.OnError(backoff, noVerdictYet, func() error {
		warnings = nil
		return applyDry(context.WithValue(ctx, warningsKey{}, &warnings), c, object)
	})
	if err == nil || noVerdictYet(err) || apierrors.IsInternalError(err) {
		return warnings, nil, err
	}
	for _, denial := range refusal.Denials(err) {
		if denial.Ours() {
			refused = append(refused, statements(denial.Message)...)
		} else {
			refused = append(refused, statement{ruleAPIServer, fmt.Sprintf("%s refuses it: %s", denial.Refuser, denial.Message)})
		}
	}
	switch {
	case refused != nil:
		return warnings, refused, nil
	case apierrors.IsInvalid(err):
		return warnings, []statement{{ruleAPIServer, err.Error()}}, nil
	}
	return nil, nil, err
}

// applyDry leaves out what a dump says of the cluster that it came from.
func applyDry(ctx context.Context, c client.Client, object client.Object) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	delete(content, "status")
	delete(content, "metadata")
	intent := &unstructured.Unstructured{Object: content}
	intent.SetNamespace(object.GetNamespace())
	intent.SetLabels(object.GetLabels())
	intent.SetAnnotations(object.GetAnnotations())
	if object.GetName() == "" {
		intent.SetGenerateName(object.GetGenerateName())
		return c.Create(ctx, intent, client.DryRunAll)
	}
	intent.SetName(object.GetName())
	return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(intent), client.DryRunAll, client.ForceOwnership, client.FieldOwner(dryRunName))
}
