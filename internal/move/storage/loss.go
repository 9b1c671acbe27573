// Package storage finds the data that would go with an object, or with its pods. It only reads, so its callers
// must check the view for reads that failed.
package storage

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Loss is one way in which claims would be deleted.
type Loss struct {
	// Subject is the claim, or the StatefulSet whose policy deletes its claims.
	Subject    view.Key
	Found, Fix string
	// Commands carry out the fix.
	Commands []string
}

func (l Loss) String() string {
	return strings.TrimSpace(l.Found + " " + l.Fix + " " + strings.Join(l.Commands, "; "))
}

// OfWrite returns what is lost if after, which is nil for a deletion, is stored in place of before. An object
// that has no namespace may own claims in any, and is looked for in those that are named.
func OfWrite(v *view.View, before, after *view.Object, namespaces ...string) []Loss {
	switch {
	case before == nil:
		return nil
	case after == nil:
		return OfDeleting(v, before, namespaces...)
	case EndsPods(before, after):
		return ofScalingDown(v, after)
	}
	return nil
}

// EndsPods reports whether a write scales a workload down, or deletes one that runs.
func EndsPods(before, after *view.Object) bool {
	return before != nil && workload.RefOf(before).Plays(workload.Workload) && !workload.KindOf(before).Pods.Batch &&
		workload.ScaleOf(after) < workload.ScaleOf(before)
}

// GoesWithPods reports whether a mere restart of a workload would lose data.
func GoesWithPods(v *view.View, object *view.Object) bool {
	return len(PodData(object))+len(ofEndingPods(v, view.KeyOf(object))) > 0
}

func ofScalingDown(v *view.View, object *view.Object) []Loss {
	key := view.KeyOf(object)
	losses := ofEndingPods(v, key)
	if deletesClaims(object, "whenScaled") {
		losses = append(losses, byPolicy(key, "whenScaled", "scaling it down"))
	}
	return losses
}

func ofEndingPods(v *view.View, key view.Key) (losses []Loss) {
	for _, claim := range ownedClaims(v, key.Namespace) {
		if claim.ancestors.has(key) && claim.belongsToPod() {
			losses = append(losses, claim.loss("Stopping the pods of "+key.String()))
		}
	}
	return losses
}

// OfDeleting is OfWrite for a deletion.
func OfDeleting(v *view.View, object *view.Object, namespaces ...string) (losses []Loss) {
	const noFix = "Handover deletes no claim that may have data."
	key := view.KeyOf(object)
	switch key.Kind {
	case claimKind:
		if claim := Claim(v, key.Namespace, key.Name); claim != nil && !hasPassedOn(v.Aside(), claim) {
			losses = append(losses, Loss{Subject: key, Found: key.String() + " would be deleted.", Fix: noFix})
		}
		return losses
	case view.KindOf[*corev1.Namespace]():
		for _, claim := range v.List(claimKind, key.Name, nil) {
			losses = append(losses, Loss{Subject: view.KeyOf(claim), Found: fmt.Sprintf("Deleting %s would delete %s.", key, view.Name(claim)), Fix: noFix})
		}
		return losses
	}
	if key.Namespace != "" {
		namespaces = []string{key.Namespace}
	}
	var owned []ownedClaim
	for _, namespace := range namespaces {
		owned = append(owned, slices.DeleteFunc(ownedClaims(v, namespace), func(claim ownedClaim) bool { return !claim.ancestors.has(key) })...)
	}
	if deletesClaims(object, "whenDeleted") {
		loss := byPolicy(key, "whenDeleted", "deleting it")
		// The controller takes its reference only off the claims of pods that still exist.
		for _, claim := range owned {
			loss.Commands = append(loss.Commands, disown(claim.key, claim.owner))
		}
		return []Loss{loss}
	}
	for _, claim := range owned {
		losses = append(losses, claim.loss("Deleting "+key.String()))
	}
	return losses
}

// deletesClaims reads one field of the retention policy of a StatefulSet that makes claims.
func deletesClaims(object *view.Object, field string) bool {
	return view.KeyOf(object).Kind == view.KindOf[*appsv1.StatefulSet]() && workload.KeepsData(object) &&
		tree.Text(object.Object, "spec", "persistentVolumeClaimRetentionPolicy", field) == string(appsv1.DeletePersistentVolumeClaimRetentionPolicyType)
}

func byPolicy(set view.Key, field, action string) Loss {
	return Loss{
		Subject: set,
		Found:   fmt.Sprintf("%s has the claim retention policy %s: Delete, so %s would delete its claims.", set, field, action),
		Fix:     "Set that to Retain, in its manifest and now:",
		Commands: []string{text.Command("kubectl", "patch", "statefulset", set.Name, "--namespace", set.Namespace,
			"--patch", `{"spec":{"persistentVolumeClaimRetentionPolicy":{"`+field+`":"Retain"}}}`)},
	}
}

func (c ownedClaim) loss(action string) Loss {
	found := fmt.Sprintf("%s would delete %s, which it owns.", action, c.key)
	if len(c.ancestors) > 1 {
		found = fmt.Sprintf("%s would delete %s, which belongs to %s %s.", action, c.key, c.ancestors[0].Kind.Kind, c.ancestors[0].Name)
	}
	return Loss{Subject: c.key, Found: found, Fix: "Take that owner off the claim:", Commands: []string{disown(c.key, c.owner)}}
}

// disown can be run twice, and leaves the claim's other owners.
func disown(claim view.Key, owner types.UID) string {
	return text.Command("kubectl", "patch", "persistentvolumeclaim", claim.Name, "--namespace", claim.Namespace,
		"--patch", fmt.Sprintf(`{"metadata":{"ownerReferences":[{"$patch":"delete","uid":%q}]}}`, owner))
}
