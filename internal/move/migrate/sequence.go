package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/forward"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/volumes"
	"example.com/handover/internal/move/workload"
)

// Sequence is a move from start to end. A rollback undoes it from the end. A stage with nothing to do is passed over,
// so the list is the same for every move, apart from the percentages at which outside traffic is weighted.
func Sequence(weights ...int) []stage.Stage {
	const onward, back = stage.Onward, stage.Backward
	const oldLeadsNowhere = "The old Service no longer leads to ready new pods"
	then, routes, hold := stage.Then, copies.Routes(router.Holders), gateway.HoldException(router.HoldForRoutes)
	others := func(plan stage.Planner) stage.Planner { return stage.OfMembers(false, plan) }
	return slices.Concat(
		in(stage.Deploy,
			stage.Stage{Name: "restore-release", Undo: helmrelease.Restore},
			stage.Stage{Name: "carry", Do: carry.Over, Undo: carry.TakeBack, Repeats: true},
			stage.Stage{
				Do: then(copies.RequireSwappable, copies.PlaceWorkloads, copies.Follow(workload.Configuration, workload.Workload, workload.Companion), copies.StartNew,
					forward.MarkOnward, forward.LeadBack, forward.RequirePinNames, router.MarkIngresses, gateway.RecordRoutes),
				Undo:    then(forward.EndLeadBack, routes.Withdraw, volumes.Withdraw, router.UnmarkIngresses),
				Repeats: true, Lapsed: copies.NewIsReady,
			},
			// A rollback makes the new Services forward to the old pods, and deploying undoes that.
			stage.Stage{Name: "deploy-without-forward", Do: others(forward.TakeBack(back)), Undo: forward.Send(back)},
			stage.Stage{Name: "deploy-without-mirror", Do: others(forward.EndMirror(back)), Undo: forward.Mirror(back)},
			stage.Stage{
				Name: "deploy-services",
				Do: then(copies.ReplaceAliases, copies.Follow(workload.Address), routes.FollowEnds(workload.Address), routes.FollowEnds(workload.Workload),
					routes.FollowEnds(workload.Companion, workload.Configuration), others(forward.EndRollback), forward.MarkOnward, forward.LeadBack, copies.AwaitServices),
				Undo: then(forward.UnmarkOnward, lookForCallers), Repeats: true,
			},
			stage.Stage{Name: "deploy-balancers", Do: forward.AwaitBalancers},
			stage.Stage{Name: "deploy-workers", Do: copies.StartWorkers, Repeats: true},
			stage.Stage{Name: "deploy-volumes", Do: volumes.Hold(onward), Repeats: true},
		),
		in(stage.Swap, stage.Stage{Name: "swap-release", Do: helmrelease.Vacate}),
		// A rollback is the same five with the sides swapped.
		in(stage.Swap,
			stage.Stage{
				Name: "swap-volumes", Do: volumes.Hold(onward), Undo: forward.SendSwapped(back),
				Lapsed: volumes.HaveArrived(onward), Drift: "A volume is not where the move left it",
			},
			stage.Stage{Name: "swap-both-ways", Do: forward.Join(onward), Undo: forward.Part(back)},
			stage.Stage{Do: copies.Swap(onward, carry.LastState), Undo: copies.Swap(back, carry.ReturnState), Repeats: true},
			stage.Stage{Name: "swap-one-way", Do: forward.Part(onward), Undo: forward.Join(back)},
			stage.Stage{
				Name: "swap-forward", Do: forward.SendSwapped(onward), Undo: then(helmrelease.Withdraw, carry.Compare, routes.RequireReturnable, volumes.Hold(back)),
				Lapsed: forward.SwappedLeadToNew, Drift: oldLeadsNowhere,
			},
		),
		in(stage.Overlap,
			stage.Stage{Name: "route-grant", Do: then(gateway.FollowDeletions, gateway.GrantReferences), Undo: then(gateway.WithdrawGrants, router.EndExceptions), Repeats: true},
			stage.Stage{Name: "route-backend", Do: gateway.AddBackends, Undo: gateway.RemoveBackends, Repeats: true},
			stage.Stage{Do: then(router.Overlap, router.ProbeCanaries), Undo: router.EndOverlap, Repeats: true},
		),
		in(stage.SwitchIngress, stage.Stage{Name: "renew-exception", Do: router.RenewException, Undo: router.ForgetGivenUp}),
		in(stage.SwitchIngress, weighing(weights)...),
		in(stage.SwitchIngress,
			stage.Stage{Name: "route-overlap", Do: hold.CopyRoutes, Undo: gateway.RemoveCopies},
			stage.Stage{Name: "canary-off", Do: router.DisableCanaries},
			stage.Stage{Name: "end-standby", Do: router.EndStandbys(onward)},
			stage.Stage{
				Do: then(router.GiveUpRoutes, gateway.GiveUpRules), Undo: then(router.RestoreRoutes, hold.RestoreRules),
				Lapsed: router.Switched, Drift: "An old route has come back", Repair: router.RemoveReturned,
			},
			stage.Stage{Name: "canary-end", Do: router.RemoveCanaryAnnotations, Undo: router.RestoreCanaryAnnotations},
			stage.Stage{Name: "route-grant-end", Do: gateway.WithdrawGrants, Undo: gateway.GrantForReturn},
			stage.Stage{Name: "end-exception", Do: router.EndException},
		),
		in(stage.Forward,
			stage.Stage{Name: "restore-service", Do: forward.RestoreOld},
			stage.Stage{
				Name: "hand-over-release", Do: helmrelease.Vacate,
				Lapsed: helmrelease.IsVacant, Drift: "The old release has been upgraded again", Repair: helmrelease.Vacate,
			},
			stage.Stage{Name: forward.StageMirror, Do: forward.Mirror(onward), Undo: forward.EndMirror(onward)},
			stage.Stage{
				Do: forward.Send(onward), Undo: forward.TakeBack(onward),
				Lapsed: forward.OldLeadsToNew, RepeatThrough: stage.Observe, Drift: oldLeadsNowhere,
			},
		),
		in(stage.Observe, stage.Stage{Do: observe}),
		// A singleton stops in the first of these, and starts in the second.
		in(stage.ScaleDown,
			stage.Stage{
				Do: then(copies.StopOld, forward.MarkPins), Undo: then(carry.Compare, carry.ReturnState, routes.RestartOld),
				Lapsed: copies.OldIsStopped, Drift: "The old workload has come back", Repair: copies.StopOld,
			},
			stage.Stage{Name: "start-singletons", Do: then(carry.LastState, copies.StartSingletons), Undo: copies.StopSingletons},
			stage.Stage{Name: "release-autoscalers", Do: copies.Finish},
			stage.Stage{Name: "receive-release", Do: then(helmrelease.Vacate, helmrelease.Receive), Undo: helmrelease.Withdraw},
		),
	)
}

// in puts stages in a step. The one without a name is its main stage.
func in(step string, stages ...stage.Stage) []stage.Stage {
	for i := range stages {
		stages[i].Step, stages[i].Name = step, cmp.Or(stages[i].Name, step)
	}
	return stages
}

func weighing(weights []int) (stages []stage.Stage) {
	for _, percent := range slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(weights), 100)))) {
		if percent > 0 {
			stages = append(stages, stage.Stage{
				Name: router.WeightStage(percent),
				Do:   func(s *stage.State) stage.Work { return router.ShiftTraffic(s, percent) },
				Undo: func(s *stage.State) stage.Work { return router.TakeTrafficBack(s, percent) },
			})
		}
	}
	return stages
}

// observe starts once no new connection can reach the old pods, whose answers would prove nothing.
func observe(s *stage.State) stage.Work {
	return stage.Work{Done: stage.Checks{
		Expire: slices.ContainsFunc(s.Selecting(stage.Onward), func(service *corev1.Service) bool {
			return stage.IsHeadless(service) && !s.Journal.Member(service.Name).Swapped
		}),
		Drain: true, Gates: &stage.Gates{ProbesOf: stage.Observe, MetricsOf: stage.Observe, Soak: time.Duration(s.Soak)},
	}}
}

// stagesIn returns a step's stages in the order in which they are done, or undone.
func stagesIn(step string, weights []int, undo bool) []stage.Stage {
	stages := slices.DeleteFunc(Sequence(weights...), func(st stage.Stage) bool { return st.Step != step })
	if undo {
		slices.Reverse(stages)
	}
	return stages
}

// StepNames lists the steps in order.
func StepNames() []string { return stage.Steps() }

// CheckStep refuses a name that is no step's.
func CheckStep(name string) error {
	if !slices.Contains(StepNames(), name) {
		return fmt.Errorf("there is no step %q: use one of %s", name, strings.Join(StepNames(), ", "))
	}
	return nil
}
