package page

import (
	"reflect"
	"slices"
	"time"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/policy"
)

// Timeline is the recorded grants on one axis.
type Timeline struct {
	Start, End time.Time
	Periods    []*Period
}

// Period is a stretch of time in which one of a namespace's grants had the same terms.
type Period struct {
	Namespace string
	// By wrote the terms. It is empty if that write is not in the history, and Start is then when they are first seen.
	By         string
	Action     v1alpha1.Action
	Terms      policy.Exception
	Start, End time.Time
	// Ending is how it ended: expired, still open, or another write and its user.
	Ending string
	Uses   []audit.Entry
}

// Timeline leaves out the other namespaces' uses that a narrowed report has, since it lacks their grants.
func (p Page) Timeline() Timeline {
	var line Timeline
	open := map[string][]*Period{}
	for _, entry := range p.History {
		if p.Namespace != "" && entry.Namespace != p.Namespace {
			continue
		}
		periods := slices.DeleteFunc(open[entry.Namespace], func(period *Period) bool { return !entry.Time.Before(period.End) })
		open[entry.Namespace] = line.advance(periods, entry, p.Time)
	}
	line.fit()
	return line
}

// advance returns the periods that are open after the write.
func (t *Timeline) advance(before []*Period, write audit.Entry, now time.Time) (after []*Period) {
	isUse := write.Action == v1alpha1.Used
	for _, terms := range write.Exception.Each() {
		if write.Removes() || terms.Status != policy.ExceptionActive {
			continue
		}
		period := t.periodOf(terms, before, write, now)
		if isUse && write.LetInBy(terms) {
			period.Uses = append(period.Uses, write)
		}
		after = append(after, period)
	}
	for _, period := range before {
		switch {
		case slices.Contains(after, period):
		case isUse:
			after = append(after, period)
		case write.Action == v1alpha1.Granted:
			period.End, period.Ending = write.Time, "replaced by "+write.By()
		default:
			period.End, period.Ending = write.Time, string(write.Action)+" by "+write.By()
		}
	}
	return after
}

// periodOf returns the open period that has the terms, or else begins one.
func (t *Timeline) periodOf(terms policy.Exception, open []*Period, write audit.Entry, now time.Time) *Period {
	if at := slices.IndexFunc(open, func(period *Period) bool { return reflect.DeepEqual(period.Terms, terms) }); at >= 0 {
		return open[at]
	}
	period := &Period{Namespace: write.Namespace, Action: write.Action, Terms: terms, Start: write.Time, End: terms.Expires, Ending: "expired"}
	if write.Wrote(terms) {
		period.By = write.By()
	}
	if period.End.After(now) {
		period.Ending = "still open"
	}
	t.Periods = append(t.Periods, period)
	return period
}

func (t *Timeline) fit() {
	for i, period := range t.Periods {
		if i == 0 {
			t.Start = period.Start
		}
		if period.End.After(t.End) {
			t.End = period.End
		}
	}
}

// Percent returns the share of the axis that lies between two instants.
func (t Timeline) Percent(from, to time.Time) float64 {
	const steps = 1000
	return float64(int(steps*to.Sub(from).Seconds()/max(t.End.Sub(t.Start).Seconds(), 1))) * 100 / steps
}
