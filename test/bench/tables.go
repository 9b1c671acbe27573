package main

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func title(subject string) string { return strings.ToUpper(subject[:1]) + subject[1:] }

func whole(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func figure(value float64) string {
	switch {
	case value == 0:
		return "0"
	case value < 10:
		return fmt.Sprintf("%.2f", value)
	case value < 100:
		return fmt.Sprintf("%.1f", value)
	}
	return whole(int(value + 0.5))
}

func (l latency) cell() string {
	if l.Samples == 0 {
		return ""
	}
	return figure(l.P50) + " / " + figure(l.P99)
}

func tables(r results) string {
	var out strings.Builder
	line := func(cells ...string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }
	fmt.Fprintf(&out, "%s; %s, Kubernetes %s, Gatekeeper %s. Latencies are p50 / p99 in ms.\n\n", r.Machine, r.Go, r.Kubernetes, r.Gatekeeper)
	line("Ingresses", "Webhook", "Review", "Denial", "Create", "Reviews/s", "MiB", "Ready (s)", "Races: both admitted", "Neither")
	out.WriteString("|--:|---" + strings.Repeat("|--:", 8) + "|\n")
	for _, row := range r.Rows {
		line(row.label(), title(row.Subject), row.Review.cell(), row.Denial.cell(), row.Create.cell(), whole(row.ReviewsPerSecond),
			whole(row.MemoryMiB), figure(row.ReadySeconds), fmt.Sprintf("%d of %d", row.Race.Both, row.Race.Rounds), whole(row.Race.Neither))
	}
	out.WriteString("\n" + loadTables(r) + releaseTable(r))
	line("Measure", "Measured", "Goal", "Met")
	out.WriteString("|---|--:|--:|---|\n")
	for _, ratio := range slices.Concat(ratios(r), releaseRatios(r), loadRatios(r)) {
		goal, met := fmt.Sprint("≤ ", ratio.goal), ratio.value <= ratio.goal
		if ratio.atLeast {
			goal, met = fmt.Sprint("≥ ", ratio.goal), ratio.value >= ratio.goal
		}
		line(ratio.name, figure(ratio.value), goal, map[bool]string{true: "yes", false: "no"}[met])
	}
	return out.String()
}

type ratio struct {
	name        string
	value, goal float64
	atLeast     bool
}

// ratios compares with Gatekeeper at its largest size, with the smallest cluster, and with the floor where that looks worst.
func ratios(r results) []ratio {
	var ours []row
	var againstPeer, flatness, creates, denials []ratio
	for _, candidate := range r.Rows {
		if candidate.Subject == handover {
			ours = append(ours, candidate)
		}
	}
	for i, own := range ours {
		if other, ok := r.find(peer, own.stage); ok {
			againstPeer = []ratio{
				{"Review p99 at " + own.label() + ": Gatekeeper to Handover", other.Review.P99 / own.Review.P99, 50, true},
				{"Memory at " + own.label() + ": Handover to Gatekeeper", float64(own.MemoryMiB) / float64(other.MemoryMiB), 0.25, false},
			}
		}
		if i > 0 && (own.OnOneHost > 0 || i == len(ours)-1) {
			name := fmt.Sprintf("Handover's review p50: %s to %s", own.label(), ours[0].label())
			flatness = append(flatness, ratio{name, own.Review.P50 / ours[0].Review.P50, 1.2, false})
		}
		if other, ok := r.find(floor, own.stage); ok {
			creates = worst(creates, ratio{"Create p50: Handover to the floor, at worst (" + own.label() + ")", own.Create.P50 / other.Create.P50, 1.8, false})
			denials = worst(denials, ratio{"Denial p50 to the floor's review, at worst (" + own.label() + ")", own.Denial.P50 / other.Review.P50, 10, false})
		}
	}
	return slices.Concat(againstPeer, flatness, creates, denials)
}

// worst keeps the one highest ratio.
func worst(sofar []ratio, next ratio) []ratio {
	if sofar != nil && sofar[0].value >= next.value {
		return sofar
	}
	return []ratio{next}
}
