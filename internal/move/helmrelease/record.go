// Package helmrelease moves a Helm release's record. One side has the release at a time, and Helm on the other can
// neither write nor delete. It rests on what Helm 3 and 4 do:
//   - They find a release's revisions by the labels of its Secrets.
//   - An uninstall deletes what the last manifest lists, unless the manifest says to keep it.
//   - An upgrade or rollback deletes what the last manifest lists and the next does not, unless the object says to keep it.
//   - An install or upgrade fails before it writes if it meets an object that is not listed, and names another owner.
package helmrelease

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

const (
	namePrefix = "sh.helm.release.v1."
	// recordKey is where a Secret holds the record.
	recordKey = "release"
	mostBytes = 64 << 20
	// vacancy begins the manifest of a release that has left. Unlike a mark on the Secret, it outlasts Helm's writes.
	vacancy = "# Handover moved this release to namespace "
)

// IsRecord holds for a Secret in which Helm keeps a revision, whether or not it is hidden.
func IsRecord(object *view.Object) bool {
	return object.GetKind() == workload.KindSecret && strings.HasPrefix(object.GetName(), namePrefix)
}

// record is one revision of a release. What it does not declare stays in fields, untouched.
type record struct {
	Namespace   string
	Manifest    string
	ApplyMethod string `json:"apply_method"`
	Chart       struct{ Metadata struct{ Name string } }
	Hooks       []tree.Node
	Info        tree.Node

	fields  map[string]json.RawMessage
	entries []entry
	err     error
}

// read decodes a Secret of a view, once. If that fails, the record has only an error.
func read(secret *view.Object) record {
	return view.Decoded(secret, func(secret *view.Object) (r record) {
		data, err := unpack(view.As[*corev1.Secret](secret).Data[recordKey])
		if err = cmp.Or(err, json.Unmarshal(data, &r), json.Unmarshal(data, &r.fields)); err != nil {
			return record{err: fmt.Errorf("reading Helm's record in %s: %w", view.Name(secret), err)}
		}
		r.entries = parseManifest(r.Manifest)
		return r
	})
}

func unpack(stored []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored)))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(unzipped, mostBytes+1))
	if len(data) > mostBytes {
		err = errors.New("it unpacks to more than 64 MiB")
	}
	return data, err
}

func (r record) isVacant() bool { return strings.HasPrefix(r.Manifest, vacancy) }

// vacated returns the record without hooks, and with only some entries.
func (r record) vacated(to string, entries []entry) record {
	r.Manifest, r.Hooks = vacancy+to+".\n"+manifestOf(entries), nil
	return r.described("Moved to namespace " + to)
}

func (r record) described(description string) record {
	r.Info = maps.Collect(maps.All(r.Info))
	r.Info["description"] = description
	return r
}

func (r record) hooksAt(action string) []tree.Node {
	return slices.DeleteFunc(slices.Clone(r.Hooks), func(hook tree.Node) bool {
		events := tree.Texts(hook, "events")
		return !slices.Contains(events, "pre-"+action) && !slices.Contains(events, "post-"+action)
	})
}

// storeIn makes the record the revision that a Secret's labels say. The same record always gives the same bytes.
func (r record) storeIn(secret *view.Object) {
	fields, info := maps.Clone(r.fields), maps.Collect(maps.All(r.Info))
	info["status"] = statusOf(secret)
	for name, value := range (tree.Node{"namespace": r.Namespace, "manifest": r.Manifest, "hooks": r.Hooks, "info": info, "version": revisionOf(secret)}) {
		fields[name], _ = json.Marshal(value) // Each came from JSON.
	}
	var zipped bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&zipped, gzip.BestCompression) // It refuses only an unknown level.
	_, _ = json.NewEncoder(zipper).Encode(fields), zipper.Close()   // A buffer takes every write.
	view.Through(secret, func(secret *corev1.Secret) {
		secret.Data = map[string][]byte{recordKey: base64.StdEncoding.AppendEncode(nil, zipped.Bytes())}
	})
}

// newRevision returns a Secret for a deployed revision, with the labels that the user gave an earlier one.
func newRevision(s *stage.State, like *view.Object, namespace string, revision int) *view.Object {
	secret := view.Unstructured(&corev1.Secret{Type: "helm.sh/release.v1", ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: fmt.Sprintf("%s%s.v%d", namePrefix, like.GetLabels()["name"], revision),
		Labels: labels.Merge(like.GetLabels(), labels.Set{labelOwner: ownerHelm, "status": "deployed", "version": strconv.Itoa(revision)}),
	}})
	s.Claim(secret)
	return secret
}
