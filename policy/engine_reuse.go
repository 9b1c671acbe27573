package policy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/lru"
)

const (
	answersKept       = 256
	longestAnswerKept = 16 << 10
)

// answers are what the rules said lately of Ingresses, by a digest of the facts. The rules only repeat a
// writer's namespace and backends, and tell its namespace from others. So they are asked with stand-ins
// for those names, and one answer serves every Ingress that differs in nothing else.
type answers struct {
	recent *lru.Cache
	// standIn is random, so that no other text in the facts can hold it.
	standIn string
	// shared names the only writers that the rules know by name.
	shared []SharedPath
}

func newAnswers(settings Settings) answers {
	return answers{lru.New(answersKept), strings.ToLower(rand.Text()), settings.SharedPaths}
}

// evaluateOrReuse gives the verdict that evaluate would.
func (e *Engine) evaluateOrReuse(ctx context.Context, input *review) (Verdict, error) {
	anonymous, names := e.answers.anonymize(*input)
	if names == nil {
		return e.evaluate(ctx, input)
	}
	encoded, err := json.Marshal(anonymous)
	if err != nil {
		return Verdict{}, err
	}
	digest := sha256.Sum256(encoded)
	if kept, ok := e.answers.recent.Get(digest); ok {
		return decodeVerdict([]byte(names.Replace(kept.(string))))
	}
	answer, err := e.ask(ctx, &anonymous)
	if err != nil {
		return Verdict{}, err
	}
	// An evaluation that was cut short may lack findings.
	if len(answer) <= longestAnswerKept && ctx.Err() == nil {
		e.answers.recent.Add(digest, string(answer))
	}
	return decodeVerdict([]byte(names.Replace(string(answer))))
}

// anonymize returns the facts with stand-ins and without the time, and what puts the names back.
// That is nil where it would not do: an exception depends on the time, and an odd name on how it is printed.
func (a answers) anonymize(input review) (review, *strings.Replacer) {
	if input.Kind != "Ingress" || input.Namespace == nil || input.Namespace.Exception.Label != nil {
		return input, nil
	}
	writer, backends := input.Namespace.Name, backendsOf(input.Claims)
	named := slices.ContainsFunc(a.shared, func(entry SharedPath) bool { return entry.Namespace == writer })
	if named || !isLabel(writer) || slices.ContainsFunc(backends, func(name string) bool { return !isLabel(name) }) {
		return input, nil
	}
	namespace := *input.Namespace
	namespace.Name = a.standIn + "-namespace"
	pairs, standIns := []string{namespace.Name, writer}, map[string]string{}
	// Stand-ins keep the backends' order, which settles the order of findings that are otherwise alike.
	for i, backend := range backends {
		standIns[backend] = fmt.Sprintf("%s-%04d", a.standIn, i)
		pairs = append(pairs, standIns[backend], backend)
	}
	input.Now, input.Namespace, input.Claims = "", &namespace, slices.Clone(input.Claims)
	for i := range input.Claims {
		claimed := &input.Claims[i]
		claimed.Route.Backend, claimed.Neighbours = standIns[claimed.Route.Backend], slices.Clone(claimed.Neighbours)
		for j := range claimed.Neighbours {
			if near := &claimed.Neighbours[j]; near.Namespace == writer {
				near.Namespace = namespace.Name
			}
		}
	}
	return input, strings.NewReplacer(pairs...)
}

// backendsOf returns the Services that the claims lead to, sorted.
func backendsOf(claims []claim) (backends []string) {
	for _, claimed := range claims {
		if claimed.Route.Backend != "" {
			backends = append(backends, claimed.Route.Backend)
		}
	}
	slices.Sort(backends)
	return slices.Compact(backends)
}

func isLabel(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }
