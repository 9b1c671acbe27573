// Package v1alpha1 is the stored form of an ExceptionRecord. From these types and their comments, make generate
// writes the deep copies and the CRD in charts/handover/crds. Helm neither deletes nor upgrades what is in that
// directory, so records survive an uninstall.
//
// +groupName=policy.example.com
// +kubebuilder:object:generate=true
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/handover/policy"
)

const (
	// LabelNamespace repeats spec.namespace, so that one namespace's records can be selected.
	LabelNamespace = policy.Group + "/exception-namespace"
	// LabelWrite is a digest of the version that the write would store.
	LabelWrite = policy.Group + "/write"
	// AnnotationShortLived marks the record of a write that is not worth keeping.
	AnnotationShortLived = policy.Group + "/short-lived"
)

// GroupVersion is that of an ExceptionRecord.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: policy.Group, Version: "v1alpha1"}
}

// AddToScheme registers ExceptionRecord and its list.
func AddToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(GroupVersion(), &ExceptionRecord{}, &ExceptionRecordList{})
	metav1.AddToGroupVersion(scheme, GroupVersion())
}

// ExceptionRecord says that the webhook admitted a write that changed or used an exception.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Delete=false,Prune=false"
// +kubebuilder:printcolumn:name=Namespace,type=string,JSONPath=`.spec.namespace`
// +kubebuilder:printcolumn:name=Action,type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name=User,type=string,JSONPath=`.spec.user.name`
// +kubebuilder:printcolumn:name=Expires,type=string,JSONPath=`.spec.exception.expires`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Object,type=string,JSONPath=`.spec.object.name`,priority=1
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.spec.exception.reason`,priority=1
type ExceptionRecord struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status"`
}

// Counts reports whether the record is evidence: it is tied to a write that was stored.
func (r *ExceptionRecord) Counts() bool {
	return r.Status.Phase == Disputed || r.Status.Phase == Observed && !r.ShortLived()
}

// ShortLived reports whether the record is deleted soon. One that is disputed stays, beside its rivals.
func (r *ExceptionRecord) ShortLived() bool {
	return r.Annotations[AnnotationShortLived] != "" && r.Status.Phase != Disputed
}

// Write is the same for the records that claim the same write.
func (r *ExceptionRecord) Write() string {
	if result := r.Labels[LabelWrite]; result != "" {
		return r.Spec.Object.BaseResourceVersion + "/" + result
	}
	return r.Name
}

// ExceptionRecordList is a list of records.
//
// +kubebuilder:object:root=true
type ExceptionRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ExceptionRecord `json:"items"`
}

// Action is what a write did to, or with, an exception.
//
// +kubebuilder:validation:Enum=granted;changed;revoked;namespace-deleted;used
type Action string

// The actions.
const (
	Granted          Action = "granted"
	Changed          Action = "changed"
	Revoked          Action = "revoked"
	NamespaceDeleted Action = "namespace-deleted"
	Used             Action = "used"
)

// Spec is what was admitted. It never changes.
//
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a record cannot be changed"
type Spec struct {
	Action Action `json:"action"`
	// Time is when the webhook judged the write.
	Time metav1.MicroTime `json:"time"`
	// Namespace is the one that carries the exception.
	Namespace string `json:"namespace"`
	User      User   `json:"user"`
	Object    Object `json:"object"`
	// Exception is the one that the write left or used.
	Exception *Exception `json:"exception,omitempty"`
	// Previous is the exception that the write replaced.
	Previous *Exception `json:"previous,omitempty"`
	// Overlaps are the routes that got in, and whose they overlap.
	Overlaps []Overlap `json:"overlaps,omitempty"`
	// Truncated says that a text or a list was too long to keep whole.
	Truncated bool `json:"truncated,omitempty"`
}

// User is whom the review named.
type User struct {
	Name   string   `json:"name"`
	UID    string   `json:"uid,omitempty"`
	Groups []string `json:"groups,omitempty"`
}

// Object is the Namespace, Ingress or object of Gateway API that was written.
type Object struct {
	Kind string    `json:"kind"`
	Name string    `json:"name"`
	UID  types.UID `json:"uid,omitempty"`
	// BaseResourceVersion is the version that the write replaces. It is empty for a creation.
	BaseResourceVersion string `json:"baseResourceVersion,omitempty"`
}

// Exception is what an exception amounted to at the record's time.
type Exception struct {
	Grant `json:",inline"`
	// Grants is set where there were several, each with its own end. The other fields then sum up the active ones.
	Grants []Grant `json:"grants,omitempty"`
	// Digest identifies the label and annotations as they were typed.
	Digest string `json:"digest,omitempty"`
}

// Grant is one set of terms.
type Grant struct {
	// Status is active, expired or invalid.
	Status policy.ExceptionStatus `json:"status"`
	// Problem says why it was invalid.
	Problem string            `json:"problem,omitempty"`
	Expires *metav1.MicroTime `json:"expires,omitempty"`
	Reason  string            `json:"reason,omitempty"`
	// Hosts is absent if any will do.
	Hosts []string `json:"hosts,omitempty"`
	// Peers is absent if any will do.
	Peers []string `json:"peers,omitempty"`
	// Paths is absent if any will do.
	Paths []string `json:"paths,omitempty"`
}

// Overlap is a route that got in beside another namespace's.
type Overlap struct {
	Rule  policy.Rule `json:"rule"`
	Class string      `json:"class,omitempty"`
	Host  string      `json:"host,omitempty"`
	Path  string      `json:"path"`
	With  policy.Ref  `json:"with"`
}

// Phase is what is known of the write: admitted until more is known; observed once it was seen stored; disputed if
// it was stored and several users claim it; unconfirmed if its outcome could not be learnt; superseded for an attempt
// that another record stands for. Only observed and disputed records are evidence.
//
// +kubebuilder:validation:Enum=admitted;observed;disputed;superseded;unconfirmed
// +kubebuilder:validation:XValidation:rule="oldSelf == 'admitted' || self == oldSelf",message="only the phase admitted can change"
type Phase string

// The phases.
const (
	Admitted Phase = "admitted"
	Observed Phase = "observed"
	// Disputed is a stored write for which another record names another user.
	Disputed Phase = "disputed"
	// Superseded is an attempt that another record stands for. Release 0.1.0 kept those.
	Superseded Phase = "superseded"
	// Unconfirmed is a write that may or may not have been stored.
	Unconfirmed Phase = "unconfirmed"
)

// Status is what became of the write.
type Status struct {
	Phase Phase `json:"phase"`
}
