package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// variable matches ${NAME} with any operator, $(NAME) and $NAME. It also matches $${, which is Flux's escape.
	variable = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_]\w*)(?:[^{}\n]|\{[^{}\n]*\})*\}|\$\(([A-Za-z_]\w*)\)|\$([A-Za-z_]\w*)`)
)

// Variables are values by name, as the value of a flag.
type Variables map[string]string

// Set adds NAME=VALUE.
func (v *Variables) Set(assignment string) error {
	name, value, assigned := strings.Cut(assignment, "=")
	switch {
	case !assigned || !variableName.MatchString(name):
		return errors.New("write NAME=VALUE, with a name of letters, digits and _")
	case strings.ContainsAny(value, "\r\n"):
		return errors.New("a value must be one line")
	case *v == nil:
		*v = Variables{}
	}
	(*v)[name] = value
	return nil
}

func (*Variables) String() string { return "" }
func (*Variables) Type() string   { return "NAME=VALUE" }

// substitute works on the text before it is parsed, as Flux and envsubst do. It leaves other variables as they are.
func (v Variables) substitute(text []byte) ([]byte, error) {
	if len(v) == 0 {
		return text, nil
	}
	added := 0
	text = variable.ReplaceAllFunc(text, func(use []byte) []byte {
		value, given := v[nameIn(string(use))]
		switch {
		case !given, added > maxVariableBytes, len(use) > maxTextLength:
			return use
		case use[1] == '{':
			value = v.expand(string(use))
		}
		added += len(value)
		return []byte(value)
	})
	if added > maxVariableBytes {
		return nil, fmt.Errorf("variables expand past the limit of %d MiB for one file", maxVariableBytes>>20)
	}
	return text, nil
}

// expand evaluates one ${...}. It returns one that it cannot evaluate unchanged.
func (v Variables) expand(use string) (value string) {
	defer func() {
		if recover() != nil { // the library indexes with a substring's bounds unchecked
			value = use
		}
	}()
	value, err := envsubst.Eval(use, func(name string) (string, bool) { return v[name], true })
	if err != nil {
		return use
	}
	return value
}

// nameIn returns the name in a match of variable.
func nameIn(use string) string { return strings.Join(variable.FindStringSubmatch(use)[1:], "") }
