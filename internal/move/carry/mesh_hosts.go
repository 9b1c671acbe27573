package carry

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var (
	destinationRuleKind = istio.DestinationRules.WithVersion("v1")
	virtualServiceKind  = istio.VirtualServices.WithVersion("v1")
	serviceEntryKind    = istio.ServiceEntries.WithVersion("v1")
	serviceExportKind   = schema.GroupVersionKind{Group: "multicluster.x-k8s.io", Version: "v1alpha1", Kind: "ServiceExport"}
)

// isForHosts holds for the kinds that serve the callers of a Service's new name.
func isForHosts(kind string) bool {
	return kind == destinationRuleKind.Kind || kind == virtualServiceKind.Kind || kind == serviceExportKind.Kind
}

// hostRules gives the Services' new names the routing and the exports of the old.
func (t *translator) hostRules() {
	for _, source := range t.originals(destinationRuleKind, t.from) {
		if t.moves(tree.Text(source.Object, "spec", "host")) {
			t.addForHosts(source, t.copyOf(source))
		}
	}
	for _, source := range t.originals(virtualServiceKind, t.from) {
		// One that a gateway serves would be a second claim to that gateway's hosts.
		inMesh := !slices.ContainsFunc(tree.Texts(source.Object, "spec", "gateways"), func(gateway string) bool { return gateway != "mesh" })
		hosts := slices.DeleteFunc(tree.Texts(source.Object, "spec", "hosts"), func(host string) bool { return !t.moves(host) })
		for i, host := range hosts {
			hosts[i] = t.hostAfterwards(host)
		}
		if inMesh && len(hosts) > 0 {
			copied := t.copyOf(source)
			tree.SetList(copied.Object, slices.Compact(hosts), "spec", "hosts")
			t.addForHosts(source, copied)
		}
	}
	var outside []string
	for _, source := range t.originals(serviceEntryKind, t.from) {
		if shown := tree.Texts(source.Object, "spec", "exportTo"); slices.Equal(shown, []string{"."}) {
			t.add(translation{source: source, object: t.copyOf(source), does: "shows every pod in " + t.to + " the hosts of " + view.Name(source)})
			outside = append(outside, tree.Texts(source.Object, "spec", "hosts")...)
		}
	}
	t.clientRules(outside)
	t.serviceExports()
}

// clientRules keeps the TLS and the routing with which the pods call the hosts of carried ServiceEntries. Istio looks
// for a DestinationRule only in the caller's namespace, the entry's and the mesh's root.
func (t *translator) clientRules(hosts []string) {
	isCalled := func(written string) bool {
		return slices.ContainsFunc(hosts, func(host string) bool { return istio.Matches(written, host) || istio.Matches(host, written) })
	}
	for _, source := range slices.Concat(t.originals(destinationRuleKind, t.from), t.originals(virtualServiceKind, t.from)) {
		spec := tree.Decoded[istio.Spec](source.Object["spec"])
		if spec.Host != "" && isCalled(spec.Host) || slices.ContainsFunc(spec.Hosts, isCalled) && !istio.IsExported(spec.ExportTo, t.from, t.to) {
			copied := t.copyOf(source)
			tree.SetList(copied.Object, []string{"."}, "spec", "exportTo")
			tree.Each("spec", copied.Object["spec"], func(field string, object tree.Node) {
				if host := tree.Text(object, "host"); host != "" && (field == "destination" || field == "mirror") {
					object["host"] = t.hostAfterwards(host)
				}
			})
			t.add(translation{source: source, object: copied, does: "does for callers in " + t.to + " what " + view.Name(source) + " does for those in " + t.from})
		}
	}
}

// serviceExports must have their Services' names, so one that exists is left to do the work.
func (t *translator) serviceExports() {
	there := t.originals(serviceExportKind, t.to)
	for _, source := range t.originals(serviceExportKind, t.from) {
		name := source.GetName()
		if t.moves(name) && !slices.ContainsFunc(there, func(other *view.Object) bool { return other.GetName() == name }) {
			t.add(translation{source: source, object: t.copyOf(source), does: "offers the new Service to other clusters"})
		}
	}
}

func (t *translator) addForHosts(source, copied *view.Object) {
	tree.Each("spec", copied.Object["spec"], func(field string, object tree.Node) {
		if host := tree.Text(object, "host"); host != "" && slices.Contains([]string{"spec", "destination", "mirror"}, field) {
			object["host"] = t.hostAfterwards(host)
		}
		if field == "delegate" && tree.Text(object, "namespace") == "" {
			object["namespace"] = t.from
		}
		if pinned := tree.Texts(object, "subjectAltNames"); len(pinned) > 0 {
			tree.SetList(object, t.withNewIdentities(pinned), "subjectAltNames")
		}
	})
	if shown := tree.Texts(copied.Object, "spec", "exportTo"); slices.Contains(shown, ".") && !slices.Contains(shown, t.from) {
		tree.SetList(copied.Object, append(shown, t.from), "spec", "exportTo")
	}
	t.add(translation{source: source, object: copied, does: "does for the new host what " + view.Name(source) + " does for the old"})
}

// moves reports whether a host, as an object in the old namespace writes it, is that of a moving Service.
func (t *translator) moves(host string) bool {
	name, _, _ := strings.Cut(host, ".")
	return t.Journal.Member(name) != nil && (host == name || host == t.FullName(t.from, name))
}

// hostAfterwards completes a short name, which Istio reads in the namespace of the object that has it.
func (t *translator) hostAfterwards(host string) string {
	switch name, _, qualified := strings.Cut(host, "."); {
	case t.moves(host):
		return t.FullName(t.to, name)
	case qualified || host == "*":
		return host
	}
	return t.FullName(t.from, host)
}

// movedImports returns a Sidecar's entries for the new names of the Services that one entry imports.
func (t *translator) movedImports(namespace, host string) (entries []string) {
	for _, name := range t.Journal.Services() {
		imports := func(in string) bool { return istio.Matches(namespace, in) && istio.Matches(host, t.FullName(in, name)) }
		if imports(t.from) && !imports(t.to) {
			entries = append(entries, t.to+"/"+t.FullName(t.to, name))
		}
	}
	return entries
}

func (t *translator) withNewIdentities(pinned []string) []string {
	for _, identity := range pinned {
		for _, account := range t.accounts {
			trustDomain, isOld := strings.CutSuffix(identity, istio.SpiffePath(t.from, account))
			if moved := trustDomain + istio.SpiffePath(t.to, account); isOld && !slices.Contains(pinned, moved) {
				pinned = append(pinned, moved)
			}
		}
	}
	return pinned
}
