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
	// largestGrants is the same for all of an exception's grants.
	largestGrants = 64 << 10
)

// stored returns nil for no exception.
func stored(exception policy.Exception, digest string) *v1alpha1.Exception {
	if exception.Status == "" || exception.Status == policy.ExceptionNone {
		return nil
	}
	out := &v1alpha1.Exception{Grant: storedGrant(exception), Digest: digest}
	for _, grant := range exception.Grants {
		out.Grants = append(out.Grants, storedGrant(grant))
	}
	return out
}

func storedGrant(grant policy.Exception) v1alpha1.Grant {
	out := v1alpha1.Grant{
		Status: grant.Status, Problem: grant.Problem, Reason: grant.Reason,
		Hosts: slices.Clone(grant.Hosts), Peers: slices.Clone(grant.Peers), Paths: slices.Clone(grant.Paths),
	}
	if expires := grant.Expires.UTC(); !expires.IsZero() && expires.Year() > 0 && expires.Year() <= 9999 {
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

func truncate(spec *v1alpha1.Spec) {
	cut := func(text *string) (size int) {
		if short := brief(*text); short != *text {
			*text, spec.Truncated = short, true
		}
		return len(*text)
	}
	cutGrant := func(grant *v1alpha1.Grant) (size int) {
		for _, list := range []*[]string{&grant.Hosts, &grant.Peers, &grant.Paths} {
			*list = first(*list, largestList, &spec.Truncated, cut)
			size += len(strings.Join(*list, ""))
		}
		return size + cut(&grant.Reason)
	}
	for _, exception := range []*v1alpha1.Exception{spec.Exception, spec.Previous} {
		if exception != nil {
			cutGrant(&exception.Grant)
			exception.Grants = first(exception.Grants, largestGrants, &spec.Truncated, cutGrant)
		}
	}
	spec.Overlaps = first(spec.Overlaps, largestList, &spec.Truncated, func(overlap *v1alpha1.Overlap) int {
		return cut(&overlap.Class) + cut(&overlap.Host) + cut(&overlap.Path)
	})
	cut(&spec.User.Name)
	cut(&spec.User.UID)
	spec.User.Groups = first(slices.Clone(spec.User.Groups), largestList, new(bool), cut)
}

func brief(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText], "")
}

// first returns as much of a list as fits, with each item cut.
func first[T any](list []T, largest int, truncated *bool, cut func(*T) (size int)) []T {
	size := 0
	for i := range list {
		if size += cut(&list[i]); i == longestList || size > largest {
			*truncated = true
			return list[:i]
		}
	}
	return list
}
