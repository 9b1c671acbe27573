package workload

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// ParseRef reads the name of a Service, or a Service or workload as kubectl writes it, such as deploy/web.
func ParseRef(typed string) (Ref, error) {
	kindName, name, qualified := strings.Cut(typed, "/")
	if !qualified {
		kindName, name = KindService, typed
	}
	var known []string
	for _, kind := range Kinds() {
		if kind.Role != Address && kind.Role != Workload {
			continue
		}
		singular := strings.ToLower(kind.Kind)
		if known = append(known, singular); !slices.Contains([]string{singular, singular + "s", kind.ShortName}, strings.TrimSuffix(strings.ToLower(kindName), "."+kind.Group)) {
			continue
		}
		if len(validation.IsDNS1123Subdomain(name)) > 0 || kind.Role == Address && len(validation.IsDNS1123Label(name)) > 0 {
			return Ref{}, fmt.Errorf("%q is not the name of a %s: a name has lower-case letters, digits and hyphens", name, kind.Kind)
		}
		return Ref{Kind: kind.Kind, Name: name}, nil
	}
	return Ref{}, fmt.Errorf("%q: for a Service, give its name alone, and its namespace with --from. In KIND/NAME, the kind is one of %s", typed, strings.Join(known, ", "))
}
