package manifest

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/handover/internal/shared/yamltree"
)

// object reads a document or a List's item. The items of a typed List have its implied kind.
func (p *parser) object(node *yaml.Node, implied schema.GroupVersionKind) error {
	switch node = yamltree.Resolve(node); {
	case yamltree.IsNull(node):
		return nil
	case node.Kind == yaml.SequenceNode: // as from jq .items
		return p.items(node, implied)
	case node.Kind != yaml.MappingNode:
		p.markForeign(node)
		return nil
	}
	top, err := yamltree.FieldsOf(node)
	if err != nil {
		return err
	}
	// As for kubectl, whatever has items is a List.
	if items := top.Get("items"); items != nil && (items.Kind == yaml.SequenceNode || strings.HasSuffix(top.Text("kind"), "List")) {
		return p.items(items, p.startList(top))
	}
	apiVersion, kind := top.Text("apiVersion"), top.Text("kind")
	if kind == "" && implied.Kind != "" {
		kind = implied.Kind
	}
	if apiVersion == "" && kind == implied.Kind {
		apiVersion = implied.GroupVersion().String()
	}
	switch {
	case strings.HasPrefix(kind, sopsValue):
		p.recognised++
		p.skip(node.Line, encrypted)
	case p.isList(apiVersion, kind):
		return yamltree.Errorf(node.Line, "this %s has no items: put its objects under that key", kind)
	case apiVersion != "" && kind != "":
		p.recognised++
		return p.typed(node, top, apiVersion, kind)
	case kind != "" && top.Get("metadata") != nil:
		return yamltree.Errorf(node.Line, "this %s has no apiVersion", kind)
	case top.Get("metadata") != nil && (apiVersion != "" || top.Get("spec") != nil):
		return yamltree.Errorf(node.Line, "this object has no kind")
	case len(top) == 0, len(top) == 2 && top.Get("Pulled") != nil && top.Get("Digest") != nil: // helm template oci://
	default:
		p.markForeign(node)
	}
	return nil
}

// isList tells a List from a custom resource whose name ends in that word, such as an AccessList.
func (p *parser) isList(apiVersion, kind string) bool {
	item, isList := strings.CutSuffix(kind, "List")
	if !isList || apiVersion == "" {
		return false
	}
	_, wanted := p.wanted(apiVersion, item)
	return item == "" || wanted
}

func (p *parser) markForeign(node *yaml.Node) {
	if p.foreign == nil {
		p.foreign = new(p.at(node.Line))
	}
}

// startList returns the kind that a List implies for its items.
func (p *parser) startList(top yamltree.Fields) schema.GroupVersionKind {
	if top.Text("kind") != "" {
		p.recognised++
	}
	return schema.FromAPIVersionAndKind(top.Text("apiVersion"), strings.TrimSuffix(top.Text("kind"), "List"))
}

func (p *parser) items(items *yaml.Node, implied schema.GroupVersionKind) error {
	if items.Kind != yaml.SequenceNode && !yamltree.IsNull(items) {
		return yamltree.Errorf(items.Line, "items must be a list, not %s", yamltree.Describe(items))
	}
	for _, item := range items.Content {
		if err := p.object(item, implied); err != nil {
			p.fail(err)
		}
	}
	return nil
}

func (p *parser) typed(node *yaml.Node, top yamltree.Fields, apiVersion, kindName string) error {
	kind, wanted := p.wanted(apiVersion, kindName)
	if !wanted {
		other := schema.FromAPIVersionAndKind(apiVersion, kindName)
		p.noteWorkload(node.Line, other, top)
		return p.passOver(node.Line, other)
	}
	p.current = decoding{kind: kind.GroupKind(), hasSOPS: top.Get("sops") != nil}
	object := kind.New()
	if _, ok := object.(*metav1.PartialObjectMetadata); ok {
		top = slices.DeleteFunc(top, func(f yamltree.Field) bool { return f.Key.Value != "metadata" })
	} else if apiVersion != kind.GroupVersion().String() || kindName != kind.Kind {
		return yamltree.Errorf(node.Line, "cannot judge %s %s: only %s %s is supported", apiVersion, kindName, kind.GroupVersion(), kind.Kind)
	}
	top = slices.DeleteFunc(top, func(f yamltree.Field) bool { return f.Key.Value == "sops" })
	if err := p.decodeStruct(top, reflect.ValueOf(object).Elem(), nil); err != nil {
		return err
	}
	if p.current.sealed {
		p.skip(node.Line, encrypted)
		return nil
	}
	if object.GetName() == "" && object.GetGenerateName() == "" {
		return yamltree.Errorf(node.Line, "this %s has no metadata.name", kind.Kind)
	}
	object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	if !kind.Namespaced {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(p.Namespace)
	}
	p.Objects = append(p.Objects, Object{Object: object, Position: p.at(node.Line), placeholders: p.current.placeholders})
	return nil
}

var kindPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

// passOver speaks up where the user may think that the object was read.
func (p *parser) passOver(line int, kind schema.GroupVersionKind) error {
	switch {
	case !kindPattern.MatchString(kind.Kind):
		return yamltree.Errorf(line, "%.40q is not the name of a kind", kind.Kind)
	case kind.Group == "kustomize.config.k8s.io":
		p.skip(line, kustomization)
		return nil
	case isUnrendered(kind.GroupKind()):
		p.skip(line, unrendered)
	case scheme.Scheme.IsVersionRegistered(kind.GroupVersion()) && !scheme.Scheme.Recognizes(kind):
		p.noteOnce(kind.Kind, line, fmt.Sprintf("skipped: %s has no kind %s", kind.GroupVersion(), kind.Kind))
	}
	p.Others++
	return nil
}

// wanted also matches near misses, so that they are refused and not passed over: an old or wrong
// built-in group, or a kind in lower case. A custom resource of the same name, as Knative has, is no match.
func (p *parser) wanted(apiVersion, name string) (Kind, bool) {
	exact := schema.FromAPIVersionAndKind(apiVersion, name)
	if at := slices.IndexFunc(p.Kinds, func(kind Kind) bool { return kind.GroupVersionKind == exact }); at >= 0 {
		return p.Kinds[at], true
	}
	group, _, versioned := strings.Cut(apiVersion, "/")
	builtIn := !versioned || !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	for _, kind := range p.Kinds {
		if strings.EqualFold(kind.Kind, name) && (builtIn || group == kind.Group) {
			return kind, true
		}
	}
	return Kind{}, false
}
