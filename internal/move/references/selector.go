package references

import (
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

// selector is a label selector found in an object.
type selector struct {
	labels.Selector
	path string
	// ofServices is set when its key or its object's kind says that it picks Services, not pods.
	ofServices bool
}

var (
	selectorKey = regexp.MustCompile(`(?i)selectors?$|^matchLabels$|^(from|to)Endpoints$`)
	// otherSubject are selectors of something that does not move.
	otherSubject = regexp.MustCompile(`(?i)namespace|node|cluster|monitor|rule|probe|config|instance|field`)
	// everyPod are the keys under which an empty selector means all the pods of the namespace.
	everyPod = regexp.MustCompile(`^((pod|endpoint|workload)Selector|(from|to)Endpoints)$`)
	// fromCalico turns the simple forms of Calico's selectors into Kubernetes' own.
	fromCalico = strings.NewReplacer("&&", ",", "'", "", `"`, "", "{", "(", "}", ")", "all()", "")
	calicoHas  = regexp.MustCompile(`has\(([^()]*)\)`)
)

func isSelectorKey(key string) bool { return selectorKey.MatchString(key) }

func selectors(object *view.Object) []selector {
	var found []selector
	walk(Field{}, object.Object, func(at Field, value any) bool {
		if at.Key == "metadata" || at.Key == "status" || at.Key == "data" || at.Key == "affinity" {
			return false
		}
		if _, isList := value.([]any); isList || !isSelectorKey(at.Key) {
			return true
		}
		if otherSubject.MatchString(at.Key) {
			return false
		}
		parsed := ParseSelector(value)
		if parsed != nil && (!parsed.Empty() || everyPod.MatchString(at.Key) || value == "all()") {
			found = append(found, selector{parsed, at.Path, strings.Contains(strings.ToLower(at.Key+object.GetKind()), "service")})
		}
		return parsed == nil // What is no selector may hold one.
	})
	return found
}

// ParseSelector reads a selector as text, as a LabelSelector or as plain labels. It is nil for anything else.
func ParseSelector(value any) labels.Selector {
	var parsed labels.Selector
	switch value := value.(type) {
	case string:
		parsed, _ = labels.Parse(fromCalico.Replace(calicoHas.ReplaceAllString(value, "$1")))
	case map[string]any:
		var full metav1.LabelSelector
		if value["matchLabels"] == nil && value["matchExpressions"] == nil {
			if plain, ok := value["labels"].(map[string]any); ok {
				value = plain
			}
			value = map[string]any{"matchLabels": value}
		}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(value, &full) != nil {
			return nil
		}
		parsed, _ = metav1.LabelSelectorAsSelector(withoutCiliumPrefix(&full))
	}
	return parsed
}

// withoutCiliumPrefix drops the source that Cilium may write before a label's key.
func withoutCiliumPrefix(s *metav1.LabelSelector) *metav1.LabelSelector {
	bare := func(key string) string { return strings.TrimPrefix(strings.TrimPrefix(key, "k8s:"), "any:") }
	plain := map[string]string{}
	for key, value := range s.MatchLabels {
		plain[bare(key)] = value
	}
	for i := range s.MatchExpressions {
		s.MatchExpressions[i].Key = bare(s.MatchExpressions[i].Key)
	}
	s.MatchLabels = plain
	return s
}

// picks reports whether the selector matches a Service's labels or a workload's pods.
func (s selector) picks(object *view.Object) bool {
	if object.GetKind() == "Service" {
		return s.ofServices && s.Matches(labels.Set(object.GetLabels()))
	}
	pods := tree.Labels(object.Object, "spec", "template", "metadata", "labels")
	return pods != nil && s.Matches(labels.Set(pods))
}
