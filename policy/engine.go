package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	constraintclient "github.com/open-policy-agent/frameworks/constraint/pkg/client"
)

// ErrTooManyRoutes is returned for an Ingress that claims more than [MaxRoutes], or whose routes meet ten times as many.
var ErrTooManyRoutes = errors.New("too many routes")

// Engine evaluates the rules under fixed settings. It is safe for concurrent use.
type Engine struct {
	client *constraintclient.Client
	// unopposed is the rules' verdict on an Ingress that has no other namespace's route near it.
	// Those facts are always the same and hold no time, so the rules are asked once.
	unopposed Verdict
	// enforcesRoutes is whether a rule on routes can deny.
	enforcesRoutes bool
	answers        answers
}

// NewEngine compiles the rules.
func NewEngine(ctx context.Context, settings Settings) (*Engine, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	client, err := newConstraintClient(ctx, settings)
	if err != nil {
		return nil, fmt.Errorf("loading the rules: %w", err)
	}
	engine := &Engine{client: client, enforcesRoutes: settings.judgesRoutes(ModeEnforce), answers: newAnswers(settings)}
	if engine.unopposed, err = engine.evaluate(ctx, &review{Kind: "Ingress", Claims: []claim{}}); err != nil {
		return nil, fmt.Errorf("evaluating the rules: %w", err)
	}
	return engine, nil
}

// Judge returns the verdict on the facts at the instant now. An error is neither a pass nor a denial.
func (e *Engine) Judge(ctx context.Context, facts Facts, now time.Time) (Verdict, error) {
	return e.judge(ctx, facts, now, false, func(Verdict, []claim) (int, bool) { return 0, false })
}

func (e *Engine) judge(ctx context.Context, facts Facts, now time.Time, brief bool, stop stopRule) (Verdict, error) {
	if facts.err != nil {
		return Verdict{}, facts.err
	}
	if facts.Unopposed() && ctx.Err() == nil {
		return e.unopposed, nil
	}
	facts.review.Now = now.UTC().Format(time.RFC3339Nano)
	verdict, err := e.evaluateAll(ctx, facts, brief, stop)
	if err != nil {
		return Verdict{}, fmt.Errorf("evaluating the rules: %w", err)
	}
	byProblem := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Problem, b.Problem), cmp.Compare(a.Effect, b.Effect))
	}
	slices.SortStableFunc(verdict.Findings, byProblem)
	verdict.Findings = slices.CompactFunc(verdict.Findings, func(a, b Finding) bool { return byProblem(a, b) == 0 })
	return verdict, nil
}

func (e *Engine) evaluate(ctx context.Context, input *review) (Verdict, error) {
	answer, err := e.ask(ctx, input)
	if err != nil {
		return Verdict{}, err
	}
	return decodeVerdict(answer)
}

// ask returns the rules' verdict as JSON.
func (e *Engine) ask(ctx context.Context, input *review) ([]byte, error) {
	responses, err := e.client.Review(ctx, input)
	if err != nil {
		return nil, err
	}
	results := responses.Results()
	if len(results) != 1 {
		return nil, fmt.Errorf("got %d verdicts on %q facts, not one", len(results), input.Kind)
	}
	// The framework turns an evaluation error into a result that has no details.
	details := results[0].Metadata["details"]
	if details == nil {
		return nil, errors.New(results[0].Msg)
	}
	return json.Marshal(details)
}

func decodeVerdict(answer []byte) (Verdict, error) {
	verdict := Verdict{Exception: Exception{Status: ExceptionNone}}
	err := json.Unmarshal(answer, &verdict)
	return verdict, err
}
