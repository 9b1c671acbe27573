package move

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"example.com/handover/test/cluster"
)

func TestAnAdoptedStoreMustMountTheSameData(t *testing.T) {
	t.Parallel()
	for name, change := range map[string][2]string{
		"template": {"name: data", "name: storage"},
		"path":     {"/srv", "/opt"},
		"ordinals": {"serviceName:", "ordinals: {start: 1}\n  serviceName:"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStoreScene(t, 1)
			s.create(s.to, strings.ReplaceAll(fmt.Sprintf(storeManifest, 0), change[0], change[1]))
			assert.Contains(t, s.expect(1, "plan", acceptAll).stdout, "would start without the data: it does not mount data-auth-0 at /srv")
		})
	}
}

func TestNoMemberMovesWhileSomethingElseScalesTheStore(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 2)
	s.pauseBetweenMembers("move", []string{s.allIn(s.from)[0], s.allIn(s.to)[1]}, "--accept=downtime")
	s.create(s.to, "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: auth}, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: auth}}}")
	assert.Contains(t, s.expect(1, "move", acceptAll).String(), "would start members that have no data")
	s.mustKubectl("delete", "hpa", "auth", "--namespace", s.to)

	s.patch(s.set(s.to), `{"spec":{"ordinals":null}}`)
	assert.Contains(t, s.expect(1, "move").String(), "has been started beside the one in namespace "+s.from)
	s.patch(s.set(s.to), `{"spec":{"replicas":0}}`)
	s.expect(0, "move", "--accept=differences", "--dns-ttl=0s")
	s.bothNames(s.allIn(s.to))
}

func TestAStoreServesUntilTheJobThatSharesItsClaimHasEnded(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	const pod = "{spec: {restartPolicy: Never, containers: [{name: main, image: example.com/report:1}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-auth-0}}]}}"
	s.create(s.from, "{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: '0 0 30 2 *', jobTemplate: {spec: {template: "+pod+"}}}}")
	owner := strings.Replace(s.ownerIn(s.from, "cronjob/report"), "}]", ", controller: true}]", 1)
	s.create(s.from, "{apiVersion: batch/v1, kind: Job, metadata: {"+owner+" name: report-29000000}, spec: {template: "+pod+"}}")
	cluster.Eventually(t, "the Job has a pod", func(context.Context) error {
		if get[batchv1.Job](s.scene, s.from, "report-29000000").Status.Active == 0 {
			return errors.New("not yet")
		}
		return nil
	})
	s.expectOf("--all", 0, "move", append(swapFlags, "--until=deploy")...)
	for range 2 {
		assert.Contains(t, s.expectOf("--all", 1, "move", "--timeout=5s").stderr, "of CronJob "+s.from+"/report to end")
		s.bothNames(s.allIn(s.from))
	}
	s.mustKubectl("delete", "job", "report-29000000", "--namespace", s.from)
	s.expectOf("--all", 0, "move")
	s.assertVolumes(s.to, "Retain")
}

func TestASecondAttemptForgetsNoVolume(t *testing.T) {
	t.Parallel()
	s := newStoreScene(t, 1)
	s.expect(0, "move", swapFlags...)
	s.expect(0, "rollback")
	s.mustKubectl("delete", "pvc", "data-auth-0", "--namespace", s.to)
	s.create(s.to, claimOf("data-auth-0", ""))
	refusal := s.expect(1, "move", "--accept=workload").stderr
	require.Contains(t, refusal, "an earlier move still holds PersistentVolume")
	require.Contains(t, refusal, "handover cleanup auth --from "+s.from)
	s.expect(0, "cleanup")
	s.assertVolumes(s.from, "Delete")
}
