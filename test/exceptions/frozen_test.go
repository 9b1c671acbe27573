package exceptions_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
	gw "example.com/handover/test/gatewaytest"
)

const frozen = "An exception let this route in, and has ended. It can be removed, but not changed."

// routeKind makes the same route as an Ingress or as an HTTPRoute.
type routeKind struct {
	name string
	make func(id, gateway, host, path string) client.Object
	// repoints are JSON patches that each send its requests elsewhere.
	repoints []string
}

var routeKinds = []routeKind{
	{"Ingress", func(id, _, host, path string) client.Object { return gw.Ingress(id, "nginx", host, path) }, []string{
		`[{"op": "replace", "path": "/spec/rules/0/http/paths/0/backend/service/name", "value": "other"}]`,
		`[{"op": "replace", "path": "/spec/rules/0/http/paths/0/backend/service/port/number", "value": 81}]`,
	}},
	{"HTTPRoute", func(id, gateway, host, path string) client.Object { return gw.HTTP(id, gateway, host, path) }, []string{
		`[{"op": "replace", "path": "/spec/rules/0/backendRefs/0/name", "value": "other"}]`,
		`[{"op": "replace", "path": "/spec/rules/0/backendRefs/0/port", "value": 81}]`,
		`[{"op": "add", "path": "/spec/rules/0/filters", "value": [{"type": "URLRewrite", "urlRewrite": {"hostname": "other.test"}}]}]`,
	}},
}

// contest is a holder with the route "web", and a namespace that wants it.
type contest struct {
	*testing.T
	kind                         routeKind
	holder, taker, gateway, host string
}

func newContest(t *testing.T, kind routeKind) contest {
	t.Helper()
	s := contest{T: t, kind: kind, holder: c.Namespace(t, "holder"), taker: c.Namespace(t, "taker")}
	s.gateway, s.host = s.holder+"/edge", s.holder+".example.com"
	require.NoError(t, c.Client.Create(t.Context(), gw.Gateway(s.gateway, "edge", "web HTTP 80")))
	s.create(s.holder+"/web", "/")
	return s
}

func (s contest) route(id, path string) client.Object {
	return s.kind.make(id, s.gateway, s.host, path)
}

func (s contest) create(id, path string) {
	s.Helper()
	require.NoError(s, c.Client.Create(s.Context(), s.route(id, path)))
}

func (s contest) patch(namespace, patch string, options ...client.PatchOption) error {
	return c.Client.Patch(s.Context(), s.route(namespace+"/web", "/"), client.RawPatch(types.JSONPatchType, []byte(patch)), options...)
}

func (s contest) tryRepointing(namespace string) error {
	return s.patch(namespace, s.kind.repoints[0], client.DryRunAll)
}

// invent sends the review of a creation that never happens, which must get as far as a record.
func (s contest) invent(id, path string) {
	s.Helper()
	object, in := s.route(id, path), &inventor{t: s.T}
	object.SetUID(uuid.NewUUID())
	in.send(admissionv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind(object.GetObjectKind().GroupVersionKind()), Namespace: object.GetNamespace(), Name: object.GetName(),
		Operation: admissionv1.Create, Object: runtime.RawExtension{Raw: []byte(manifestOf(s.T, object))},
	}, invented)
	require.EqualValues(s, 1, in.recorded.Load())
}

func (s contest) revoke(namespace string) {
	s.Helper()
	kubectl(s.T, "label", "namespace", namespace, policy.LabelException+"-")
}

// awaitEvents returns a namespace's Events of one reason, once there is one.
func awaitEvents(t *testing.T, namespace, reason string) []corev1.Event {
	t.Helper()
	var events corev1.EventList
	cluster.Eventually(t, "there is an Event", func(ctx context.Context) error {
		err := c.Client.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"reason": reason})
		if err == nil && len(events.Items) == 0 {
			return fmt.Errorf("none is %s", reason)
		}
		return err
	})
	return events.Items
}

// Not in parallel: another test's prune would take its expired exception.
func TestWhatAnEndedExceptionLetInCanBeRemovedAndNotRepointed(t *testing.T) {
	for _, kind := range routeKinds {
		for ending, end := range map[string]func(contest){
			"revoked": func(s contest) { handover(s.T, granter, "exception", "revoke", s.taker) },
			"expired": func(s contest) { grant(s.T, s.taker, -time.Second) },
			"narrowed": func(s contest) {
				terms := exception.Terms{Expires: time.Now().Add(time.Hour), Reason: "OPS-1", Hosts: []string{"other.test"}}
				require.NoError(s, exception.Grant(s.Context(), granter.Client, s.taker, terms))
			},
		} {
			t.Run(kind.name+" "+ending, func(t *testing.T) {
				s := newContest(t, kind)
				grant(t, s.taker, time.Hour)
				s.create(s.taker+"/web", "/")
				awaitSettled(t, s.taker, 2)
				require.NoError(t, s.tryRepointing(s.taker), "the exception lasts")

				end(s)
				for _, patch := range kind.repoints {
					assert.ErrorContains(t, s.patch(s.taker, patch), frozen, patch)
					assert.NoError(t, s.patch(s.holder, patch), "the holder: %s", patch)
				}
				assert.ErrorContains(t, c.Client.Create(t.Context(), s.route(s.taker+"/twin", "/")), "is already served by")
				for _, path := range []string{"/login", "=/.well-known/acme-challenge/token"} {
					assert.ErrorContains(t, c.Client.Create(t.Context(), s.route(s.taker+"/more", path)), "-takeover: ", path)
				}
				assert.NoError(t, s.patch(s.taker, `[{"op": "add", "path": "/metadata/labels", "value": {"team": "a"}}]`))
				assert.NoError(t, c.Client.Delete(t.Context(), s.route(s.taker+"/web", "/")))
			})
		}
	}
}

func TestAUseFreezesBeforeItsRecordIsSettled(t *testing.T) {
	onRecords(t, "patch", cluster.Cut)
	for _, kind := range routeKinds {
		s := newContest(t, kind)
		grant(t, s.taker, time.Hour)
		s.create(s.taker+"/web", "/")
		require.NoError(t, s.patch(s.taker, `[{"op": "add", "path": "/metadata/labels", "value": {"team": "a"}}]`))
		s.revoke(s.taker)
		assert.ErrorContains(t, s.tryRepointing(s.taker), frozen, kind.name)
		assert.Contains(t, records(t, s.taker), "used by admin: admitted")
	}
}

func TestAnInventedUseNeitherFreezesNorThaws(t *testing.T) {
	t.Parallel()
	for _, kind := range routeKinds {
		s := newContest(t, kind)
		grant(t, s.taker, time.Hour)
		s.create(s.taker+"/web", "/")
		s.revoke(s.taker)

		// A real use by the holder, as in a rollback, would make the two change places.
		grant(t, s.holder, time.Hour)
		s.invent(s.holder+"/back", "/")
		s.revoke(s.holder)
		assert.NoError(t, s.tryRepointing(s.holder), kind.name)
		assert.ErrorContains(t, s.tryRepointing(s.taker), frozen, kind.name)

		require.NoError(t, c.Client.Delete(t.Context(), s.route(s.holder+"/web", "/")))
		grant(t, s.holder, time.Hour)
		s.create(s.holder+"/web", "/")
		s.revoke(s.holder)
		assert.ErrorContains(t, s.tryRepointing(s.holder), frozen, kind.name)
		assert.NoError(t, s.tryRepointing(s.taker), kind.name)
	}
}

func TestTheHolderHearsOfAStoredUseAndOfNoOther(t *testing.T) {
	t.Parallel()
	for _, kind := range routeKinds {
		s := newContest(t, kind)
		grant(t, s.taker, time.Hour)
		s.invent(s.taker+"/invented", "/")
		require.NoError(t, c.Client.Create(t.Context(), s.route(s.taker+"/dry-run", "/"), client.DryRunAll))
		s.create(s.taker+"/web", "/login")

		// A replica sends its Events in order, so one for the earlier reviews would be there by now.
		held := s.route(s.holder+"/web", "/")
		require.NoError(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(held), held))
		told := awaitEvents(t, s.holder, "RouteShared")
		require.Len(t, told, 1)
		assert.Equal(t, []any{kind.name, held.GetUID()}, []any{told[0].InvolvedObject.Kind, told[0].InvolvedObject.UID})
		assert.Contains(t, told[0].Message, kind.name+" "+s.taker+"/web was admitted by its namespace's exception: "+s.host+"/login")
		assert.False(t, slices.ContainsFunc(awaitEvents(t, s.taker, "AdmittedByException"), func(e corev1.Event) bool { return e.InvolvedObject.Name != "web" }))
	}
}
