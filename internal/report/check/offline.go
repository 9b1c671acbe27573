package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/handover/internal/shared/manifest"
	"example.com/handover/internal/shared/parallel"
	"example.com/handover/policy"
)

// Cluster is what manifests are applied to.
type Cluster struct {
	Settings policy.Settings
	// Budget is the chart's webhook.namespaceBudget, in bytes.
	Budget   int64
	Existing []manifest.Object
	Now      time.Time
}

// Offline judges the applied objects as a set, so that their order changes no verdict. Each route is judged as if
// it were written last, and only what exists already can excuse it: then no order of writing is denied either.
func Offline(ctx context.Context, cluster Cluster, applied []manifest.Object) (Report, error) {
	engine, err := policy.NewEngine(ctx, cluster.Settings)
	if err != nil {
		return Report{}, err
	}
	return judgeSet(ctx, engine, cluster, applied)
}

func judgeSet(ctx context.Context, engine *policy.Engine, cluster Cluster, applied []manifest.Object) (Report, error) {
	r := &run{model: newModel(cluster, applied), engine: engine, now: cluster.Now, report: newReport(applied, cluster.Existing)}
	var steps []*step
	for _, object := range inApplyOrder(applied) {
		if w := r.writeOf(object); w != nil {
			steps = append(steps, &step{Object: object, write: w})
		}
	}
	// Names, and not files, decide which object is the one too many, or closes a loop.
	byName := slices.SortedStableFunc(slices.Values(steps), func(a, b *step) int {
		return cmp.Compare(manifest.Name(a.Object.Object), manifest.Name(b.Object.Object))
	})
	err := cmp.Or(r.applyNamespaces(ctx, only[namespaceWrite](byName)), r.applyServices(ctx, only[serviceWrite](byName)),
		r.applyRoutes(ctx, only[routing](byName)))
	if err != nil {
		return Report{}, err
	}
	for _, s := range steps {
		if err := r.conclude(ctx, s); err != nil {
			return Report{}, fmt.Errorf("%s: %w", s.Position, err)
		}
	}
	err = r.applyWorkloads(ctx, applied)
	return r.report, err
}

// step is an object to apply, and what became of it.
type step struct {
	manifest.Object
	write   write
	verdict policy.Verdict
	// tooLarge is the limit that kept it from being judged, if any.
	tooLarge error
}

func only[W write](steps []*step) []*step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *step) bool {
		_, is := s.write.(W)
		return !is
	})
}

type run struct {
	*model
	engine *policy.Engine
	now    time.Time
	report Report
}

// judge sets the verdicts, on all cores.
func (r *run) judge(ctx context.Context, steps ...*step) error {
	_, err := parallel.Map(ctx, steps, func(ctx context.Context, s *step) (_ struct{}, err error) {
		if s.tooLarge != nil {
			return struct{}{}, nil
		}
		if s.verdict, err = r.engine.Judge(ctx, s.write.facts(r.model), r.now); errors.Is(err, policy.ErrTooManyRoutes) {
			s.tooLarge = err
		} else if err != nil {
			return struct{}{}, fmt.Errorf("%s: %w", s.Position, err)
		}
		return struct{}{}, nil
	})
	return err
}

func (r *run) applyNamespaces(ctx context.Context, steps []*step) error {
	err := r.judge(ctx, steps...)
	for _, s := range steps {
		if !s.verdict.Denied() {
			s.tooLarge = s.write.store(r.model, r.budget)
		}
	}
	return err
}

// applyServices takes new aliases one by one, and leaves out those that are denied, so that a loop or a
// chain is reported once. Until its turn each is an ordinary Service, which others may point at.
func (r *run) applyServices(ctx context.Context, steps []*step) error {
	var aliases, others []*step
	for _, s := range steps {
		w := s.write.(serviceWrite)
		if w.service.Retargeted(w.previous) {
			aliases = append(aliases, s)
			r.index.SetService(&policy.Service{Ref: w.service.Ref})
		} else {
			others = append(others, s)
			r.index.SetService(w.service)
		}
	}
	for _, s := range aliases {
		if err := r.judge(ctx, s); err != nil {
			return err
		}
		if !s.verdict.Denied() {
			s.tooLarge = s.write.store(r.model, r.budget)
		}
	}
	return r.judge(ctx, others...)
}

func (r *run) applyRoutes(ctx context.Context, steps []*step) error {
	if slices.ContainsFunc(steps, func(s *step) bool { return r.exists(s.Object) }) {
		if err := r.judge(ctx, steps...); err != nil {
			return err
		}
	}
	deniedFirst := make([][]policy.Finding, len(steps))
	for i, s := range steps {
		deniedFirst[i], s.tooLarge = s.verdict.With(policy.EffectDeny), s.write.store(r.model, r.budget)
		if !r.exists(s.Object) {
			r.index.MarkUnsettled(s.write.(routing).id())
		}
	}
	err := r.judge(ctx, steps...)
	for i, s := range steps {
		if !s.verdict.Denied() {
			s.verdict.Findings = append(s.verdict.Findings, untilTheRest(deniedFirst[i])...)
		}
	}
	return err
}

// untilTheRest makes warnings of the denials that an update of another object ends, as when it adds a consent.
func untilTheRest(denials []policy.Finding) []policy.Finding {
	for i := range denials {
		denials[i].Effect = policy.EffectWarn
		denials[i].Remedy = []string{"These files change that too. Apply that change first, or this one is denied until it is tried again."}
	}
	return denials
}

func (r *run) conclude(ctx context.Context, s *step) error {
	if s.tooLarge != nil {
		r.report.Errors = append(r.report.Errors, manifest.Problem{File: s.File, Line: s.Line, Message: s.tooLarge.Error()})
		return nil
	}
	creation, err := r.judgeCreation(ctx, s.Object)
	s.verdict.Findings = slices.Concat(s.verdict.Findings, creation.Findings)
	if w, routes := s.write.(routing); routes {
		s.verdict.Findings = append(s.verdict.Findings, policy.ConsentWarnings(w.takeoverRule(), s.Object.Object.GetAnnotations())...)
	}
	r.report.addVerdict(s.Object, s.verdict)
	return err
}
