package preflight

import (
	"context"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
)

// Once a move has begun, the guard on each write takes the place of this check.
var claimDeletionCheck = check{
	id: "claim-deletion", about: "the claims that the move could delete", canBlock: true, run: checkClaimDeletion, wholeSet: true,
	when: beforeCopying,
}

func checkClaimDeletion(_ context.Context, m *move) []Finding {
	m.missUnread(m.Risk.Unread)
	var findings []Finding
	for _, loss := range m.Risk.Claims {
		f := lossFinding(loss)
		f.Breaks = "The move, its rollback or its cleanup would do that, and the data may go with the claim."
		findings = append(findings, f)
	}
	return findings
}

func lossFinding(loss storage.Loss) Finding {
	return Finding{Severity: Blocker, Final: true, Subject: subjectAt(loss.Subject), Found: loss.Found, Fix: loss.Fix, Commands: loss.Commands}
}

func subjectAt(key view.Key) string { return key.Kind.Kind + "/" + key.Namespace + "/" + key.Name }

func (m *move) missUnread(failures []view.Failure) {
	for _, failure := range failures {
		m.view.Miss(survey.NewGap("read "+failure.Key.String(), failure.Err))
	}
}
