package migrate

import (
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/references"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/mark"
)

// purge deletes the old configuration that the new side has taken over and that nothing, of any kind, still names.
func purge(s *stage.State) (w stage.Work) {
	if j := s.Journal; j.Phase != journal.Moved || j.Exported {
		return w
	}
	unused := copies.UnusedConfiguration(s, &w, dormantUses(s))
	if len(unused) == 0 {
		return w
	}
	look := s.View.Aside()
	// The kinds that a move copies have been judged by their fields, and a Helm record names all that it installed.
	others := survey.Contents(look, s.Journal.From, func(kind schema.GroupKind) bool {
		known := workload.KindNamed(kind.Kind)
		return known == nil || known.Group != kind.Group
	})
	for _, gap := range look.Gaps() {
		w.ObstructUnless(s, acceptUnseen, "The old configuration may still be in use: could not %s.", gap)
	}
	for _, link := range references.Inward(unused, others) {
		if at := slices.Index(unused, link.To); at >= 0 && link.How == references.Names {
			w.Notef("%s stays: %s %s names it.", view.Name(link.To), link.From.GetKind(), link.From.GetName())
			unused = slices.Delete(unused, at, at+1)
		}
	}
	for _, object := range unused {
		w.Edit(stage.Delete(view.KeyOf(object)).Saying("delete %s", view.Name(object)))
	}
	return w
}

// dormantUses finds who needs configuration without a pod or a route to show it: a Job that has yet to run, the
// holder of an account's token, and the routes that another move's rollback would bring back.
func dormantUses(s *stage.State) (uses []workload.Use) {
	namespace, v := s.Journal.From, s.View.IgnoringRefusals() // The survey reports a kind that cannot be listed.
	for _, job := range view.List[*batchv1.Job](v, namespace, nil) {
		if !kube.JobEnded(job) {
			uses = append(uses, workload.PodUses(workload.RefOf(job), &job.Spec.Template.Spec)...)
		}
	}
	for _, secret := range view.List[*corev1.Secret](v, namespace, nil) {
		if secret.Type == corev1.SecretTypeServiceAccountToken { // Kubernetes deletes it with its account.
			account := workload.Ref{Kind: workload.KindServiceAccount, Name: secret.Annotations[corev1.ServiceAccountNameKey]}
			uses = append(uses, workload.Use{Ref: account, By: workload.RefOf(secret)})
		}
	}
	for _, other := range openMoves(s) {
		for _, entry := range other.Ingresses {
			if entry.Original != nil {
				uses = append(uses, workload.IngressUses(entry.Original)...)
			}
		}
	}
	return uses
}

// journalFromMarks is for Services that forward and have no record, as after a purge by a release that deleted it.
// It returns nil if none does.
func (m *Mover) journalFromMarks(ctx context.Context, v *view.View) *journal.Journal {
	earlier, _ := journal.Find(v, m.From, m.Selected(), false)
	r := m.reader(m.nextJournal(earlier))
	settings, _ := readPolicy(ctx, r) // Without them, the cluster's domain is the default one.
	j, s := r.Journal, r.In(v)
	j.Unverified, j.Phase, j.CleanedAt, j.PurgedAt, j.ClusterDomain = true, journal.Moved, s.Now, s.Now, clusterDomain(settings)
	for _, service := range view.List[*corev1.Service](v, j.From, nil) {
		next, marked := mark.MovingTo(service)
		if !marked || !workload.Forwards(service) || next.Namespace == j.From || j.To != "" && j.To != next.Namespace {
			continue
		}
		counterpart := s.Service(next.Namespace, service.Name)
		if counterpart == nil || service.Name != j.Selection.Service() && !s.Owns(counterpart) {
			continue
		}
		if j.To, j.Forward = next.Namespace, Bridge; workload.IsAlias(service) {
			j.Forward = Alias
		}
		j.Members = append(j.Members, journal.Member{Name: service.Name})
	}
	if j.SetMembers(j.Members); j.To == "" {
		return nil
	}
	return j
}
