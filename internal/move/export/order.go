package export

import (
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/handover/internal/move/view"
)

// twoCommits names the files that must be synced before the rest, or returns "" if one commit will do.
// Flux applies in order of namespace, prunes last and stops at the first error. It would try for ever to give
// a Service an address that another has yet to give up.
func twoCommits(sub string, from, to []*view.Object) string {
	var first strings.Builder
	taken := map[string]bool{}
	for _, taker := range to {
		taken[addressOf(taker)] = true
	}
	for i, giver := range from {
		if address := addressOf(giver); address == "" || addressOf(to[i]) == address || !taken[address] {
			continue
		}
		folder := sub
		if to[i] == nil {
			folder = path.Join(sub, "delete")
		}
		fmt.Fprintf(&first, "- `%s`\n", path.Join(folder, fileName(giver)))
	}
	if first.Len() == 0 {
		return ""
	}
	return "In Git this takes two commits, since one Service must give up its address before another can take it.\n" +
		"Make the second as soon as the first has been synced. The first holds only:\n\n" + first.String() + "\n"
}

// addressOf is "" for anything but a Service with an address.
func addressOf(object *view.Object) string {
	if object == nil || object.GroupVersionKind() != view.KindOf[*corev1.Service]() {
		return ""
	}
	address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP")
	if address == corev1.ClusterIPNone {
		return ""
	}
	return address
}
