package audit

import (
	"context"
	"maps"
	"slices"
	"time"

	"example.com/handover/internal/shared/overlap"
	"example.com/handover/policy"
)

// Sharing is what the holders of shared hosts must agree to, so that all that stands could be created again.
type Sharing struct {
	Suggestions []SharingCommand `json:"suggestions"`
	// Unshareable are the overlaps that no command is given for.
	Unshareable []SharedRoute `json:"unshareable"`
}

// SharingCommand gives one object's consent.
type SharingCommand struct {
	Holder  string        `json:"holder"`
	Command string        `json:"command"`
	Covers  []SharedRoute `json:"covers"`
}

// SharedRoute is one overlap, seen from the object that would be refused.
type SharedRoute struct {
	Object  string `json:"object"`
	Message string `json:"message"`
}

// SuggestSharing judges by the rules on routes whatever their modes, since it prepares for enforcing them.
// What an exception let in is meant to end, and gets no command. If only is set, that namespace must be involved.
func SuggestSharing(ctx context.Context, v *Inventory, only string, now time.Time) (Sharing, error) {
	settings := v.settings
	settings.Rules = maps.Clone(settings.Rules)
	for _, rule := range []policy.Rule{policy.RuleDuplicateIngress, policy.RuleIngressTakeover, policy.RuleDuplicateRoute, policy.RuleRouteTakeover} {
		settings.Rules[rule] = policy.ModeEnforce
	}
	finder, uses := overlap.Finder{Index: v.index, Settings: settings}, overlap.Uses{}
	for _, record := range v.records {
		uses.Add(record)
	}
	found, err := finder.Unshared(ctx, finder.Holders(func(overlap.ID) bool { return true }), uses, now)
	if err != nil {
		return Sharing{}, err
	}
	sharing := Sharing{Suggestions: []SharingCommand{}, Unshareable: []SharedRoute{}}
	found = slices.DeleteFunc(found, func(o overlap.Overlap) bool {
		if only != "" && only != o.Holder.Namespace && only != o.Other.Namespace {
			return true
		}
		unshareable := o.Finding.Sharing == "" || o.Standing != overlap.Uncovered
		if unshareable {
			sharing.Unshareable = append(sharing.Unshareable, SharedRoute{o.Holder.String(), o.Message()})
		}
		return unshareable
	})
	for _, suggestion := range finder.Suggest(found) {
		command := SharingCommand{Holder: suggestion.Holder.String(), Command: suggestion.Command}
		for _, o := range suggestion.Covers {
			command.Covers = append(command.Covers, SharedRoute{o.Holder.String(), o.Message()})
		}
		sharing.Suggestions = append(sharing.Suggestions, command)
	}
	return sharing, nil
}
