package router

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/stage"
)

const weightPrefix = "weight-"

// WeightStage names the stage that gives the new pods a percentage of outside traffic.
func WeightStage(percent int) string { return fmt.Sprint(weightPrefix, percent) }

// WeightOf is the reverse. It is zero for any other name.
func WeightOf(name string) int {
	if percent, _ := strconv.Atoi(strings.TrimPrefix(name, weightPrefix)); percent > 0 && percent <= 100 && name == WeightStage(percent) {
		return percent
	}
	return 0
}

// ShiftTraffic lets the new pods prove themselves on a share of the traffic, while one write can take it back.
// Canaries and Gateway API routes take each weight together.
func ShiftTraffic(s *stage.State, percent int) (w stage.Work) {
	w = weighCanaries(s, percent)
	if w.Add(gateway.Shift(s, percent)); len(w.Edits) == 0 {
		return w
	}
	if w.Switches = true; len(s.Weights) == 0 || percent == s.Weights[0] {
		w.Ready.Gates = &stage.Gates{Plain: true}
	}
	soak := (time.Duration(s.Soak) / time.Duration(max(1, len(s.Weights)))).Round(time.Millisecond)
	w.Done.Settle, w.Done.Gates = true, &stage.Gates{Plain: true, MetricsOf: stage.SwitchIngress, Soak: soak, Weight: percent}
	if !hasPlainIngress(s) { // A probe through one may reach the old pods every time.
		w.Done.Gates.Plain, w.Done.Gates.ProbesOf = false, stage.SwitchIngress
	}
	return w
}

// TakeTrafficBack does it all at the first stage that a live rollback comes to. Commits go back a weight at a time.
func TakeTrafficBack(s *stage.State, percent int) (w stage.Work) {
	if percent == 100 || s.Journal.Exported {
		w = takeCanariesTraffic(s)
		w.Add(gateway.TakeBack(s))
	}
	return w
}

// switchSoak is nothing where the weights have had all of the soak.
func switchSoak(s *stage.State) time.Duration {
	for _, entry := range s.Journal.Ingresses {
		if !hadCanary(s, entry) {
			return time.Duration(s.Soak)
		}
	}
	return 0
}
