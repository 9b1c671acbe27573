package journal

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// Label marks a ConfigMap as the journal of a release up to 0.1.0. Any tenant of its namespace may have written it.
const Label = policy.Group + "/move-journal"

// released is versions 1 and 2 of that journal. A single Service's has Member's fields in place of Set.
type released struct {
	Version       int    `json:"version"`
	Service       string `json:"service"`
	From          string `json:"from"`
	To            string `json:"to"`
	Forward       string `json:"forward"`
	ClusterDomain string `json:"clusterDomain"`
	Exported      bool   `json:"exported"`
	Set           *struct {
		Selection Selection `json:"selection"`
		Shared    []Shared  `json:"shared"`
		State
	} `json:"set"`
	Member
	Progress
	State
	Claims
}

// IsReleased reports whether a ConfigMap, from a cluster or a manifest, claims to be such a journal.
func IsReleased(configMap metav1.Object) bool {
	_, labelled := configMap.GetLabels()[Label]
	return labelled
}

// ReleasedKey names the ConfigMap from which an unverified journal came.
func (j *Journal) ReleasedKey() view.Key {
	return view.KeyFor[*corev1.ConfigMap](j.From, "handover-move-"+j.Name)
}

// Import reads the journal in a ConfigMap.
func Import(configMap *corev1.ConfigMap) (*Journal, error) {
	var old released
	err := json.Unmarshal([]byte(configMap.Data["journal.json"]), &old)
	if packed := configMap.BinaryData["journal.json.gz"]; err == nil && packed != nil {
		err = unpack(packed, &old)
	}
	j := old.journal()
	switch {
	case err != nil:
	case old.Version != 1 && old.Version != 2:
		err = fmt.Errorf("it has version %d, and not 1 or 2", old.Version)
	case j.ReleasedKey() != view.KeyOf(configMap):
		err = fmt.Errorf("it describes %s", j.Title())
	default:
		err = j.settle()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a readable journal: %w", view.Name(configMap), err)
	}
	return j, nil
}

func (old released) journal() *Journal {
	j := &Journal{
		Name: old.Service, Attempt: 1, Selection: Selection{Names: []string{old.Service}}, From: old.From, To: old.To, Forward: old.Forward,
		ClusterDomain: old.ClusterDomain, Exported: old.Exported, Unverified: true, Claims: old.Claims, Progress: old.Progress, State: old.State,
	}
	old.Name = old.Service
	j.Members, j.Named, j.Releases, j.Bases, j.Via, j.PurgedAt = []Member{old.Member}, nil, nil, nil, "", time.Time{}
	if set := old.Set; set != nil {
		j.Name, j.Selection, j.Members, j.Named = set.Selection.setName(), set.Selection, set.Members, set.Named
		if name := set.Selection.Release; name != "" {
			j.Releases = []Release{{Name: name, Storage: j.From, Whole: true, Objects: set.Shared}}
		}
	}
	j.Swapped = nil
	// Those releases made a worker's copy stopped, and stopped every copy in a rollback.
	for i, copied := range j.Copies {
		j.Copies[i].Parked = copied.Plays(workload.Workload) && j.Phase != Moved && (j.Phase != Moving || copied.Adopted || slices.Contains(j.Named, copied.Ref))
	}
	return j
}

// IsBorneOut reports whether the new namespace, where the old one's tenants cannot write, has traces of a move.
// A journal that anyone could have planted holds nothing up without them. One that cannot be checked at all counts.
func (j *Journal) IsBorneOut(v *view.View) bool {
	if !j.Unverified {
		return true
	}
	v, keys := v.Aside(), []view.Key{}
	for _, copied := range j.Copies {
		keys = append(keys, copied.In(j.To))
	}
	for _, name := range j.Services() {
		keys = append(keys, view.KeyFor[*corev1.Service](j.To, name))
	}
	for _, carried := range j.Carried {
		keys = append(keys, view.Key{Kind: carried.Key().Kind, Namespace: j.To, Name: carried.Name})
	}
	unseen := 0
	return slices.ContainsFunc(keys, func(key view.Key) bool {
		object, seen := v.Look(key)
		if !seen { // A planner may list what it may not get.
			object, seen = v.Listed(key)
		}
		if !seen {
			unseen++
		}
		return unseen == len(keys) || object != nil && j.hasLeftTraceOn(object)
	})
}

func (j *Journal) hasLeftTraceOn(object *view.Object) bool {
	marks, old := object.GetAnnotations(), j.From+"/"+object.GetName()
	// An adopted singleton gets no mark until it starts, which is after its original has been stopped.
	replaced, _ := Entry(j.Replaced, workload.RefOf(object))
	return marks[AnnotationCreatedBy] == j.ID() || marks[AnnotationStartedBy] == j.ID() || marks[policy.AnnotationMovedFrom] == old ||
		marks[policy.AnnotationMovingTo] == old || j.Unfinished() && replaced.Replicas != nil
}
