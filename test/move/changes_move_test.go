package move

import (
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"example.com/handover/internal/cli"
	"example.com/handover/internal/move/journal"
	"example.com/handover/test/internal/mortal"
)

func TestChangesToALoadBalancerReachItsCopy(t *testing.T) {
	s := newChangesScene(t, changesWeb+modelBalancer("narrowed", "web")+modelBalancer("closed", "web"))
	s.must("move", "--until", "deploy")
	s.patch(s.service(s.from, "narrowed"), `{"spec":{"loadBalancerSourceRanges":["192.0.2.0/24"]}}`)
	s.patch(s.service(s.from, "closed"), `{"spec":{"type":"ClusterIP"}}`)

	s.must("move")
	assert.Equal(t, []string{"192.0.2.0/24"}, s.service(s.to, "narrowed").Spec.LoadBalancerSourceRanges)
	assert.Equal(t, corev1.ServiceTypeClusterIP, s.service(s.to, "closed").Spec.Type)
}

func TestChangesByDeletingAndCreatingASecretReachItsCopy(t *testing.T) {
	s := newChangesScene(t, changesWeb)
	s.must("move", "--until", "deploy")
	s.remove(s.secret(s.from))
	s.create(s.from, strings.Replace(modelSecret("web"), "first-password", "second-password", 1))

	assert.Empty(t, s.modelStatusOf("--all").Refused)
	s.must("move")
	assert.Equal(t, "second-password", string(s.secret(s.to).Data["password"]))
}

func TestChangesThatDeleteOrStopAnOriginalReachItsCopy(t *testing.T) {
	s := newChangesScene(t, changesWeb+modelIngress("site", "web", "HOST")+
		modelWorkload("Deployment", "stopped", "", "", "")+modelWorkload("Deployment", "deleted", "", "", ""))
	s.must("move", "--until", "overlap")
	s.remove(s.ingress(s.from, "site"))
	s.remove(s.deployment(s.from, "deleted"))
	s.patch(s.deployment(s.from, "stopped"), `{"spec":{"replicas":0}}`)

	s.must("move")
	assert.Nil(t, s.ingress(s.to, "site"))
	assert.Nil(t, s.deployment(s.to, "deleted"))
	assert.False(t, s.runs(s.to, "stopped"))
	s.assertReaches(serviceName("web", s.from), s.to)
}

// changesPrompt is a person who is slow to answer.
type changesPrompt struct {
	asked  func()
	answer <-chan struct{}
}

func (p changesPrompt) Read(buffer []byte) (int, error) {
	p.asked()
	<-p.answer
	return copy(buffer, "y\n"), io.EOF
}

func TestChangesAtThePromptLetOneOfTwoOverlappingMovesBegin(t *testing.T) {
	s := newChangesScene(t, modelCronJob("report")+modelCronJob("other"))
	third := s.Namespace(t, "third")
	modelDeleteLater(t, third)
	var waiting, running sync.WaitGroup
	answer, results := make(chan struct{}), make([]result, 2)
	for i, selection := range [][]string{{"--all", "--to", s.to}, {"cronjob/report", "--to", third}} {
		waiting.Add(1)
		running.Go(func() {
			asked := sync.OnceFunc(waiting.Done)
			defer asked()
			var output strings.Builder
			args := slices.Concat([]string{"handover", "--kubeconfig", s.user.Kubeconfig, "move", "--from", s.from},
				[]string{"--soak=0s", "--settle=0s", "--drain=0s", "--timeout=40s"}, selection)
			code := cli.Run(t.Context(), args, genericiooptions.IOStreams{In: changesPrompt{asked, answer}, Out: io.Discard, ErrOut: &output})
			results[i] = result{code: code, stderr: output.String()}
		})
	}
	waiting.Wait()
	close(answer)
	running.Wait()

	for _, got := range results {
		require.Contains(t, got.stderr, "[y/N]")
	}
	assert.ElementsMatch(t, []int{0, 1}, []int{results[0].code, results[1].code}, "%v", results)
	assert.NotEqual(t, s.isScheduled(s.to), s.isScheduled(third), "it runs in one of the two")
	assert.False(t, s.isScheduled(s.from))
}

// adoptedRouteScene has a Service and its HTTPRoute in both namespaces.
func adoptedRouteScene(t *testing.T) changesScene {
	installModelGateway(t)
	application := changesWeb + modelHTTPRoute("api", "web", "HOST")
	s := newChangesScene(t, application)
	s.allowOverlaps(s.to)
	s.deploy(s.to, application)
	return s
}

func TestChangesToARouteReachTheOneAdoptedForIt(t *testing.T) {
	s := adoptedRouteScene(t)
	s.must("move", "--weights=100", "--until", "overlap")
	s.patch(s.httpRoute(s.from), `{"metadata":{"labels":{"tier":"gold"}}}`)

	s.must("move", "--weights=100")
	assert.Equal(t, "gold", s.httpRoute(s.to).GetLabels()["tier"])
}

func TestChangesToAStoppedOriginalPauseTheMove(t *testing.T) {
	s := newChangesScene(t, changesWeb)
	s.must("move", "--until", "observe")
	s.patch(s.deployment(s.from, "web"), `{"spec":{"replicas":0,"revisionHistoryLimit":3}}`)

	s.refuses("move")
	s.patch(s.deployment(s.to, "web"), `{"spec":{"revisionHistoryLimit":3}}`)
	s.must("move", "--accept", "differences")
	assert.True(t, s.runs(s.to, "web"))
}

func TestChangesToAPolicyReachACopyWhoseOriginalHasGone(t *testing.T) {
	s := newChangesScene(t, changesWeb+changesLeader+modelPolicy("web", "web"))
	s.must("move", "--until", "observe", "--carry", "network-policy")
	s.remove(s.deployment(s.from, "web"))
	s.patch(get[networkingv1.NetworkPolicy](s.scene, s.from, "web"), `{"spec":{"ingress":null}}`)

	s.must("move")
	assert.Empty(t, get[networkingv1.NetworkPolicy](s.scene, s.to, "web").Spec.Ingress)
}

func TestChangesThatStopAnOriginalBeforeItIsCopiedPauseTheMove(t *testing.T) {
	s := newChangesScene(t, changesWeb)
	s.dieWhen(mortal.Move, hasNotedCopies)
	s.patch(s.deployment(s.from, "web"), `{"spec":{"replicas":0}}`)

	assert.Contains(t, s.expectOf("--all", 1, "move").stdout, "is stopped. Start it again first.")
	s.patch(s.deployment(s.from, "web"), `{"spec":{"replicas":1}}`)
	s.must("move")
}

func TestChangesThatDeleteAServiceLeaveTheCopyThatARouteLeadsTo(t *testing.T) {
	installModelGateway(t)
	s := newChangesScene(t, changesWeb+changesLeader+modelHTTPRoute("api", "web", "HOST"))
	s.must("move", "--weights=100", "--until", "overlap")
	s.remove(s.service(s.from, "web"))

	assert.Contains(t, s.expectOf("--all", 1, "move", "--weights=100").stdout, "HTTPRoute "+s.from+"/api leads to it")
	s.must("move", "--weights=100", "--accept", "differences")
	assert.NotNil(t, s.service(s.to, "web"))
	assert.NotNil(t, s.httpRoute(s.to))
	assert.Nil(t, s.httpRoute(s.from))
}

func TestStatusOffersWhatAMoveKilledAtTheStartOfForwardMustAccept(t *testing.T) {
	s := newChangesScene(t, changesWeb)
	s.must("move", "--until", "switch-ingress")
	s.dieWhen(mortal.Move, func(j *journal.Journal) bool { return j.Members[0].Old != nil })
	s.patch(s.deployment(s.to, "web"), `{"spec":{"revisionHistoryLimit":4}}`)

	assert.Contains(t, s.modelStatusOf("--all").Next, "handover move --all --from "+s.from+" --to "+s.to+" --accept differences")
}

func TestChangesToACopyChooseNoRightsToCarry(t *testing.T) {
	s := newChangesScene(t, changesWeb+changesLeader)
	account := "{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}"
	s.create(s.from, account+"\n---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer}, "+
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: deployer, namespace: "+s.from+"}]}")
	s.must("move", "--until", "observe", "--carry", "rbac")
	s.create(s.to, account)
	s.patch(s.deployment(s.to, "web"), `{"spec":{"template":{"spec":{"serviceAccountName":"deployer"}}}}`)
	s.remove(s.deployment(s.from, "web"))

	s.must("move", "--accept", "differences")
	assert.Nil(t, get[rbacv1.RoleBinding](s.scene, s.to, "deployer"))
}

func TestChangesThatPutAnAdoptedRouteToOtherUsePauseTheMove(t *testing.T) {
	s := adoptedRouteScene(t)
	s.must("move", "--weights=100", "--until", "deploy")
	s.patch(s.httpRoute(s.to), `{"spec":{"rules":[{"matches":[{"path":{"value":"/other"}}],"backendRefs":[{"name":"other","port":80}]}]}}`)
	other := s.httpRoute(s.to).Object["spec"]

	s.refuses("move", "--weights=100")
	assert.Equal(t, other, s.httpRoute(s.to).Object["spec"])
	assert.NotNil(t, s.httpRoute(s.from))
}
