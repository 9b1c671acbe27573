package preflight

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Covers returns digests of what a plan takes as given: the pods' powers and accounts, and what is carried. Whoever
// edits the old side later does so without the mover's consent.
func Covers(input Input) (digests []string) {
	m := newMove(input)
	for _, w := range m.Workloads {
		for power := range powersOf(m.Copy(w.Object, m.To)).All() {
			digests = append(digests, Digest(power))
		}
	}
	for _, account := range append(m.accounts(), m.tokenAccounts()...) {
		digests = append(digests, Digest("account", account))
	}
	return distinct(append(digests, CoversCarried(input.Carried)...))
}

// CoversCarried is the part of Covers that is about carried objects.
func CoversCarried(carried []carry.Translated) (digests []string) {
	for _, translated := range carried {
		if widens(translated.Object) {
			digests = append(digests, digestOfCarried(translated.Object))
		}
	}
	return digests
}

// Digest names something that an approval covers. It is long enough that nobody can find another text for it.
func Digest(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

func digestOfCarried(object *view.Object) string {
	body, _ := json.Marshal(workload.Body(object)) // It came from JSON.
	return Digest(subject(object), string(body))
}

// widens holds for the carried kinds that reach beyond the moving pods.
func widens(carried *view.Object) bool {
	return slices.Contains([]string{
		"Role", "RoleBinding", "ClusterRoleBinding", "ServiceMonitor", "PodMonitor", "ServiceEntry", "DestinationRule", "VirtualService", "ServiceExport",
	}, carried.GetKind())
}

func powersOf(object *view.Object) workload.Powers {
	return workload.PowersOf(workload.TemplateOf(object))
}

// checkPrivileges finds what has been widened on the old side since the move was approved.
func checkPrivileges(m *move) {
	covered := m.Journal.Covered()
	if len(covered) == 0 {
		return
	}
	// A key passes one change, and not the next to the same object.
	report := func(object view.Key, found, change string) {
		m.report(Finding{
			Severity: Blocker, Subject: object.Path() + "@" + Digest(change), Found: found,
			Breaks: fmt.Sprintf("Whoever made that change in %s would gain it in %s, and nobody has approved it.", m.From, m.To),
			Fix:    "Undo the change, or approve it by accepting this finding.",
		})
	}
	for _, w := range m.Workloads {
		if gained := m.gainedPowers(w, covered); len(gained) > 0 {
			report(keyOf(w.Object), fmt.Sprintf("Since the move was approved, the pods of %s have gained %s.", named(w.Object), text.Some(gained)), strings.Join(gained, ","))
		}
	}
	for _, account := range distinct(append(m.accounts(), m.tokenAccounts()...)) {
		if !covered.Has(Digest("account", account)) && len(shared(m, m.bindings).of(m.To, account)) > 0 {
			report(plainKey(workload.KindServiceAccount, m.To, account), fmt.Sprintf("Since the move was approved, the pods have come to use ServiceAccount %s, which has rights in %s.", account, m.To), account)
		}
	}
	for _, translated := range m.Carried {
		if !widens(translated.Object) {
			continue
		}
		if digest := digestOfCarried(translated.Object); !covered.Has(digest) && !m.isNarrowed(translated.Object) {
			report(keyOf(translated.Object), "Since the move was approved, what is carried has changed: "+translated.Says+".", digest)
		}
	}
}

// gainedPowers compares a template with the one that is in the target, or else with all that was approved.
func (m *move) gainedPowers(w podSet, covered sets.Set[string]) []string {
	if !m.isCopied(w) {
		return nil
	}
	powers := powersOf(m.Copy(w.Object, m.To))
	if there := m.namesake(w); there != nil {
		return sets.List(powers.Beyond(powersOf(there)))
	}
	return slices.DeleteFunc(sets.List(powers.All()), func(power string) bool { return covered.Has(Digest(power)) })
}

// isNarrowed holds if the target already has an object that gives all that a carried one would.
func (m *move) isNarrowed(wanted *view.Object) bool {
	stored := m.Input.View.Aside().Get(view.KeyOf(wanted))
	switch {
	case stored == nil:
		return false
	case wanted.GetKind() == "Role":
		return covers(view.As[*rbacv1.Role](stored), view.As[*rbacv1.Role](wanted))
	case strings.HasSuffix(wanted.GetKind(), "RoleBinding"):
		before, after := view.As[*rbacv1.RoleBinding](stored), view.As[*rbacv1.RoleBinding](wanted)
		return before.RoleRef == after.RoleRef && includesAll(before.Subjects, after.Subjects)
	}
	return workload.SameBody(stored, wanted)
}
