package policy

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// batchNeighbours bounds the facts of one evaluation, unless a single claim has more.
	batchNeighbours = 64
	// neighbourText is how much text counts as one more neighbour.
	neighbourText = 1024
	// enoughWarnings is more than an answer to the API server has room for.
	enoughWarnings = 9
)

// Decide is [Engine.Judge] for a caller that shows only the first findings. It denies exactly what Judge
// denies, but leaves out the routes of a wide Ingress that can no longer change that; see [Verdict.Omitted].
func (e *Engine) Decide(ctx context.Context, facts Facts, now time.Time) (Verdict, error) {
	return e.judge(ctx, facts, now, true, func(verdict Verdict, rest []claim) (omitted int, done bool) {
		// Claims that an enforced rule could deny come first.
		deniable := len(rest)
		if first := slices.IndexFunc(rest, func(c claim) bool { return !c.deniable }); first >= 0 {
			deniable = first
		}
		if verdict.Denied() {
			return deniable, true
		}
		// Whatever an exception lets in must be found, for its record.
		return len(rest), deniable == 0 && len(verdict.Findings) >= enoughWarnings && verdict.Exception.Status != ExceptionActive
	})
}

// stopRule says whether to leave the rest of the claims unjudged, and how many findings they stand for.
type stopRule func(sofar Verdict, rest []claim) (omitted int, done bool)

// evaluateInBatches relies on the rules judging each claim by itself.
func (e *Engine) evaluateInBatches(ctx context.Context, input review, brief bool, stop stopRule) (verdict Verdict, _ error) {
	evaluate := e.evaluateOrReuse
	if brief {
		evaluate = e.evaluate // reviews seldom repeat, and how quick one is should not tell of another tenant's
	}
	for rest := input.Claims; ; {
		length := batchLength(rest)
		input.Claims, rest = rest[:length], rest[length:]
		batch, err := evaluate(ctx, &input)
		// OPA looks at the context only now and then, and a built-in that is cut short is merely undefined.
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return Verdict{}, err
		}
		if len(verdict.Findings) > 0 {
			batch.Findings = append(verdict.Findings, batch.Findings...)
		}
		if verdict = batch; len(rest) == 0 {
			return verdict, nil
		}
		if omitted, done := stop(verdict, rest); done {
			verdict.Omitted = omitted
			return verdict, nil
		}
	}
}

func batchLength(claims []claim) int {
	weight := 0
	for i, c := range claims {
		weight += c.Route.textSize() / neighbourText
		for _, near := range c.Neighbours {
			weight += 1 + (near.Route.textSize()+near.textSize())/neighbourText
		}
		if weight > batchNeighbours && i > 0 {
			return i
		}
	}
	return len(claims)
}

// Rival returns the Ingress most likely to be named if the write is denied, so that a caller can
// start to confirm it while the rules are evaluated. It is false if no Ingress is in the way.
func (f Facts) Rival() (Ref, bool) {
	if claims := f.review.Claims; len(claims) > 0 && claims[0].deniable {
		return claims[0].Neighbours[0].Ref, true
	}
	return Ref{}, false
}
