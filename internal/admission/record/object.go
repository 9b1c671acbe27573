package record

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/policy"
)

// What ties a record to its write is in its metadata, which a definition that Helm has not upgraded keeps too.
const (
	// annotationAPIVersion is the version of its API in which the object was reviewed.
	annotationAPIVersion = policy.Group + "/reviewed-api-version"
	// annotationSeenAt is a resource version at which the write had not been stored yet.
	annotationSeenAt = policy.Group + "/not-stored-at"
	// annotationConnection identifies the connection that the review came by.
	annotationConnection = policy.Group + "/connection"
)

const kindNamespace = "Namespace"

// watchGrace is how long after its time a watch is taken for stalled.
const watchGrace = 5 * time.Second

// resourceOf returns the resource of a kind that has records, and an empty object of it.
func resourceOf(kind, version string) (schema.GroupVersionResource, client.Object) {
	for _, known := range gatewayapi.Kinds() {
		if known.Name == kind {
			return known.In(version).GroupVersion().WithResource(known.Resource), known.New()
		}
	}
	if kind == kindNamespace {
		return corev1.SchemeGroupVersion.WithResource("namespaces"), &corev1.Namespace{}
	}
	return networkingv1.SchemeGroupVersion.WithResource("ingresses"), &networkingv1.Ingress{}
}

// review is the write that a review claims to be about.
type review struct {
	namespace string
	object    v1alpha1.Object
	// old is nil for a creation.
	old client.Object
	// result identifies the version that the write would store.
	result string
}

// readReview decodes into the types that were judged. Read any other way, JSON with a repeated key could be two objects.
func readReview(req admissionv1.AdmissionRequest) (read review, err error) {
	decode := func(raw runtime.RawExtension) client.Object {
		_, object := resourceOf(req.Kind.Kind, req.Kind.Version)
		err = errors.Join(err, json.Unmarshal(raw.Raw, object))
		return object
	}
	var written client.Object
	if req.Operation != admissionv1.Create {
		read.old = decode(req.OldObject)
		read.result, read.object.BaseResourceVersion = deletionOf(read.old.GetUID()), read.old.GetResourceVersion()
	}
	if req.Operation != admissionv1.Delete {
		written = decode(req.Object)
		read.result = contentOf(written)
	}
	subject := cmp.Or(read.old, written)
	read.object.Kind, read.object.Name, read.object.UID = req.Kind.Kind, subject.GetName(), subject.GetUID()
	if read.namespace = subject.GetNamespace(); req.Kind.Kind == kindNamespace {
		read.namespace = subject.GetName()
	}
	if read.old != nil && read.object.BaseResourceVersion == "" {
		err = errors.Join(err, errors.New("the review's oldObject has no resourceVersion"))
	}
	return read, err
}

// contentOf identifies all that a write stores, the UID and the times of managedFields included.
func contentOf(object client.Object) string {
	// Neither step can fail on an object that was decoded from JSON.
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	unstructured.RemoveNestedField(content, "metadata", "resourceVersion")
	encoded, _ := json.Marshal([]any{content["metadata"], content["spec"]})
	return fmt.Sprintf("%.24x", sha256.Sum256(encoded))
}

func deletionOf(uid types.UID) string {
	return fmt.Sprintf("%.24x", sha256.Sum256([]byte("deletion of "+uid)))
}

// sameContent drops the managedFields of both, which say nothing of what a write replaces.
func sameContent(a, b client.Object) bool {
	a.SetManagedFields(nil)
	b.SetManagedFields(nil)
	return contentOf(a) == contentOf(b)
}

// isAtBase reports whether live, which is nil if there is no such object, is what the write replaces.
func isAtBase(live client.Object, spec *v1alpha1.Spec) bool {
	if live == nil {
		return spec.Object.BaseResourceVersion == ""
	}
	return live.GetResourceVersion() == spec.Object.BaseResourceVersion
}

// isResult reports whether a version, which is nil once the object is gone, is what the record's write stores.
func isResult(version client.Object, record *v1alpha1.ExceptionRecord) bool {
	if record.Labels[v1alpha1.LabelWrite] == deletionOf(record.Spec.Object.UID) {
		return version == nil || version.GetDeletionTimestamp() != nil
	}
	return version != nil && contentOf(version) == record.Labels[v1alpha1.LabelWrite]
}

func (s *settler) objectOf(record *v1alpha1.ExceptionRecord) (_ dynamic.ResourceInterface, byName metav1.ListOptions, empty client.Object) {
	resource, empty := resourceOf(record.Spec.Object.Kind, record.Annotations[annotationAPIVersion])
	byName.FieldSelector = fields.OneTermEqualSelector("metadata.name", record.Spec.Object.Name).String()
	if record.Spec.Object.Kind == kindNamespace {
		return s.objects.Resource(resource), byName, empty
	}
	return s.objects.Resource(resource).Namespace(record.Spec.Namespace), byName, empty
}

// readObject returns the record's object, or nil if none has its UID. It lists, because the object's own
// resource version may be too old to watch from.
func (s *settler) readObject(ctx context.Context, record *v1alpha1.ExceptionRecord) (_ client.Object, asOf string, _ error) {
	api, byName, object := s.objectOf(record)
	list, err := api.List(ctx, byName)
	if err != nil {
		return nil, "", err
	}
	if len(list.Items) == 0 || list.Items[0].GetUID() != record.Spec.Object.UID {
		return nil, list.GetResourceVersion(), nil
	}
	return object, list.GetResourceVersion(), runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[0].Object, object)
}

// nextVersion waits for the first change to the record's object since its review. For a deletion next is nil.
func (s *settler) nextVersion(ctx context.Context, record *v1alpha1.ExceptionRecord, patience time.Duration) (next client.Object, changed bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience+watchGrace)
	defer cancel()
	api, options, object := s.objectOf(record)
	options.ResourceVersion, options.TimeoutSeconds = record.Annotations[annotationSeenAt], new(int64(patience/time.Second))
	start := time.Now()
	events, err := api.Watch(ctx, options)
	if err != nil {
		return nil, false, err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		version, ok := event.Object.(*unstructured.Unstructured)
		switch {
		case event.Type == watch.Error || !ok:
			return nil, false, apierrors.FromObject(event.Object)
		case version.GetUID() != record.Spec.Object.UID:
		case event.Type == watch.Deleted:
			return nil, true, nil
		default:
			return object, true, runtime.DefaultUnstructuredConverter.FromUnstructured(version.Object, object)
		}
	}
	// Only a watch that the API server ended on time shows that nothing happened.
	if ctx.Err() != nil || time.Since(start) < patience {
		return nil, false, errors.New("the watch on the written object broke off")
	}
	return nil, false, nil
}
