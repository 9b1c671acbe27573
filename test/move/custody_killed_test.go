package move

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/mortal"
)

func mounting(claim, workload string) string {
	return strings.NewReplacer("containers: [{", "volumes: [{name: v, persistentVolumeClaim: {claimName: "+claim+"}}], containers: [{volumeMounts: [{name: v, mountPath: /files}], ").Replace(workload)
}

// custodyManifest has a front end, a store of two members, and a Deployment and a CronJob that share a claim.
var custodyManifest = workloadOf("auth", "example.com/auth:1") +
	podsOf("StatefulSet", "db", "replicas: 2, serviceName: db, "+bothDelete+" volumeClaimTemplates: [{metadata: {name: data}, "+provisioned+"}],", "volumeMounts: [{name: data, mountPath: /data}],") +
	serviceOf("db", "db", "clusterIP: None,") +
	provisionedClaim("files") + mounting("files", podsOf("Deployment", "files", "", "")) + serviceOf("files", "files", "") +
	mounting("files", strings.Replace(cronJob, "app: auth", "app: report", 1))

var wholeStore = map[string]int{"auth": 1, "db": 2, "files": 1, "CronJob report": 1}

// custodyScene has data on four volumes whose policy is Delete. One is of a member that was scaled away.
type custodyScene struct {
	*scene
	*custody
	*mortal.CLI
	selection string
	// chart is empty unless Helm has installed the application.
	chart string
}

func newCustodyScene(t *testing.T, byHelm bool) *custodyScene {
	s := &custodyScene{scene: modelScene(t), selection: "--all"}
	s.custody = s.takeCustody()
	settings := migrate.Settings{Selection: journal.Selection{All: true}, From: s.from, To: s.to}
	s.create(s.from, strings.Replace(provisionedClaim("data-db-2"), "metadata: {", "metadata: {labels: {app: db},", 1))
	if byHelm {
		s.chart, s.selection, settings.Selection = s.install(custodyManifest), "--release shop", journal.Selection{Release: "shop"}
	} else {
		s.start(custodyManifest)
	}
	s.awaitBound(disk{s.from, "data-db-0", ""}, disk{s.from, "data-db-1", ""}, disk{s.from, "data-db-2", ""}, disk{s.from, "files", ""})
	s.writeFiles()
	s.awaitControllers()
	s.requireServedBy(s.from)
	settings.Timeout, settings.Accept = model.Duration(modelPatience), []string{"downtime"}
	s.CLI = mortal.New(t, c, settings)
	return s
}

func (s *scene) otherThan(namespace string) string {
	return map[string]string{s.from: s.to, s.to: s.from}[namespace]
}

func (s *custodyScene) requireServedBy(namespace string) {
	s.Helper()
	s.requireHeldBy(namespace)
	s.eventuallyRuns(namespace, wholeStore)
	s.eventuallyRuns(s.otherThan(namespace), map[string]int{})
	for _, name := range []string{"auth", "db", "files"} {
		s.eventuallyReaches(serviceName(name, s.from), namespace)
	}
}

func (s *custodyScene) requireCleanedUp(serving string) {
	s.Helper()
	s.requireServedBy(serving)
	s.assertAsAtFirst()
	s.assertRetentionIsBack(serving, "db")
}

// died holds whenever a run has died. The front end is not among what stops.
func (s *custodyScene) died(write string) {
	s.Log("died after", write)
	s.requireFiles("after " + write)
	answers, err := s.routingBy(s.Client).answers(s.Context(), s.nameIn(s.from))
	require.NoError(s, err)
	require.True(s, answers, "the front end, after %s", write)
}

// cleanUpDying ends with a run that has nothing left to write but its own record.
func (s *custodyScene) cleanUpDying() {
	const mostWrites = 40
	for range mostWrites {
		s.died(s.DieAfter(2, mortal.CleanUp))
		if !s.Journal().CleanedAt.IsZero() && !strings.Contains(strings.Join(s.modelStatusOf(s.selection).Next, ";")+";", "cleanup --all --from "+s.from+";") {
			return
		}
	}
	require.Fail(s, "the cleanups make no progress")
}

func TestDataSurvivesAMoveAndACleanupThatAreKilledAfterEveryWrite(t *testing.T) {
	t.Parallel()
	s := newCustodyScene(t, false)
	s.DieAfterEachWrite(mortal.Move, journal.Moved, s.died)
	s.requireServedBy(s.to)
	s.cleanUpDying()
	s.requireCleanedUp(s.to)
	assert.Empty(t, s.faults())
}

func TestDataSurvivesARollbackAndACleanupThatAreKilledAfterEveryWrite(t *testing.T) {
	t.Parallel()
	s := newCustodyScene(t, false)
	require.Empty(t, s.DieAfter(0, mortal.Move))
	s.DieAfterEachWrite(mortal.RollBack, journal.RolledBack, s.died)
	s.requireServedBy(s.from)
	s.cleanUpDying()
	s.requireCleanedUp(s.from)
	assert.Empty(t, s.faults())
}

// Each lane dies ever later, until a move ends by itself: how many writes wake the binder varies.
// Without -full, only every seventh write to a volume, a claim or a StatefulSet is the last.
func TestDataSurvivesAMoveThatIsKilledAfterEachWriteInTurnAndRolledBack(t *testing.T) {
	t.Parallel()
	lanes, stride := 1, 7
	if *full {
		lanes, stride = 8, 8
	}
	for lane := range lanes {
		t.Run(fmt.Sprint(lane), func(t *testing.T) {
			t.Parallel()
			const mostWrites = 200 // Or a -run that matches none of these would never end.
			for n, write := 2+lane, "none"; write != "" && n < mostWrites && !t.Failed(); n += stride {
				t.Run(fmt.Sprint("write ", n), func(t *testing.T) {
					s, count := newCustodyScene(t, false), 0
					write = s.DieAt(func(r cluster.Request) bool {
						if *full || strings.HasPrefix(r.Resource, "persistentvolume") || r.Resource == "statefulsets" {
							count++
						}
						return count == n
					}, mortal.Move)
					s.died(write)
					require.Empty(t, s.DieAfter(0, mortal.RollBack))
					s.requireServedBy(s.from)
					require.Empty(t, s.DieAfter(0, mortal.CleanUp))
					s.requireCleanedUp(s.from)
					assert.Empty(t, s.faults())
				})
			}
		})
	}
}

// The control: the oracle sees a rebind by hand that is made under a running pod.
func TestAVolumeThatChangesHandsUnderAPodIsSeen(t *testing.T) {
	t.Parallel()
	s := newCustodyScene(t, false)
	name := get[corev1.PersistentVolumeClaim](s.scene, s.from, "files").Spec.VolumeName
	s.create(s.to, strings.Replace(provisionedClaim("files"), "spec: {", "spec: {volumeName: "+name+",", 1))
	s.patch(s.volumes[name].DeepCopy(), fmt.Sprintf(`{"spec":{"claimRef":{"namespace":%q,"uid":%q}}}`, s.to, get[corev1.PersistentVolumeClaim](s.scene, s.to, "files").UID))
	require.NoError(t, s.Kubectl(t.Context(), "", "delete", "pods", "--selector=app=db", "--namespace", s.from).Err)
	faults := strings.Join(s.faults(), "\n")
	for _, fault := range []string{"has two claims without Retain", "changes hands without Retain", "has a pod on the other side", "has a CronJob scheduled on the other side"} {
		assert.Contains(t, faults, "the volume of files "+fault)
	}
	assert.Contains(t, faults, "two members are down")
}
