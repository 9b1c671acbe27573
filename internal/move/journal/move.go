package journal

import (
	"bytes"
	"cmp"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// Kind is that of the resource.
var Kind = schema.GroupVersionKind{Group: policy.Group, Version: "v1alpha1", Kind: "Move"}

// CRD defines it. The chart has the same file.
//
//go:embed crd.yaml
var CRD []byte

const (
	// labelFrom holds the old namespace, so that its moves can be listed alone.
	labelFrom = policy.Group + "/move-from"
	// mostPlain is the largest state that is stored as it is. Every renewal of the lock rewrites it.
	mostPlain = 128 << 10
	// mostPacked leaves room, in the 1.5 MiB that etcd takes, for base64 and for the rest.
	mostPacked   = 900 << 10
	mostUnpacked = 32 << 20
	mostMessage  = 8 << 10
)

// ErrTooLarge is returned for a journal that no resource can hold.
var ErrTooLarge = errors.New("its record would be over 900 KiB, even compressed")

// spec is a journal as it is stored.
type spec struct {
	Journal
	// Packed takes the place of a large state, as gzip.
	Packed []byte `json:"packed,omitempty"`
	// Step is for kubectl get, and Closed lets the webhook's leader delete the record once it is old.
	Step   string `json:"step,omitempty"`
	Closed bool   `json:"closed,omitempty"`
}

// Key names the Move.
func (j *Journal) Key() view.Key {
	return view.Key{Kind: Kind, Name: fmt.Sprintf("%s.%s.%d", j.From, j.Name, j.Attempt)}
}

// Object returns the journal as a Move, unlocked.
func (j *Journal) Object() (*view.Object, error) {
	stored := spec{Journal: *j, Step: j.Current(), Closed: j.Closed()}
	stored.Halt, stored.Cause = brief(j.Halt), brief(j.Cause)
	stored.To = cmp.Or(j.Via, j.To)
	state, err := json.Marshal(stored.State)
	if len(state) > mostPlain {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err = packer.Write(state)
		if err = errors.Join(err, packer.Close()); len(state) > mostUnpacked || packed.Len() > mostPacked {
			return nil, ErrTooLarge
		}
		stored.State, stored.Packed = State{}, packed.Bytes()
	}
	object := &view.Object{Object: tree.Node{"spec": tree.Decoded[tree.Node](stored)}}
	object.SetGroupVersionKind(Kind)
	object.SetName(j.Key().Name)
	object.SetLabels(map[string]string{labelFrom: j.From})
	return object, err
}

func brief(message string) string {
	return strings.ToValidUTF8(message[:min(len(message), mostMessage)], "")
}

// Decode reads a Move.
func Decode(object *view.Object) (*Journal, error) {
	var stored spec
	data, err := json.Marshal(object.Object["spec"])
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil && stored.Packed != nil {
		err = unpack(stored.Packed, &stored.State)
	}
	if err == nil && stored.Key().Name != object.GetName() {
		err = fmt.Errorf("it describes %s", stored.Key())
	}
	if err = cmp.Or(err, stored.settle()); err != nil {
		return nil, fmt.Errorf("%s is not readable: %w", view.Name(object), err)
	}
	return &stored.Journal, nil
}

func unpack[T any](packed []byte, into *T) error {
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(unpacker, mostUnpacked)).Decode(into)
}

// settle sorts what has been read, and refuses what no move could have written.
func (j *Journal) settle() error {
	j.SetMembers(j.Members)
	slices.SortFunc(j.Named, workload.Ref.Compare)
	slices.SortFunc(j.Replaced, func(a, b Replaced) int { return a.Compare(b.Ref) })
	slices.SortFunc(j.Copies, func(a, b Copy) int { return a.Compare(b.Ref) })
	slices.SortFunc(j.Swapped, func(a, b Swapped) int { return a.Compare(b.Ref) })
	isInvalid := func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 }
	switch {
	case isInvalid(j.To) || j.To == j.From:
		return fmt.Errorf("its target %q is not another namespace", j.To)
	case !slices.Contains([]Phase{Moving, Moved, RollingBack, RolledBack}, j.Phase):
		return fmt.Errorf("its phase is %q", j.Phase)
	case slices.ContainsFunc(j.Services(), isInvalid):
		return errors.New("one of its Services has no valid name")
	case slices.ContainsFunc(j.Copies, func(copied Copy) bool { return workload.KindNamed(copied.Kind) == nil }),
		slices.ContainsFunc(j.Replaced, func(old Replaced) bool { return !old.Plays(workload.Workload, workload.Companion) }),
		slices.ContainsFunc(j.Swapped, func(swapped Swapped) bool { return !swapped.Plays(workload.Workload) }),
		slices.ContainsFunc(j.Named, func(ref workload.Ref) bool { return !ref.Plays(workload.Workload, workload.Configuration) }):
		return errors.New("it lists an object of a kind that does not move")
	case slices.ContainsFunc(j.Volumes, func(volume Volume) bool {
		return volume.Name == "" || len(volume.Users) == 0 || slices.ContainsFunc(volume.Users, func(user workload.Ref) bool { return !j.StopsFirst(user) })
	}):
		return errors.New("one of its volumes has no name, or belongs to no workload that stops first")
	case slices.ContainsFunc(j.Releases, Release.isInvalid):
		return errors.New("one of its releases has no namespace for its records, or a right that is no role or binding")
	}
	return j.Selection.Validate()
}
