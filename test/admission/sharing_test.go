package admission

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/report/check"
	"example.com/handover/internal/shared/manifest"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
	gw "example.com/handover/test/gatewaytest"
)

const challenge = "/.well-known/acme-challenge/token"

// A maker makes an Ingress or an HTTPRoute, which its rule on takeovers guards.
type maker struct {
	takeover string
	make     func(id, host, path string) client.Object
}

var (
	ingresses  = maker{"ingress-takeover: ", func(id, host, path string) client.Object { return gw.Ingress(id, "nginx", host, path) }}
	onTraefik  = maker{"ingress-takeover: ", func(id, host, path string) client.Object { return gw.Ingress(id, "traefik", host, path) }}
	httpRoutes = maker{"route-takeover: ", func(id, host, path string) client.Object { return gw.HTTP(id, sharedGateway, host, path) }}
)

func TestAnIngressIsSharedByThePrintedCommand(t *testing.T) { ingresses.testConsent(t) }

func (m maker) testConsent(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	holder := create(t, m.make(a+"/web", host, "/"))
	refused := func(path string) string {
		return denial(t, c.Client.Create(t.Context(), m.make(b+"/other", host, path)))
	}
	agree := func(path string) {
		message := refused(path)
		require.True(t, strings.HasPrefix(message, m.takeover), message)
		_, command, _ := strings.Cut(message, "Its owner can agree with: ")
		c.Shell(t, "", command)
	}
	agree("/login")
	guest := m.make(b+"/login", host, "/login")
	assert.Empty(t, createWarned(t, guest))
	assert.Contains(t, refused("/"), "is already served")
	assert.Contains(t, refused(challenge), "could obtain the certificate")
	create(t, m.make(a+"/solver", host, challenge))

	sharePaths := func(paths string) []string {
		before := holder.DeepCopyObject().(client.Object)
		return warned(t, func(api client.Client) error {
			return api.Patch(t.Context(), gw.Sharing(holder, "paths="+paths), client.MergeFrom(before))
		})
	}
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(holder), holder))
	assert.Equal(t, []string{m.takeover + `the annotation policy.example.com/share-paths has "login", which does not start with /.`}, sharePaths("login"))
	assert.Empty(t, sharePaths("/login"))
	cluster.Eventually(t, "the narrower consent counts", func(ctx context.Context) error {
		if c.Client.Create(ctx, m.make(b+"/other", host, "/blog"), client.DryRunAll) == nil {
			return fmt.Errorf("%s/blog is admitted", host)
		}
		return nil
	})
	agree("/blog")
	create(t, m.make(b+"/blog", host, "/blog"))
}

func TestAConsentCountsAtOnce(t *testing.T) {
	t.Parallel()
	a, b, domain := teams(t)
	for i := range 30 {
		name, host := fmt.Sprint("web", i), fmt.Sprintf("h%d.%s", i, domain)
		holder := create(t, ingress(a, name, host+"/"))
		require.NoError(t, edit(t, holder, func(object *networkingv1.Ingress) { gw.Sharing(object, "with="+b) }))
		create(t, ingress(b, name, host+"/login"))
	}
}

func TestANamespaceIsLetInByItsLabels(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	create(t, gw.Sharing(ingress(a, "web", host+"/"), "with-selector=env=preview"))
	assert.Contains(t, denial(t, c.Client.Create(t.Context(), ingress(b, "web", host+"/pr-12"))), ingresses.takeover)
	c.Shell(t, "", "kubectl label namespace "+b+" env=preview")
	create(t, ingress(b, "web", host+"/pr-12"))
}

func awaitEvent(t *testing.T, about client.Object, reason, message string) {
	t.Helper()
	cluster.Eventually(t, "there is an Event "+reason, func(ctx context.Context) error {
		var events corev1.EventList
		err := c.Client.List(ctx, &events, client.InNamespace(about.GetNamespace()))
		if err == nil && !slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return e.InvolvedObject.UID == about.GetUID() && e.Reason == reason && strings.HasPrefix(e.Message, message)
		}) {
			return fmt.Errorf("the Events are %+v", events.Items)
		}
		return err
	})
}

func TestASurroundingIngressIsWarnedAndTheOtherIsTold(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	blog := ingress(b, "blog", host+"/blog")
	cached(t, blog)
	warnings := createWarned(t, ingress(a, "web", host+"/"))
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "surrounds "+host+"/blog (class nginx) of Ingress "+b+"/blog, which keeps its traffic.")
	awaitEvent(t, blog, "RouteSurrounded", "Ingress "+a+"/web was admitted around this route")
}

func testListenerSet(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	create(t, gw.HTTP(a+"/web", sharedGateway, host))
	message := denial(t, c.Client.Create(t.Context(), gw.ListenerSet(b+"/own", sharedGateway, "web HTTP 80 "+host)))
	assert.Contains(t, message, "route-takeover: a listener for "+host+" on port 80 on Gateway default/shared would take the traffic and the TLS of HTTPRoute "+a+"/web")
	_, command, _ := strings.Cut(message, "Its owner can agree with: ")
	c.Shell(t, "", command)
	create(t, gw.ListenerSet(b+"/own", sharedGateway, "web HTTP 80 "+host))

	race(t, "duplicate-route", func(i int) []func() error {
		name, listener := fmt.Sprint("/set", i), fmt.Sprintf("web HTTP 80 h%d.%s", i, host)
		return []func() error{
			creating(t.Context(), gw.ListenerSet(a+name, sharedGateway, listener)), creating(t.Context(), gw.ListenerSet(b+name, sharedGateway, listener)),
		}
	})
}

func testAPassedSetIsAdmittedInEveryOrder(t *testing.T) {
	t.Parallel()
	a, b, domain := teams(t)
	site := gw.Site{Namespaces: []string{"default", a, b}, Gateway: sharedGateway, IngressClass: "traefik"}
	offline := check.Cluster{
		Settings: policy.DefaultSettings(), Budget: policy.DefaultNamespaceBudget,
		Existing: []manifest.Object{{Object: gw.Gateway(sharedGateway, "traefik", "web HTTP 80")}},
	}
	// Each order has a domain and names of its own, so that none meets what another left.
	draw := func(seed uint64, order int) []client.Object {
		site.Domain = fmt.Sprintf("s%d-%d.%s", seed, order, domain)
		set := site.RandomSet(rand.New(rand.NewPCG(seed, 0)), 3) //nolint:gosec // seeded on purpose
		for _, object := range set {
			object.SetName(fmt.Sprintf("%s-%d-%d", object.GetName(), seed, order))
		}
		return set
	}
	for seed, passed := uint64(0), 0; passed < *rounds/5; seed++ {
		var applied []manifest.Object
		for _, object := range draw(seed, 0) {
			applied = append(applied, manifest.Object{Object: object})
		}
		report, err := check.Offline(t.Context(), offline, applied)
		require.NoError(t, err)
		if len(report.Violations) > 0 {
			continue
		}
		passed++
		for i, order := range slices.Collect(gw.Orders([]int{0, 1, 2})) {
			set := draw(seed, i)
			for _, next := range order {
				require.NoError(t, c.Client.Create(t.Context(), set[next]), "seed %d, in the order %v", seed, order)
			}
		}
	}
}
