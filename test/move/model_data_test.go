package move

import (
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
)

// Edits go to the last volume and mount, so the claim's come first.
var (
	modelDatabase = strings.Replace(modelWorkload("StatefulSet", "db", "replicas: 2, serviceName: db, "+bothDelete+
		" volumeClaimTemplates: [{metadata: {name: data}, "+provisioned+"}],", "", ""), "volumeMounts: [", "volumeMounts: [{name: data, mountPath: /data}, ", 1) +
		modelService("db", "db", "clusterIP: None,")
	modelFiles = provisionedClaim("files") + strings.NewReplacer(
		"volumes: [", "volumes: [{name: data, persistentVolumeClaim: {claimName: files}}, ", "volumeMounts: [", "volumeMounts: [{name: data, mountPath: /data}, ",
	).Replace(modelWorkload("Deployment", "files", "", "", "")) + modelService("files", "files", "")
)

// modelOfMembers matches what says which members of a store run, and what becomes of their claims. checkData judges that.
var modelOfMembers = regexp.MustCompile(`\.spec\.(ordinals|persistentVolumeClaimRetentionPolicy|updateStrategy\.rollingUpdate\.maxUnavailable)\b`)

// hasData holds for a workload with a volume, and for its Service.
func (m *modelMember) hasData() bool { return m.app == "db" || m.app == "files" }

// isChangingSides lasts from the swap to the end of the move or of its rollback.
func (w *modelWorld) isChangingSides(m *modelMember) bool {
	return m.hasData() && w.attempted >= modelSwap && w.phase != "moved"
}

func (w *modelWorld) accepts() []string {
	if w.data == nil {
		return nil
	}
	return []string{"downtime"}
}

// writesForData is about how many writes the volumes add to a run.
func (w *modelWorld) writesForData() int {
	if w.data == nil {
		return 0
	}
	return 8 * len(w.data.volumes)
}

func (w *modelWorld) checkData(run modelRun) {
	w.Helper()
	if w.data == nil {
		return
	}
	w.data.requireFiles("after " + run.verb)
	if !run.succeeded() || w.interrupted {
		return
	}
	serving := w.from
	if w.reached >= modelSwap {
		serving = w.to
	}
	if w.reached >= modelSwap || w.attempted < modelSwap {
		w.data.requireHeldBy(serving)
	}
	if run.verb == "cleanup" {
		w.data.assertAsAtFirst()
		w.assertRetentionIsBack(serving, "db")
		w.tally.add("cleanups with volumes")
	}
}

func (w *modelWorld) endCustody() {
	if w.data != nil {
		require.Empty(w, w.data.faults())
	}
}
