// Package helmrelease reads and edits the manifest that Helm keeps of a release. helm uninstall decides what to
// keep from that manifest, not from the objects in the cluster.
package helmrelease

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/view"
)

const (
	// recordKey is where a release's Secret holds the record.
	recordKey = "release"
	mostBytes = 64 << 20
	separator = "\n---\n"
)

type hook struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind"`
	Events []string `json:"events"`
}

func (h hook) runsAt(action string) bool {
	return slices.Contains(h.Events, "pre-"+action) || slices.Contains(h.Events, "post-"+action)
}

func hooksOf(fields map[string]json.RawMessage) (hooks []hook) {
	_ = json.Unmarshal(fields["hooks"], &hooks) // A release without hooks has no such field.
	return hooks
}

// Read returns what a release installed, and the hooks, as Kind/name, that run when it is installed.
func Read(record *corev1.Secret) (objects []*view.Object, installHooks []string, err error) {
	fields, documents, err := open(record.Data[recordKey])
	for _, document := range documents {
		if object := parse(document); object != nil {
			objects = append(objects, object)
		}
	}
	for _, h := range hooksOf(fields) {
		if h.runsAt("install") {
			installHooks = append(installHooks, h.Kind+"/"+h.Name)
		}
	}
	return objects, installHooks, err
}

// edit applies change to the annotations of some objects in a record, and leaves all else as it is.
func edit(record []byte, objects []view.Key, change func(*view.Object)) ([]byte, error) {
	fields, documents, err := open(record)
	if err != nil {
		return nil, err
	}
	changed := false
	for i, document := range documents {
		object := parse(document)
		if object == nil || !slices.ContainsFunc(objects, func(key view.Key) bool { return key.Kind == object.GroupVersionKind() && key.Name == object.GetName() }) {
			continue
		}
		before := object.GetAnnotations()
		if change(object); maps.Equal(before, object.GetAnnotations()) {
			continue
		}
		edited, err := yaml.Marshal(object.Object)
		if err != nil {
			return nil, err
		}
		documents[i], changed = heading(document)+strings.TrimSuffix(string(edited), "\n"), true
	}
	if !changed {
		return record, nil
	}
	if fields["manifest"], err = json.Marshal(strings.Join(documents, separator)); err != nil {
		return nil, err
	}
	return encode(fields)
}

func open(record []byte) (fields map[string]json.RawMessage, documents []string, err error) {
	var manifest string
	if fields, err = decode(record); err == nil {
		err = json.Unmarshal(fields["manifest"], &manifest)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading Helm's record: %w", err)
	}
	return fields, strings.Split(manifest, separator), nil
}

// parse returns nil for a document that holds no object, such as a template that rendered only comments.
func parse(document string) *view.Object {
	object := &view.Object{}
	if yaml.Unmarshal([]byte(document), object) != nil || object.GetName() == "" {
		return nil
	}
	return object
}

// heading returns the lines before a document's content, which name its template.
func heading(document string) string {
	var lines strings.Builder
	for line := range strings.Lines(document) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "---") {
			break
		}
		lines.WriteString(line)
	}
	return lines.String()
}

func decode(record []byte) (fields map[string]json.RawMessage, err error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record)))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(unzipped, mostBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > mostBytes {
		return nil, errors.New("it unpacks to more than 64 MiB")
	}
	err = json.Unmarshal(data, &fields)
	return fields, err
}

func encode(fields map[string]json.RawMessage) ([]byte, error) {
	var zipped bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&zipped, gzip.BestCompression) // It refuses only an unknown level.
	err := errors.Join(json.NewEncoder(zipper).Encode(fields), zipper.Close())
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes()), err
}
