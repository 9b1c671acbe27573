# METADATA
# description: |
#   The rule move-order for a PersistentVolume that a move holds: no write may put its data at risk.
#   A step is a policy.VolumeStep.
package lib.move_order_volume

import data.lib.finding
import data.lib.text

# METADATA
# description: Every way in which the write could destroy the data, or give it away.
findings(step) := {finding.violation("move-order", problem, array.concat([fault.remedy], _way_out(step))) |
	some fault in union({
		_unlisted(step),
		_deleted(step),
		_not_retained(step),
		_early_reclaim(step),
		_misdirected(step),
		_mounted(step),
	})
	problem := sprintf("PersistentVolume %s %s.", [step.name, fault.problem])
}

_unlisted(step) := {{
	"problem": sprintf("cannot be marked for move %s: no open Move lists it with these claims", [text.brief(step.heldBy)]),
	"remedy": "Let handover move mark it.",
} |
	step.unlisted
}

_deleted(step) := {{
	"problem": sprintf("is held by move %s, and its claims would lose their data without it", [text.brief(step.heldBy)]),
	"remedy": _cleanup(step),
} |
	step.after == null
}

_not_retained(step) := {{
	"problem": sprintf(
		"must stay on Retain while move %s holds it: with %s, deleting a claim or a namespace would destroy its data",
		[text.brief(step.heldBy), step.after.policy],
	),
	"remedy": _cleanup(step),
} |
	step.after.held
	step.after.policy != "Retain"
}

_early_reclaim(step) := {{
	"problem": sprintf("cannot go back to %s, which would destroy its data: %s", [step.after.policy, _unbound(step)]),
	"remedy": "Bind it to a claim first. For the way: handover audit",
} |
	step.after.held == false
	step.after.policy != "Retain"
}

# The phase lags behind the claim, and speaks of the claimRef that the volume had.
_unbound(step) := sprintf("it is %s", [step.phase]) if {
	step.phase != "Bound"
} else := "this write also changes its claimRef" if {
	_turns(step)
} else := why if {
	why := _unfit(step)
} else := sprintf("claim %s is being deleted", [text.id(step.after.claim)]) if step.claim.terminating

_misdirected(step) := {{
	"problem": sprintf("cannot take this claimRef: %s", [_astray(step)]),
	"remedy": _continue(step),
} |
	_turns(step)
}

_astray(step) := "without one, any claim in the cluster could bind it" if {
	step.after.claim.name == ""
} else := sprintf("claim %s is neither %s nor %s", [text.brief(text.id(step.after.claim)), from, to]) if {
	not step.after.claim in {step.from, step.to}
	[from, to] := [text.id(step.from), text.id(step.to)]
} else := _unfit(step)

_unfit(step) := sprintf("claim %s does not exist", [text.brief(text.id(step.after.claim))]) if {
	step.claim == null
} else := sprintf("claim %s has another UID, %s", [text.id(step.after.claim), step.claim.uid]) if {
	step.claim.uid != step.after.uid
} else := sprintf("claim %s does not ask for it in spec.volumeName", [text.id(step.after.claim)]) if {
	step.claim.volume == ""
} else := sprintf("claim %s is for volume %s", [text.id(step.after.claim), text.brief(step.claim.volume)]) if {
	step.claim.volume != step.name
}

# A claim that was made again under its name takes the volume from no pod.
_mounted(step) := {{
	"problem": sprintf(
		"cannot leave claim %s while pod %s mounts it: two pods could write at once",
		[text.id(step.before.claim), text.id(step.mountedBy[0])],
	),
	"remedy": _continue(step),
} |
	step.after.claim != step.before.claim
}

_turns(step) if step.after.claim != step.before.claim

_turns(step) if step.after.uid != step.before.uid

_continue(step) := concat(" ", ["Let the move take the steps in order, or roll it back.", _status(step)])

_cleanup(step) := concat(" ", ["handover cleanup lets it go once the move has ended.", _status(step)])

_status(step) := sprintf("See: handover status --from %s", [text.shell_word(text.brief(split(step.heldBy, "/")[0]))])

_way_out(step) := [sprintf(
	"To go on unguarded, an administrator removes the marks first, and leaves Retain: kubectl annotate pv %s %s",
	[step.name, concat(" ", [sprintf("policy.example.com/%s-", [mark]) | some mark in marks])],
)] if {
	step.before.held
	marks := ["move-held-by", "move-reclaim-policy", "moved-from", "moving-to"]
} else := []
