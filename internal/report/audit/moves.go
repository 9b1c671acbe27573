package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/standing"
	"example.com/handover/internal/shared/text"
)

// Move is one attempt at a move.
type Move struct {
	// Journal is Move/name, or ConfigMap/namespace/name for a released journal in a file.
	Journal  string   `json:"journal"`
	From     string   `json:"from"`
	To       string   `json:"to"`
	Services []string `json:"services"`
	// Workloads are Kind/name.
	Workloads  []string      `json:"workloads"`
	Volumes    []Volume      `json:"volumes,omitempty"`
	Phase      journal.Phase `json:"phase"`
	StartedBy  string        `json:"startedBy,omitempty"`
	StartedAt  time.Time     `json:"startedAt,omitzero"`
	FinishedAt time.Time     `json:"finishedAt,omitzero"`
	// Accepted are the blockers that were passed with --accept.
	Accepted []string `json:"accepted"`
	// Unverified is set for a record that began where the old namespace's tenants could write it. It names nobody.
	Unverified bool               `json:"unverified,omitempty"`
	Approvals  []journal.Approval `json:"approvals,omitempty"`
}

// Starter is StartedBy for a table.
func (m Move) Starter() string {
	if m.Unverified {
		return "(unverified)"
	}
	return m.StartedBy
}

// Moved returns the Services, the workloads and the volumes, each as Kind/name. A volume has its claim and its policy too.
func (m Move) Moved() []string {
	var all []string
	for _, name := range m.Services {
		all = append(all, "Service/"+name)
	}
	all = append(all, m.Workloads...)
	for _, volume := range m.Volumes {
		all = append(all, fmt.Sprintf("PersistentVolume/%s (claim %s; originally %s)", volume.Name, volume.Claim, volume.ReclaimPolicy))
	}
	return all
}

// addJournal takes what was read from the object of that name.
func (v *Inventory) addJournal(name string, j *journal.Journal, err error) {
	if err != nil {
		v.noted = append(v.noted, Finding{Type: standing.TypeNotAudited, Severity: Warning, Object: name, Message: err.Error()})
		return
	}
	move := Move{
		Journal: name, From: j.From, To: j.To, Services: append([]string{}, j.Services()...), Workloads: []string{},
		Phase: j.Phase, StartedBy: j.StartedBy(), StartedAt: j.StartedAt, Accepted: append([]string{}, j.Accepted()...),
		Unverified: j.Unverified, Approvals: j.Approvals,
	}
	for _, replaced := range j.Replaced {
		if replaced.Plays(workload.Workload) {
			move.Workloads = append(move.Workloads, replaced.Kind+"/"+replaced.Name)
		}
	}
	for _, volume := range j.Volumes {
		move.Volumes = append(move.Volumes, Volume{Name: volume.Name, Claim: volume.Claim, ReclaimPolicy: volume.ReclaimPolicy})
	}
	if len(j.Volumes) > 0 {
		v.withVolumes = append(v.withVolumes, j)
	}
	if j.Unfinished() {
		v.noted = append(v.noted, unfinished(j, name))
	} else {
		move.FinishedAt = j.FinishedAt
	}
	v.moves = append(v.moves, move)
}

// unfinished is about the Service if one moves, and otherwise about the journal.
func unfinished(j *journal.Journal, object string) Finding {
	if services := j.Services(); len(services) == 1 {
		object = "Service/" + j.From + "/" + services[0]
	}
	return Finding{
		Type: typeUnfinished, Severity: Warning, Object: object, Others: []string{"Namespace/" + j.From, "Namespace/" + j.To},
		Message: fmt.Sprintf("its move to namespace %s is unfinished (%s, at step %s). See: %s", j.To, j.Phase, cmp.Or(j.Current(), "none"), j.Command("status")),
	}
}

// movesSince leaves out the moves that are known to have ended earlier, and puts the oldest first.
func (v *Inventory) movesSince(since time.Time) []Move {
	moves := slices.DeleteFunc(append([]Move{}, v.moves...), func(m Move) bool { return !m.FinishedAt.IsZero() && m.FinishedAt.Before(since) })
	slices.SortFunc(moves, func(a, b Move) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.Journal, b.Journal))
	})
	return moves
}

// unrecorded finds the Services that forward for a move of which there is no record.
func (v *Inventory) unrecorded() (findings []Finding) {
	for _, service := range v.forwarding {
		if !slices.ContainsFunc(v.moves, func(m Move) bool {
			return (m.From == service.Namespace || m.To == service.Namespace) && slices.Contains(m.Services, service.Name)
		}) {
			findings = append(findings, Finding{
				Type: standing.TypeNotAudited, Severity: Notice, Object: "Service/" + service.String(),
				Message: "it has moved, and no Move records that. If a release up to 0.1.0 moved it, run: handover status --import",
			})
		}
	}
	return findings
}

// deadAliases finds the aliases that moves made for Services which have since gone.
func (v *Inventory) deadAliases() (findings []Finding) {
	for _, alias := range v.aliases {
		if target, isInCluster := v.settings.ServiceNamed(alias.ExternalName); isInCluster && v.index.Service(target) == nil {
			findings = append(findings, Finding{
				Type: typeDeadAlias, Severity: Warning, Object: "Service/" + alias.String(),
				Message: fmt.Sprintf("a move made it for Service %s, which has gone. Run: %s", target, text.Command("kubectl", "delete", "service", alias.Name, "--namespace", alias.Namespace)),
			})
		}
	}
	return findings
}
