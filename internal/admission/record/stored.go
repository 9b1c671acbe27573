package record

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/policy"
)

// A tenant chooses much of what a record holds, so its size is bounded.
const (
	longestText = 1024
	longestList = 100
	// largestList is the most bytes of text in one list.
	largestList = 4096
)

// stored returns nil for no exception.
func stored(exception policy.Exception, digest string) *v1alpha1.Exception {
	if exception.Status == "" || exception.Status == policy.ExceptionNone {
		return nil
	}
	out := &v1alpha1.Exception{
		Status: exception.Status, Problem: exception.Problem, Reason: exception.Reason,
		Hosts: slices.Clone(exception.Hosts), Peers: slices.Clone(exception.Peers), Paths: slices.Clone(exception.Paths), Digest: digest,
	}
	if expires := exception.Expires.UTC(); !expires.IsZero() && expires.Year() > 0 && expires.Year() <= 9999 {
		out.Expires = new(metav1.NewMicroTime(expires))
	}
	return out
}

// digest identifies an exception letter for letter. It is empty for none.
func digest(namespace *corev1.Namespace) string {
	if namespace == nil {
		return ""
	}
	label, labelled := namespace.Labels[policy.LabelException]
	if !labelled || label == "false" {
		return ""
	}
	typed := fmt.Appendf(nil, "%q", label)
	for _, key := range []string{policy.AnnotationExpires, policy.AnnotationReason, policy.AnnotationHosts, policy.AnnotationPeers} {
		value, present := namespace.Annotations[key]
		typed = fmt.Appendf(typed, " %t %q", present, value)
	}
	// Absent paths add nothing, so that the digests in records from before that annotation still match.
	if paths, present := namespace.Annotations[policy.AnnotationPaths]; present {
		typed = fmt.Appendf(typed, " %q", paths)
	}
	if grants, present := namespace.Annotations[policy.AnnotationFurtherGrants]; present {
		typed = fmt.Appendf(typed, " further %q", grants)
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(typed))
}

func digestOf(exception *v1alpha1.Exception) string {
	if exception == nil {
		return ""
	}
	return exception.Digest
}

func truncate(spec *v1alpha1.Spec) {
	cut := func(text *string) (size int) {
		if short := brief(*text); short != *text {
			*text, spec.Truncated = short, true
		}
		return len(*text)
	}
	for _, exception := range []*v1alpha1.Exception{spec.Exception, spec.Previous} {
		if exception == nil {
			continue
		}
		cut(&exception.Reason)
		for _, list := range []*[]string{&exception.Hosts, &exception.Peers, &exception.Paths} {
			*list = first(*list, &spec.Truncated, cut)
		}
	}
	spec.Overlaps = first(spec.Overlaps, &spec.Truncated, func(overlap *v1alpha1.Overlap) int {
		return cut(&overlap.Class) + cut(&overlap.Host) + cut(&overlap.Path)
	})
}

func brief(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText], "")
}

// first returns as much of a list as fits, with each item cut.
func first[T any](list []T, truncated *bool, cut func(*T) (size int)) []T {
	size := 0
	for i := range list {
		if size += cut(&list[i]); i == longestList || size > largestList {
			*truncated = true
			return list[:i]
		}
	}
	return list
}
