package record

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// volumesOfMove is the part of a Move's spec that says which volumes it may hold.
type volumesOfMove struct {
	Name    string         `json:"name"`
	From    string         `json:"from"`
	To      string         `json:"to"`
	Closed  bool           `json:"closed"`
	Volumes []listedVolume `json:"volumes"`
}

type listedVolume struct {
	Name  string `json:"name"`
	Claim string `json:"claim"`
}

// volumesOf takes a Move that cannot be read for one without volumes.
func volumesOf(move *unstructured.Unstructured) volumesOfMove {
	var stored struct {
		Spec volumesOfMove `json:"spec"`
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(move.Object, &stored) != nil {
		return volumesOfMove{}
	}
	return stored.Spec
}

// ListsVolume reports whether an open Move lists a volume, with the name and the claims that its marks give.
func ListsVolume(ctx context.Context, c client.Reader, volume string, hold mark.Hold) (listed bool, err error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion().WithKind("MoveList"))
	err = kube.Each(ctx, c, list, func(object *unstructured.Unstructured) error {
		move, claim := volumesOf(object), hold.From.Name
		listed = listed || !move.Closed && hold.By == move.From+"/"+move.Name && hold.To == policy.Ref{Namespace: move.To, Name: claim} &&
			slices.Contains(move.Volumes, listedVolume{volume, claim})
		return nil
	}, client.MatchingLabels{policy.Group + "/move-from": hold.From.Namespace})
	return listed, err
}

// holdsVolume reports whether one of a Move's volumes still has its mark, as after a rollback that is not cleaned up.
func holdsVolume(ctx context.Context, c client.Reader, object *unstructured.Unstructured) (bool, error) {
	move := volumesOf(object)
	for _, listed := range move.Volumes {
		if len(validation.IsDNS1123Subdomain(listed.Name)) > 0 {
			continue
		}
		volume := &unstructured.Unstructured{} // The leader's client would cache every volume for a typed one.
		volume.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PersistentVolume"))
		if err := c.Get(ctx, client.ObjectKey{Name: listed.Name}, volume); client.IgnoreNotFound(err) != nil {
			return false, err
		}
		if mark.HoldOf(volume).By == move.From+"/"+move.Name {
			return true, nil
		}
	}
	return false, nil
}
