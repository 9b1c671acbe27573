package preflight

import (
	"slices"
)

// Scope chooses the checks to make.
type Scope int

const (
	// Everything is for a move that has not begun.
	Everything Scope = iota
	// Resuming is for one that has made its copies and has yet to forward.
	Resuming
	// Forwarded is for one that has, and makes the checks of LiveEdits and Guards.
	Forwarded
	// LiveEdits is for what would undo any step, or any rollback.
	LiveEdits
	// Guards is for the moment before a switch.
	Guards
	// Returning is Guards for a rollback. The input has the sides swapped, and the journal as it is.
	Returning
	// Aliasing is for a bridge that is to become an alias.
	Aliasing
)

// period is how far into a move a check still matters. The zero value is until it forwards.
type period int

const (
	// beforeCopying is for a check that would count the move's own copies against it, or ask for rights that it has used.
	beforeCopying period = iota + 1
	atEveryEdit
)

// ways says whether a guard holds in a rollback too.
type ways int

const (
	onward ways = iota + 1
	bothWays
)

func (in *Input) includes(c check) bool {
	return (!in.ByCommits || !c.liveOnly) && (!in.BlockersOnly || c.canBlock) && map[Scope]bool{
		Everything: true,
		Resuming:   c.canBlock && c.when != beforeCopying,
		Forwarded:  c.when == atEveryEdit || c.guards != 0,
		LiveEdits:  c.when == atEveryEdit,
		Guards:     c.guards != 0,
		Returning:  c.guards == bothWays,
		Aliasing:   c.ofAlias,
	}[in.Scope]
}

// IsGuard reports whether a finding is a guard's, or says that one could not look.
func IsGuard(f Finding) bool {
	return slices.ContainsFunc(checks, func(c check) bool {
		return c.guards != 0 && (c.id == f.ID || f.Severity == Unseen && c.id == f.Subject)
	})
}
