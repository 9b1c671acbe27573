package letin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/internal/shared/overlap"
	"example.com/handover/internal/shared/refusal"
	"example.com/handover/internal/shared/text"
)

// removal takes pieces out of one version of an object.
type removal struct {
	guest
	// whole is set if nothing would be left. An emptied list is never written: it would mean any host, or every path.
	whole   bool
	entries []string
}

// removalOf chooses the entries that hold nothing but removable pieces.
func removalOf(g guest, pieces []piece) removal {
	free, needed, whole := map[string]bool{}, map[string]bool{}, true
	for _, p := range pieces {
		whole = whole && (p.removable || p.void)
		for _, entry := range p.entries {
			free[entry] = free[entry] || p.removable
			needed[entry] = needed[entry] || !p.removable && !p.void
		}
	}
	maps.DeleteFunc(free, func(entry string, isFree bool) bool { return !isFree || needed[entry] })
	r := removal{guest: g, whole: whole && slices.ContainsFunc(pieces, func(p piece) bool { return p.removable })}
	for _, p := range pieces {
		// A rule comes before its own paths or matches.
		if at := slices.IndexFunc(p.entries, func(entry string) bool { return free[entry] }); p.removable && at >= 0 && !r.takes(p) {
			r.entries = append(r.entries, p.entries[at])
		}
	}
	// Last first, and inner lists before outer ones, so that no removal shifts a later one.
	slices.SortFunc(r.entries, func(a, b string) int {
		return cmp.Or(strings.Count(b, "/")-strings.Count(a, "/"), indexOf(b)-indexOf(a))
	})
	return r
}

func indexOf(entry string) int {
	index, _ := strconv.Atoi(path.Base(entry))
	return index
}

func (r removal) takes(p piece) bool {
	return r.whole || slices.ContainsFunc(p.entries, func(entry string) bool { return slices.Contains(r.entries, entry) })
}

func (r removal) resource() string {
	if kind, found := gatewayapi.Claimant(r.id.Kind); found {
		return kind.Resource + "." + gatewayapi.Group
	}
	return "ingresses.networking.k8s.io"
}

// patch names the version that was read, which makes the API server refuse it for any other.
func (r removal) patch() []byte {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value,omitempty"`
	}
	operations := []operation{{"replace", "/metadata/resourceVersion", r.object.GetResourceVersion()}}
	for _, entry := range r.entries {
		operations = append(operations, operation{Op: "remove", Path: entry})
	}
	encoded, _ := json.Marshal(operations) // Strings always encode.
	return encoded
}

func (r removal) command() string {
	switch {
	case r.whole:
		return text.Command("kubectl", "delete", r.resource(), r.id.Name, "--namespace", r.id.Namespace)
	case len(r.entries) > 0:
		return text.Command("kubectl", "patch", r.resource(), r.id.Name, "--namespace", r.id.Namespace, "--type", "json", "--patch", string(r.patch()))
	}
	return ""
}

// Withdraw does what Command does, if the object is still as Find read it.
func (o *Object) Withdraw(ctx context.Context, c client.Writer) (err error) {
	if o.Command == "" {
		return nil
	}
	r := o.removal
	target := &unstructured.Unstructured{}
	target.SetGroupVersionKind(r.object.GetObjectKind().GroupVersionKind()) // A route's is the version that is served.
	if r.id.Kind == overlap.KindIngress {
		target.SetAPIVersion(r.id.APIVersion())
		target.SetKind(r.id.Kind)
	}
	target.SetNamespace(r.id.Namespace)
	target.SetName(r.id.Name)
	verb := "patch"
	if r.whole {
		verb, err = "delete", c.Delete(ctx, target, client.Preconditions{UID: new(r.object.GetUID()), ResourceVersion: new(r.object.GetResourceVersion())})
	} else {
		err = c.Patch(ctx, target, client.RawPatch(types.JSONPatchType, r.patch()))
	}
	switch {
	case apierrors.IsConflict(err):
		return fmt.Errorf("%s has changed since it was read, so run this again: %w", o.Name, err)
	case apierrors.IsForbidden(err) && refusal.Denials(err) == nil:
		return fmt.Errorf("withdrawing from %s takes the verb %s on %s in namespace %s: %w", o.Name, verb, r.resource(), r.id.Namespace, err)
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("withdrawing from %s: %w", o.Name, err)
	}
	o.Withdrawn = true
	return nil
}
