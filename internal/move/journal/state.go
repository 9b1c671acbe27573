package journal

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// State is what a move has found and made. Members, Replaced and Copies are sorted, since a set may have thousands.
type State struct {
	Members []Member `json:"services,omitempty"`
	// Named move though no Service leads to them: workers, and a Helm release's configuration.
	Named []workload.Ref `json:"named,omitempty"`
	// Swapped are chosen when the move is planned, and sorted.
	Swapped []Swapped `json:"swapped,omitempty"`
	// Singletons are chosen then too, and sorted.
	Singletons []Singleton `json:"singletons,omitempty"`
	Releases   []Release   `json:"releases,omitempty"`
	// Replaced are the workloads and their companions in the old namespace.
	Replaced []Replaced `json:"replaced,omitempty"`
	// Copies are the objects in the new namespace, other than routes and what is carried.
	Copies    []Copy    `json:"copies,omitempty"`
	Ingresses []Ingress `json:"ingresses,omitempty"`
	Routes    []Route   `json:"routes,omitempty"`
	Carried   []Carried `json:"carried,omitempty"`
	// Bases has one for each pair of an original and its copy.
	Bases map[string]Base `json:"bases,omitempty"`
	// CreatesNamespace is set if the new namespace did not exist, so that a run which ends early still leaves it guarded.
	CreatesNamespace bool `json:"createsNamespace,omitempty"`
	// LostAddresses were freed by an alias and could not be had again.
	LostAddresses []string `json:"lostAddresses,omitempty"`
	// Via is the move's own target, once the old Services have been led past it to the namespace that To then names.
	// Each verb finds that out again: the API server checks a writer's rights only in the stored target.
	Via string `json:"-"`

	services []string
}

// Base is what an original and its copy were when they last agreed, as digests. An empty one stands for absence.
type Base struct {
	Original string `json:"original,omitempty"`
	Copy     string `json:"copy,omitempty"`
	// Apart is set if someone chose that they differ. The copy then cannot follow without losing that.
	Apart bool `json:"apart,omitempty"`
	// Unfollowed is set if they are apart because the copy went on without a change of the original.
	Unfollowed bool `json:"unfollowed,omitempty"`
	// Writing is the original as it is being written to the copy. A run may end before it notes the result.
	Writing string `json:"writing,omitempty"`
}

// Member is one Service of a move, and what it takes to send its name on to the other side, and back.
type Member struct {
	Name string `json:"name"`
	// Old and New are the two Services as they were while each selected its own pods. Each is
	// saved before it first forwards.
	Old *corev1.ServiceSpec `json:"old,omitempty"`
	New *corev1.ServiceSpec `json:"new,omitempty"`
	// NewAddressInUse is set once callers may hold the new Service's name or address.
	NewAddressInUse bool `json:"newAddressInUse,omitempty"`
	// Swapped is set if it selects a workload that stops first. It then forwards as soon as that has moved.
	Swapped bool `json:"swaps,omitempty"`
	// Idle is set if it had no pods when the move was planned, and was to get none. Of one that had pods, Unserved
	// are the ports whose names they lacked.
	Idle     bool    `json:"idle,omitempty"`
	Unserved []int32 `json:"unserved,omitempty"`
	// External is set for an ExternalName of the user's own. It is copied, and never forwards: both lead to one host.
	External bool `json:"external,omitempty"`
}

// Replaced is a workload, autoscaler or disruption budget that the move leaves idle.
type Replaced struct {
	workload.Ref
	UID types.UID `json:"uid,omitempty"`
	// Replicas is saved before the move stops a workload.
	Replicas *int32 `json:"replicas,omitempty"`
}

// Copy is an object that the move creates, or found in place.
type Copy struct {
	workload.Ref
	Adopted bool `json:"adopted,omitempty"`
	// Parked is set while a workload is stopped for the move's sake, and not by its owner's choice.
	Parked bool `json:"parked,omitempty"`
}

// Ingress is an old Ingress and its counterpart.
type Ingress struct {
	Name    string `json:"name"`
	NewName string `json:"newName"`
	Adopted bool   `json:"adopted,omitempty"`
	// Canary is set when its controller reads ingress-nginx's canary annotation.
	Canary bool `json:"canary,omitempty"`
	// Controller is the profile, if the Ingress's class does not tell enough.
	Controller string `json:"controller,omitempty"`
	// Hosts holds "" for a rule without a host.
	Hosts []string `json:"hosts"`
	// TTL is the longest time to live, in seconds, that DNS has given for its hosts.
	TTL uint32 `json:"ttl,omitempty"`
	// Original is saved before it gives up its routes.
	Original *networkingv1.Ingress `json:"original,omitempty"`
}

// Route is an old Gateway API route and its counterpart.
type Route struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	NewName string `json:"newName"`
	// Original is saved, without the move's weights, before it gives up its rules.
	Original *view.Object `json:"original,omitempty"`
}

// Same reports whether two entries are for one old route.
func (r Route) Same(other Route) bool { return r.Kind == other.Kind && r.Name == other.Name }

// Shared is an object of any kind, in any namespace.
type Shared struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// SharedAt is the reverse of Key.
func SharedAt(key view.Key) Shared {
	return Shared{key.Kind.GroupVersion().String(), key.Kind.Kind, key.Namespace, key.Name}
}

// Key names the object.
func (s Shared) Key() view.Key {
	return view.Key{Kind: schema.FromAPIVersionAndKind(s.APIVersion, s.Kind), Namespace: s.Namespace, Name: s.Name}
}

// Carried is an object that --carry has created, or found in place.
type Carried struct {
	// By is the word of --carry that asked for it.
	By string `json:"by"`
	Shared
}

// Carry lists an object as carried, once.
func (s *State) Carry(by string, key view.Key) {
	if entry := (Carried{by, SharedAt(key)}); !slices.Contains(s.Carried, entry) {
		s.Carried = append(s.Carried, entry)
	}
}

// SetMembers replaces the Services that move.
func (s *State) SetMembers(members []Member) {
	s.Members, s.services = slices.SortedFunc(slices.Values(members), func(a, b Member) int { return cmp.Compare(a.Name, b.Name) }), nil
	for _, member := range s.Members {
		s.services = append(s.services, member.Name)
	}
}

// Services returns the names of the members. The list is shared.
func (s *State) Services() []string { return s.services }

// Member returns nil for a Service that is none. Changing it changes the journal.
func (s *State) Member(name string) *Member {
	if at, found := slices.BinarySearch(s.services, name); found {
		return &s.Members[at]
	}
	return nil
}

// Forwarding returns the members whose old names are sent on to the new side.
func (s *State) Forwarding() []Member {
	return slices.DeleteFunc(slices.Clone(s.Members), func(member Member) bool { return member.External })
}

// IsExternal reports whether a Service is a member that is External.
func (s *State) IsExternal(name string) bool {
	member := s.Member(name)
	return member != nil && member.External
}

// IsNamed reports whether an object is among Named.
func (s *State) IsNamed(ref workload.Ref) bool {
	_, found := slices.BinarySearchFunc(s.Named, ref, workload.Ref.Compare)
	return found
}

// Workers returns the workloads that no Service leads to.
func (s *State) Workers() []workload.Ref {
	return slices.DeleteFunc(slices.Clone(s.Named), func(ref workload.Ref) bool { return !ref.Plays(workload.Workload) })
}

type entry interface{ Compare(workload.Ref) int }

// Entry returns an object's entry in Replaced or Copies, or a blank one if it has none.
func Entry[T entry](list []T, ref workload.Ref) (found T, exists bool) {
	if at, exists := slices.BinarySearchFunc(list, ref, T.Compare); exists {
		return list[at], true
	}
	return found, false
}

func entryFor[T entry](list *[]T, ref workload.Ref, blank T) *T {
	at, exists := slices.BinarySearchFunc(*list, ref, T.Compare)
	if !exists {
		*list = slices.Insert(*list, at, blank)
	}
	return &(*list)[at]
}

// ReplacedFor returns an old object's entry for changing, and adds it if need be.
func (s *State) ReplacedFor(ref workload.Ref) *Replaced {
	return entryFor(&s.Replaced, ref, Replaced{Ref: ref})
}

// CopyFor is ReplacedFor in the new namespace.
func (s *State) CopyFor(ref workload.Ref) *Copy { return entryFor(&s.Copies, ref, Copy{Ref: ref}) }

// Forget lets an object that is gone from both sides leave the set.
func (s *State) Forget(ref workload.Ref) {
	s.Named = slices.DeleteFunc(s.Named, func(named workload.Ref) bool { return named == ref })
	s.Replaced = slices.DeleteFunc(s.Replaced, func(old Replaced) bool { return old.Ref == ref })
	s.Copies = slices.DeleteFunc(s.Copies, func(copied Copy) bool { return copied.Ref == ref })
	if delete(s.Bases, ref.String()); ref.Plays(workload.Address) {
		s.SetMembers(slices.DeleteFunc(s.Members, func(member Member) bool { return member.Name == ref.Name }))
	}
}

// Takes reports whether a Service or workload of the old namespace is part of the move.
func (s *State) Takes(ref workload.Ref) bool {
	_, replaced := Entry(s.Replaced, ref)
	return ref.Plays(workload.Workload) && (replaced || s.IsNamed(ref)) || ref.Plays(workload.Address) && s.Member(ref.Name) != nil
}
