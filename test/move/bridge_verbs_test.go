package move

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"example.com/handover/policy"
)

func TestMovingAgainRepairsABridge(t *testing.T) {
	t.Parallel()
	s := bridgedScene(t)
	for namespace, mark := range map[string]string{s.to: policy.AnnotationMovedFrom, s.from: policy.AnnotationMovingTo} {
		require.NoError(t, s.Kubectl(t.Context(), "", "annotate", "service/auth", "-n", namespace, mark+"-").Err)
		s.eventuallyReaches(s.address)
		assert.Contains(t, s.expect(1, "status").stdout, "Service "+s.from+"/auth mirrors nothing")
		assert.Contains(t, s.expect(1, "cleanup").stderr, "Run its move again")
		s.expect(0, "move")
		s.assertMoved()
		s.expect(0, "status")
	}
}

func TestABridgeBecomesAnAliasThatKeepsItsAddress(t *testing.T) {
	t.Parallel()
	s := bridgedScene(t)
	s.create(s.from, ingressOf("late", "late."+s.host, "/=auth"))
	assert.Contains(t, s.expect(1, "cleanup", "--to-alias").stderr, "Move or delete that route first.")
	assert.NotNil(t, s.deployment(s.from, "auth"), "a refusal changes nothing")
	require.NoError(t, s.Client.Delete(t.Context(), s.ingress(s.from, "late")))
	s.expect(2, "cleanup", "--to-alias", "--remove-alias")

	assert.Empty(t, s.unansweredDuring([]string{s.nameIn(s.from)}, func() {
		assert.Contains(t, s.expect(0, "cleanup", "--to-alias").stderr, "callers that hold address "+s.address+" fail while no Service has it")
	}))
	assert.Equal(t, corev1.ServiceTypeExternalName, s.service(s.from, "auth").Spec.Type)
	s.assertReaches(s.nameIn(s.from), s.to)
	s.assertReaches(s.address, s.to)
	s.eventuallyNone(s.from, &discoveryv1.EndpointSliceList{})
	for _, namespace := range []string{s.from, s.to} {
		s.eventuallyService(namespace, "has no condition", func(service *corev1.Service) bool { return len(service.Status.Conditions) == 0 })
	}
	s.expect(0, "status")
	s.expect(0, "cleanup", "--to-alias")

	s.expect(0, "cleanup", "--remove-alias")
	assert.Nil(t, s.service(s.from, "auth"))
	s.assertReaches(s.address)
}

func TestRemovingTheMiddleOfTwoMovesLeadsTheFirstNamePast(t *testing.T) {
	oneWay(t, "bridge", func(t *testing.T, way string) {
		s := bridgedScene(t)
		second := s.next()
		second.expect(0, "move", "--forward", way)
		s.eventuallyReaches(s.address, second.to)
		assert.Contains(t, s.expect(1, "cleanup", "--to-alias").stderr, "handover cleanup auth --from "+s.to+" --remove-alias")

		assert.Empty(t, s.unansweredDuring([]string{s.address}, func() {
			second.expect(0, "cleanup", "--remove-alias", "--accept", "consumers")
			second.scale(second.to, 2)
			s.eventuallyLists(s.from, 2)
		}))
		assert.Nil(t, s.service(s.to, "auth"))
		assert.Equal(t, s.from+"/auth", s.service(second.to, "auth").Annotations[policy.AnnotationMovedFrom])
		assert.Contains(t, s.expect(0, "status").stdout, second.to)
		s.expect(1, "rollback")
		s.expect(0, "cleanup", "--to-alias")
		assert.Equal(t, s.nameIn(second.to), s.service(s.from, "auth").Spec.ExternalName)
	})
}

func TestAPlanSaysWhatABridgeCannotDo(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.patch(s.service(s.from, "auth"), `{"metadata":{"annotations":{"cloud.google.com/neg-status":"{}"}},"spec":{"type":"LoadBalancer","externalTrafficPolicy":"Local"}}`)
	plan := s.expect(0, "plan").stdout
	assert.Contains(t, plan, "has a cloud load balancer, network endpoint groups and externalTrafficPolicy: Local, which may need more than 30s")
	assert.Contains(t, plan, "kubectl port-forward and the API server's service proxy")

	fix := "kubectl annotate service auth --namespace " + s.from + " --overwrite policy.example.com/move-bridge-overlap=3m"
	assert.Contains(t, plan, fix)
	s.printed(": " + fix)
	assert.NotContains(t, s.expect(0, "plan").stdout, "bridge-balancer")
}
