// Package manifest reads Kubernetes objects from files as people have them, and remembers where each was.
package manifest

import (
	"cmp"
	"fmt"
	"io"
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/yamltree"
)

// Stdin is the name of the file that the path "-" stands for.
const Stdin = "<stdin>"

// Kind is a kind of object to read. Objects of other kinds are passed over.
type Kind struct {
	schema.GroupVersionKind
	Namespaced bool
	// New returns an empty object. For a *metav1.PartialObjectMetadata, any API version will do.
	New func() client.Object
}

// Position is where something starts in a file. Line is 0 for the file as a whole.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Object is an object and where it was read.
type Object struct {
	Object client.Object
	Position
	// Kustomization is the directory whose build made the object, if any.
	Kustomization string
	placeholders  []placeholder
}

// Name returns Kind/namespace/name, or Kind/name, for an object that knows its kind.
func Name(object client.Object) string {
	kind := object.GetObjectKind().GroupVersionKind().Kind
	return path.Join(kind, object.GetNamespace()) + "/" + cmp.Or(object.GetName(), object.GetGenerateName())
}

// Reader reads objects of the given kinds.
type Reader struct {
	Kinds []Kind
	// Namespace is given to objects that name none.
	Namespace string
	// Stdin is read for the path "-".
	Stdin     io.Reader
	Variables Variables
	Exclude   Globs
	// KeepNamed limits Exclude to what is found in directories.
	KeepNamed bool
	trees     *yamltree.Parser
}

// Read returns what the files and directories at paths hold, in order. It fails only for a path that
// does not exist. It is a problem if a directory, or all the paths together, hold no Kubernetes object.
func (r Reader) Read(paths ...string) (Input, error) {
	var all Input
	r.trees = &yamltree.Parser{}
	for _, path := range paths {
		found, err := r.readPath(path)
		if err != nil {
			return Input{}, err
		}
		all.Add(found)
	}
	if len(paths) > 0 && all.isEmpty() {
		all.fail(noObjects(paths...))
	}
	return all, nil
}
