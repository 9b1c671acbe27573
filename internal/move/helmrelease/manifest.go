package helmrelease

import (
	"bufio"
	"cmp"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// entry is an object in a release's manifest. The items of a List are entries of their own.
type entry struct {
	*view.Object
	// text is the document as Helm wrote it, or only the comments at its head once the object has been changed.
	text    string
	changed bool
	// list holds the object, and is then where helm uninstall looks for its resource policy.
	list *view.Object
}

// parseManifest passes over a document that holds no object, such as a template that rendered only comments.
func parseManifest(manifest string) (entries []entry) {
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest))); ; {
		document, err := documents.Read()
		if err != nil {
			return entries
		}
		whole := entry{Object: &view.Object{}, text: strings.TrimPrefix(string(document), "---\n")}
		if yaml.Unmarshal(document, whole.Object) != nil || whole.GetKind() == "" {
			continue
		}
		if !whole.IsList() {
			entries = append(entries, whole)
			continue
		}
		for _, item := range tree.Items(whole.Object.Object, "items") {
			entries = append(entries, entry{Object: &view.Object{Object: item}, text: heading(whole.text), changed: true, list: whole.Object})
		}
	}
}

// heading returns the lines before a document's content, which name its template.
func heading(document string) string {
	var lines strings.Builder
	for line := range strings.Lines(document) {
		if !strings.HasPrefix(line, "#") {
			break
		}
		lines.WriteString(line)
	}
	return lines.String()
}

// with returns the entry after a change.
func (e entry) with(change func(*view.Object)) entry {
	object := e.DeepCopy()
	if change(object); !reflect.DeepEqual(object, e.Object) {
		e.Object, e.text, e.changed = object, heading(e.text), true
	}
	return e
}

func (e entry) isKept() bool { return isKept(cmp.Or(e.list, e.Object)) }

func manifestOf(entries []entry) string {
	var manifest strings.Builder
	for _, e := range entries {
		if e.list != nil && e.isKept() {
			e = e.with(func(item *view.Object) { workload.Annotate(item, workload.AnnotationHelmPolicy, "keep") })
		}
		if manifest.WriteString("---\n" + e.text); e.changed {
			encoded, _ := yaml.Marshal(e.Object.Object) // It came from YAML.
			manifest.Write(encoded)
		}
	}
	return manifest.String()
}

// keyIn names the entry's object, for a release in a namespace. It is the zero key if the cluster lacks the kind.
func (e entry) keyIn(v *view.View, namespace string) view.Key {
	_, c := v.Client()
	mapping, err := c.RESTMapper().RESTMapping(e.GroupVersionKind().GroupKind())
	switch {
	case meta.IsNoMatchError(err) || e.GetName() == "":
		return view.Key{}
	case err != nil:
		v.Miss(view.NewGap("look up the kind "+e.GetKind(), err))
		return view.Key{}
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		return view.Key{Kind: mapping.GroupVersionKind, Name: e.GetName()}
	}
	return view.Key{Kind: mapping.GroupVersionKind, Namespace: cmp.Or(e.GetNamespace(), namespace), Name: e.GetName()}
}

// refOf is the zero Ref for a kind that a move does not copy.
func refOf(key view.Key) workload.Ref {
	if kind := workload.KindNamed(key.Kind.Kind); kind == nil || kind.Group != key.Kind.Group {
		return workload.Ref{}
	}
	return workload.Ref{Kind: key.Kind.Kind, Name: key.Name}
}

func isRoute(key view.Key) bool {
	return key.Kind.Kind == workload.KindIngress || survey.IsRouteKind(key.Kind.GroupKind())
}
