package gatewaytest

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Site is where the objects of a random set compete.
type Site struct {
	// Namespaces has the Gateway's own first. Domain is one that nothing else uses.
	Namespaces            []string
	Domain                string
	Gateway, IngressClass string
}

// RandomSet returns Ingresses, routes and ListenerSets that tend to overlap, of which most consent to something.
func (s Site) RandomSet(random *rand.Rand, size int) (set []client.Object) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for i := range size {
		id := fmt.Sprintf("%s/o%d", pick(s.Namespaces...), i)
		host := pick("shop.", "shop.", "shop.", "shop.", "blog.", "*.") + s.Domain
		path := pick("/", "/", "/a", "/a", "/a/b", "=/a", "/oauth2", "/pkg.Cart", "/.well-known/acme-challenge/token")
		var object client.Object
		switch kind := random.IntN(12); {
		case kind < 5:
			object = Ingress(id, s.IngressClass, host, path)
		case kind < 10:
			object = HTTP(id, s.Gateway+pick("", "", "", "#web", "#secure"), host, path+pick("", "", "", " GET", " x-branch:next"))
		case kind < 11:
			object = GRPC(id, s.Gateway, host, pick("", "pkg.Cart"))
		default:
			object = ListenerSet(id, s.Gateway, "own HTTP 80 "+host)
		}
		with := pick("", "with=*", "with=*", "with=*", "with="+pick(s.Namespaces...), "with-selector=kubernetes.io/metadata.name!="+pick(s.Namespaces...))
		set = append(set, Sharing(object, with+pick("", "", "", ";paths=/a")))
	}
	return set
}

// Orders yields each order of the items.
func Orders[T any](items []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		if len(items) == 0 {
			yield(nil)
		}
		for i, last := range items {
			for rest := range Orders(slices.Concat(items[:i], items[i+1:])) {
				if !yield(append(rest, last)) {
					return
				}
			}
		}
	}
}
