package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

const (
	argoTracking      = "argocd.argoproj.io/tracking-id"
	argoSkipReconcile = "argocd.argoproj.io/skip-reconcile"
	pauseApplication  = `{"spec":{"syncPolicy":{"automated":null}}}`
	syncBreaks        = "Live edits are drift: a sync restores the old Service, Ingress and pods in the middle of the move."
	orExport          = " Or move by commits, with handover plan --export."
)

type application struct {
	metav1.PartialObjectMetadata
	Spec struct {
		Destination struct{ Server, Name string }
		SyncPolicy  syncPolicy
	}
	// Operation is set while a sync runs.
	Operation *struct{}
	Status    struct {
		Resources []struct{ Kind, Namespace, Name string }
	}
}

type syncPolicy struct{ Automated *struct{ Enabled *bool } }

func (p syncPolicy) isAutomated() bool {
	return p.Automated != nil && ptr.Deref(p.Automated.Enabled, true)
}

func (a *application) isSkipped() bool {
	skipped, _ := strconv.ParseBool(a.Annotations[argoSkipReconcile])
	return skipped
}

var applications = survey.Kind[application]{GroupKind: schema.GroupKind{Group: "argoproj.io", Kind: "Application"}}

// checkArgoCD blocks while an Application would sync what the move edits. One that runs in
// another cluster is looked for among the peers.
func checkArgoCD(m *move) {
	unowned := newArgo(m).judge(m.synced())
	unowned = slices.DeleteFunc(unowned, func(object client.Object) bool { return trackedBy(object) == "" })
	for _, peer := range m.Peers {
		if len(unowned) == 0 {
			break
		}
		m.inPeer(peer, func(there *move) { unowned = newArgo(there, "--context", peer.Context).judge(unowned) })
	}
	for _, object := range unowned {
		if m.Scope != Everything { // The run that began the move may have been given the peer.
			m.view.Miss(view.Gap{Action: "find Application " + trackedBy(object), Reason: "it is in no cluster that was named"})
		}
		m.report(Finding{
			Severity: Blocker, Subject: "Application/" + trackedBy(object),
			Found:  fmt.Sprintf("Argo CD tracks the objects for Application %s, which cannot be seen from here, so no pause can be verified.", trackedBy(object)),
			Breaks: syncBreaks,
			Fix:    "Name the cluster that runs Argo CD with --peer-context, or turn off its automated sync and accept this finding." + orExport,
		})
	}
}

// trackedBy returns the Application that an object's marks name: "name", or "namespace_name".
func trackedBy(object metav1.Object) string {
	app, _, _ := strings.Cut(object.GetAnnotations()[argoTracking], ":")
	if workload.ManagedBy(object, "argocd") {
		app = cmp.Or(app, object.GetLabels()["app.kubernetes.io/instance"])
	}
	return cmp.Or(app, object.GetLabels()["argocd.argoproj.io/instance"])
}

// owns needs the object's own word for an Application that deploys elsewhere, where the same names may exist.
func (a *application) owns(object client.Object, sameCluster bool) bool {
	listed := slices.Contains(a.Status.Resources, struct{ Kind, Namespace, Name string }{workload.RefOf(object).Kind, object.GetNamespace(), object.GetName()})
	deploysHere := sameCluster && (strings.HasPrefix(a.Spec.Destination.Server, "https://kubernetes.default.svc") || a.Spec.Destination.Name == "in-cluster")
	tracker := trackedBy(object)
	return listed && deploysHere || tracker == a.Name || tracker == a.Namespace+"_"+a.Name
}

// argo is a cluster that runs Argo CD, and the flags that take kubectl there.
type argo struct {
	*move
	apps  []*application
	flags []string
	// firstOfSet is, by ApplicationSet, the Application for which a fix was printed first.
	firstOfSet map[types.UID]string
}

func newArgo(m *move, flags ...string) argo {
	return argo{m, applications.All(m.view), flags, map[types.UID]string{}}
}

// judge reports what is unpaused among the objects' owners, and returns the objects that have no owner here.
func (a argo) judge(objects []client.Object) (unowned []client.Object) {
	for _, object := range objects {
		owners := a.owners(object, len(a.flags) == 0)
		if len(owners) == 0 {
			unowned = append(unowned, object)
		}
		for _, app := range owners {
			a.unpaused(app, nil)
		}
	}
	return unowned
}

func (a argo) owners(object client.Object, sameCluster bool) []*application {
	return slices.DeleteFunc(slices.Clone(a.apps), func(app *application) bool { return !app.owns(object, sameCluster) })
}

// unpaused reports what keeps an Application syncing, or would set it syncing again: itself,
// its ApplicationSet, and the Applications that deploy it. below are those that it deploys.
func (a argo) unpaused(app *application, below []*application) {
	if slices.ContainsFunc(below, func(other *application) bool { return other.UID == app.UID }) {
		return // An Application may manage itself.
	}
	if !app.isSkipped() && (app.Spec.SyncPolicy.isAutomated() || app.Operation != nil) {
		a.report(a.syncing(app, below))
	}
	var deployed client.Object = app
	if owner := metav1.GetControllerOf(app); owner != nil && owner.Kind == "ApplicationSet" {
		if set, _ := applicationSets.Named(a.view, app.Namespace, owner.Name); set != nil {
			deployed = set
			a.judgeSet(set, app)
		}
	}
	for _, parent := range a.owners(deployed, true) {
		a.unpaused(parent, append(slices.Clone(below), app))
	}
}

func (a argo) syncing(app *application, below []*application) Finding {
	f := Finding{
		Severity: Blocker, Subject: subject(app),
		Found:    named(app) + " syncs the objects automatically.",
		Breaks:   syncBreaks,
		Fix:      "Pause it until Git holds the moved objects." + orExport,
		Commands: []string{a.patch(applications.Resource(), app, pauseApplication)},
	}
	switch {
	case !app.Spec.SyncPolicy.isAutomated():
		f.Found, f.Fix, f.Commands = named(app)+" is syncing now.", "Wait for the sync to end.", nil
	case len(below) > 0:
		f.Found = fmt.Sprintf("%s syncs %s automatically.", named(app), named(below[len(below)-1]))
		f.Breaks = "It turns that one's automated sync back on."
	}
	return f
}

func (a argo) patch(resource string, object client.Object, patch string) string {
	return kubectl(slices.Concat(a.flags, patchArgs(resource, keyOf(object), patch))...)
}
