package move

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/cli"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/test/cluster"
	"example.com/handover/test/netpolicy"
)

// calling is a Service and a Deployment whose pods call other Services by their bare names.
func calling(name string, callees ...string) string {
	var variables []string
	for i, callee := range callees {
		variables = append(variables, fmt.Sprintf(`{name: URL_%d, value: "http://%s:80/"}`, i, callee))
	}
	return podsOf("Deployment", name, "", "env: ["+strings.Join(variables, ", ")+"],") + serviceOf(name, name, "")
}

func (s *scene) target(suffix string) string { return s.to + "-" + suffix }

// moveFile takes entries in which ~ stands for the start of the scene's targets.
func (s *scene) moveFile(defaults string, entries ...string) string {
	return s.saved(fmt.Sprintf("version: 1\nfrom: %s\n%s\nmoves: [%s]\n", s.from, defaults, strings.ReplaceAll(strings.Join(entries, ", "), "~", s.target(""))))
}

func (s *scene) saved(text string) string {
	file := filepath.Join(s.TempDir(), "moves.yaml")
	require.NoError(s, os.WriteFile(file, []byte(text), 0o600))
	return file
}

// onFile runs a verb with no waiting but for facts, and requires its exit code.
func (s *scene) onFile(answer, file string, code int, verb string, more ...string) result {
	s.Helper()
	args := slices.Concat([]string{verb, "-f", file}, more)
	if verb == "plan" || verb == "move" {
		args = append(args, "--soak=0s")
	}
	if verb != "cleanup" {
		args = append(args, "--settle=0s", "--dns-ttl=0s", "--drain=0s", "--timeout=3m")
	}
	got := s.run(answer, args...)
	require.Equal(s, code, got.code, "%v: %s", args, got)
	return got
}

// results runs a verb, agrees once, and returns each move as "name result".
func (s *scene) results(file string, code int, verb string, more ...string) (all []string) {
	s.Helper()
	var summary struct {
		Moves []struct{ Name, Result string }
	}
	got := s.onFile("y\n", file, code, verb, append(more, "-o", "json")...)
	require.NoError(s, json.Unmarshal([]byte(got.stdout), &summary), got)
	for _, m := range summary.Moves {
		all = append(all, m.Name+" "+m.Result)
	}
	return all
}

// assertCallsReach takes a bare name, as the pods of a namespace resolve it.
func (s *scene) assertCallsReach(caller, name, callee string) {
	s.Helper()
	r := routing{s.Client, []string{s.from, caller, callee}}
	cluster.Eventually(s, fmt.Sprintf("%s leads from %s to %s", name, caller, callee), func(ctx context.Context) error {
		if found, err := r.leadsTo(ctx, serviceName(name, caller)); err != nil || !slices.Equal(found, []string{callee}) {
			return fmt.Errorf("it leads to %v (%v)", found, err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}

func TestANamespaceIsEmptiedFromItsSurvey(t *testing.T) {
	t.Parallel()
	s, chart := emptyScene(t, c), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: shop, version: 1.0.0}"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), []byte(calling("cart", "auth")+podsOf("Deployment", "mailer", "", "")+
		strings.Replace(podsOf("Deployment", "watcher", "", ""), "tolerations:", "serviceAccountName: watcher, tolerations:", 1)+`---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: watcher}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: watcher}, subjects: [{kind: ServiceAccount, name: watcher}],
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}
`), 0o600))
	s.helm("install", "shop", chart, "--namespace", s.from)
	data := s.disk(s.from, "data-auth-0")
	labelled := func(manifest string) string {
		return strings.Replace(manifest, "tier: back", "app.kubernetes.io/part-of: tools", 1)
	}
	s.create(s.from, databaseOf("")+serviceOf("auth", "auth", "")+labelled(calling("wiki", "cart"))+labelled(podsOf("Deployment", "indexer", "", ""))+
		ingressOf("site", s.host, "/=wiki", "/cart=cart")+"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: stray}}\n")
	s.awaitBound(data)
	s.eventuallyRuns(s.from, map[string]int{"auth": 1, "cart": 1, "mailer": 1, "watcher": 1, "wiki": 1, "indexer": 1})

	table, spaces := s.run("", "survey", s.from), regexp.MustCompile(` +`)
	require.Equal(t, 1, table.code, table)
	for _, line := range []string{
		"auth blocked: downtime restart data-auth-0 - -", "shop ready, after auth none - auth rbac,neighbours", "tools ready, after shop none - shop neighbours",
		"These belong to none of them, and would stay:\nAPPLICATION KIND NAME NOTE\n- ConfigMap stray",
	} {
		assert.Contains(t, spaces.ReplaceAllString(table.stdout, " "), "\n"+line)
	}
	assert.Contains(t, spaces.ReplaceAllString(s.run("", "audit", "--left-in", s.from).stdout, " "), "\nshop,tools Ingress.networking.k8s.io site")

	draft := s.run("", "survey", s.from, "-o", "movefile")
	require.Equal(t, 0, draft.code, draft)
	assert.Contains(t, s.onFile("y\n", s.saved(draft.stdout), 2, "move").stderr, "a target is still to be chosen")
	edited := regexp.MustCompile(`to: <(.*)>`).ReplaceAllString(draft.stdout, "to: "+s.target("$1"))
	assert.Equal(t, []string{"auth blocked", "shop held", "tools held"}, s.results(s.saved(edited), 1, "move"))
	assert.Empty(t, s.moves())

	key := regexp.MustCompile(`# Mend, or accept (\S+): .*`)
	file := s.saved(key.ReplaceAllString(edited, "accept: [$1]"))
	s.onFile("", file, 0, "plan")
	assert.Equal(t, []string{"auth done", "shop done", "tools done"}, s.results(file, 0, "move"))
	assert.Contains(t, s.run("", "survey", s.from).stdout, "moved to "+s.target("shop"))
	assert.Equal(t, []string{"tools done", "shop done", "auth done"}, s.results(file, 0, "cleanup", "--purge"))
	assert.Equal(t, []string{"auth done", "shop done", "tools done"}, s.results(file, 0, "move"))

	s.assertCallsReach(s.target("shop"), "auth", s.target("auth"))
	s.assertCallsReach(s.target("tools"), "cart", s.target("shop"))
	assert.NotNil(t, s.ingress(s.target("shop"), "site-cart"))
	assert.NotNil(t, s.ingress(s.target("tools"), "site"))
	s.assertIntact(disk{s.target("auth"), data.claim, data.folder})
	s.eventuallyRuns(s.from, map[string]int{})
	left := s.run("", "audit", "--left-in", s.from)
	assert.Regexp(t, `still holds 1 object.\n\n.*\n- +ConfigMap +stray`, left.stdout)
}

// auth and cart call each other, and share a target. The namespace lets only its own pods talk.
func TestSeveralMovesKeepTheirNamesAndPoliciesAndRollBackInReverse(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.create(s.from, calling("web", "auth")+calling("auth", "cart")+calling("cart", "auth")+ingressOf("site", s.host, "/=web", "/cart=cart")+`---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: inside}, spec: {podSelector: {}, policyTypes: [Ingress, Egress],
  ingress: [{from: [{podSelector: {}}]}], egress: [{to: [{podSelector: {}}]}]}}`)
	s.eventuallyRuns(s.from, map[string]int{"web": 1, "auth": 1, "cart": 1})
	file := s.moveFile("carry: [network-policy]", "{service: web, to: ~front}", "{service: auth, to: ~back}", "{service: cart, to: ~back}")
	assertServes := func(front, back string) {
		t.Helper()
		s.assertCallsReach(front, "auth", back)
		s.assertCallsReach(back, "auth", back)
		s.assertCallsReach(back, "cart", back)
		network := netpolicy.Network{Namespaces: map[string]map[string]string{}}
		for _, name := range []string{s.from, s.target("front"), s.target("back")} {
			var policies networkingv1.NetworkPolicyList
			require.NoError(t, s.Client.List(t.Context(), &policies, client.InNamespace(name)))
			network.Policies, network.Namespaces[name] = append(network.Policies, policies.Items...), map[string]string{corev1.LabelMetadataName: name}
		}
		pod := func(namespace, app string) netpolicy.Pod {
			return netpolicy.Pod{Namespace: namespace, Labels: map[string]string{"app": app}}
		}
		assert.True(t, network.Allows(pod(front, "web"), pod(back, "auth"), 80))
		assert.True(t, network.Allows(pod(back, "auth"), pod(back, "cart"), 80))
		assert.False(t, network.Allows(pod(s.target("front"), "stranger"), pod(back, "auth"), 80))
	}

	assert.Contains(t, s.onFile("n\n", file, 1, "move").stderr, "Move 3 applications, in this order? [y/N] error: nothing was changed")
	assert.Empty(t, s.moves())
	moved := s.onFile("y\n", file, 0, "move")
	assert.Regexp(t, `(?s)\[1/3\] cart.*\[2/3\] auth.*\[3/3\] web`, moved.stderr)
	assertServes(s.target("front"), s.target("back"))
	assert.Regexp(t, `\nweb +\S+ +\S+-front +moved +-\n`, s.onFile("", file, 0, "status").stdout)

	assert.Equal(t, []string{"web done", "auth done", "cart done"}, s.results(file, 0, "rollback"))
	assertServes(s.from, s.from)
	assert.ElementsMatch(t, []string{"/", "/cart"}, strings.Fields(s.Kubectl(t.Context(), "", "get", "ingress", "site", "-n", s.from, "-o", "jsonpath={..paths[*].path}").Stdout))

	s.results(file, 0, "move")
	s.results(file, 0, "cleanup", "--purge")
	assertServes(s.target("front"), s.target("back"))
	var policies networkingv1.NetworkPolicyList
	require.NoError(t, s.Client.List(t.Context(), &policies, client.InNamespace(s.from)))
	assert.Len(t, policies.Items, 1, "what joined the namespaces has gone")
}

func TestAMoveThatFailsStopsOnlyItsCallersAndTheFileGoesOnLater(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.create(s.from, calling("web", "auth")+calling("auth")+calling("wiki")+serviceOf("wiki-admin", "wiki", ""))
	s.eventuallyRuns(s.from, map[string]int{"web": 1, "auth": 1, "wiki": 1})

	shared := s.moveFile("", "{service: auth, to: ~auth}", "{service: wiki, to: ~wiki}", "{service: wiki-admin, to: ~admin}")
	assert.Contains(t, s.onFile("y\n", shared, 2, "move").stderr, "the moves wiki and wiki-admin both take Service "+s.from+"/wiki")
	assert.Contains(t, s.onFile("y\n", shared, 2, "rollback").stderr, "no move is recorded for anything in the file")
	assert.Contains(t, s.onFile("y\n", shared, 2, "move", "auth").stderr, "give no other selection")
	assert.Empty(t, s.moves())

	healthy := filepath.Join(t.TempDir(), "healthy")
	entries := []string{"{service: web, to: ~web}", fmt.Sprintf("{service: auth, to: ~auth, gateCommands: [test -e %s]}", healthy), "{service: wiki, to: ~wiki}"}
	file := s.moveFile("", entries...)
	assert.Equal(t, []string{"auth stopped", "web held", "wiki done"}, s.results(file, 1, "move"))
	s.assertCallsReach(s.from, "auth", s.from)
	s.assertCallsReach(s.from, "wiki", s.target("wiki"))
	assert.Nil(t, s.namespace(s.target("web")))

	require.NoError(t, os.WriteFile(healthy, nil, 0o600))
	assert.Equal(t, []string{"auth done", "web done", "wiki done", "absent failed"}, s.results(s.moveFile("", append(entries, "{service: absent, to: ~x}")...), 2, "move"))
	s.assertCallsReach(s.target("web"), "auth", s.target("auth"))
	s.results(file, 0, "cleanup", "--remove-alias")
	assert.Nil(t, s.service(s.from, "auth"))
	s.assertCallsReach(s.target("web"), "auth", s.target("auth"))
}

func TestASurveyWritesNothingAndAgreesWithEachPlan(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	mounting := func(name string) string {
		return strings.Replace(podsOf("Deployment", name, "", "volumeMounts: [{name: files, mountPath: /files}],"), "tolerations:",
			"volumes: [{name: files, persistentVolumeClaim: {claimName: files}}], tolerations:", 1)
	}
	files := s.disk(s.from, "files")
	s.create(s.from, podsOf("Deployment", "0x", "", `args: ["http://plain"],`)+calling("plain")+serviceOf("plain-admin", "plain", "")+
		claimOf("files", "")+mounting("reader")+mounting("writer")+
		podsOf("Deployment", "lacking", "", "envFrom: [{configMapRef: {name: absent}}],")+
		podsOf("Deployment", "linked", "", `args: ["$(PLAIN_SERVICE_HOST)"],`)+
		"---\n{apiVersion: v1, kind: Pod, metadata: {name: bare, labels: {app: bare}}, spec: {containers: [{name: main, image: example.com/bare}]}}\n"+serviceOf("bare", "bare", ""))
	s.awaitBound(files)
	s.eventuallyRuns(s.from, map[string]int{"0x": 1, "plain": 1, "reader": 1, "writer": 1, "lacking": 1, "linked": 1, "bare": 1})
	proxy, err := s.Proxy(s.Access)
	require.NoError(t, err)
	s.user = proxy.Access

	type blockers []struct{ ID, Subject string }
	var survey struct {
		Applications []struct {
			Name, Verdict string
			Selection     struct{ Names []string }
			Neighbours    []string
			Blockers      blockers
		}
	}
	require.NoError(t, json.Unmarshal([]byte(s.run("", "survey", s.from, "-o", "json").stdout), &survey))
	draft := s.run("", "survey", s.from, "-o", "movefile").stdout
	assert.Zero(t, proxy.Writes())
	assert.Contains(t, s.onFile("", s.saved(regexp.MustCompile(`<.*>`).ReplaceAllString(draft, s.to)), 1, "plan").stdout, "\n0x ")
	var rows []string
	for _, a := range survey.Applications {
		rows = append(rows, fmt.Sprint(a.Selection.Names, " ", a.Verdict))
		var plan struct{ Findings []preflight.Finding }
		got := s.expectOf(strings.Join(a.Selection.Names, " "), map[string]int{"blocked": 1}[a.Verdict], "plan", "--to", s.target("x"), "--neighbour", strings.Join(a.Neighbours, ","), "-o", "json")
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &plan))
		var planned blockers
		for _, f := range plan.Findings {
			if f.Blocks {
				planned = append(planned, blockers{{f.ID, f.Subject}}...)
			}
		}
		assert.Equal(t, planned, a.Blockers, a.Name)
	}
	assert.Equal(t, []string{
		"[deployment/0x] ready", "[bare] blocked", "[deployment/lacking] blocked", "[deployment/linked] blocked", "[plain plain-admin] ready",
		"[deployment/reader deployment/writer] blocked",
	}, rows)
	assert.Equal(t, 2, s.run("", "survey", s.target("absent")).code)
}

// answering changes the cluster while the user is being asked.
type answering func()

func (meanwhile answering) Read(p []byte) (int, error) {
	meanwhile()
	return copy(p, "y\n"), io.EOF
}

func TestOneConfirmationCoversOnlyWhatItShowedAndAPausedMoveKeepsItsIngress(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.create(s.from, workloadOf("auth", "example.com/auth:1")+workloadOf("cart", "example.com/cart:1")+podsOf("Deployment", "mailer", "", "")+
		ingressOf("site", s.host, "/login=auth", "/cart=cart"))
	s.eventuallyRuns(s.from, map[string]int{"auth": 1, "cart": 1, "mailer": 1})
	file := s.moveFile("soak: 0s\nsettle: 0s\ndrain: 0s", "{service: auth, to: ~auth, gateCommands: [exit 2]}", "{service: cart, to: ~cart}", "{name: back, selector: tier=back, to: ~back}")

	var output strings.Builder
	code := cli.Run(t.Context(), []string{"handover", "--kubeconfig", s.Kubeconfig, "move", "-f", file}, genericiooptions.IOStreams{
		In: answering(func() {
			s.Kubectl(t.Context(), podsOf("Deployment", "newcomer", "", ""), "create", "-n", s.from, "-f", "-")
		}), Out: &output, ErrOut: &output,
	})
	assert.Equal(t, 1, code, output.String())
	assert.Regexp(t, `\nauth .* stopped: moving.*\ncart .* held +waits for auth\nback .* blocked +its plan has changed .*Deployment/newcomer`, output.String())
	assert.Len(t, s.moves(), 1)
}

// BenchmarkSurvey has the built CLI survey 50 applications, and plan them as one set. Each has a ConfigMap and a
// host, and calls the one before it.
func BenchmarkSurvey(b *testing.B) {
	const applications = 50
	s, running := emptyScene(b, c), map[string]int{}
	for i := range applications {
		name := fmt.Sprint("app-", i)
		running[name] = 1
		s.create(s.from, podsOf("Deployment", name, "", "envFrom: [{configMapRef: {name: "+name+"}}],")+serviceOf(name, name, "")+ingressOf(name, name+"."+s.host, "/="+name)+
			fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {URL: 'http://app-%d'}}\n", name, max(0, i-1)))
	}
	s.eventuallyRuns(s.from, running)
	binary, take, totals := cluster.Binary(b, "handover"), s.countRequests(), map[string]float64{}
	for b.Loop() {
		for _, args := range [][]string{{"survey", s.from}, {"plan", "--all", "--from", s.from, "--to", s.target("all")}} {
			began := time.Now()
			spent, _ := s.measure(binary, args)
			totals[args[0]+"-s"] += time.Since(began).Seconds()
			totals[args[0]+"-cpu-s"] += spent.Seconds()
			for _, count := range take() {
				totals[args[0]+"-requests"] += float64(count)
			}
		}
	}
	for unit, total := range totals {
		b.ReportMetric(total/float64(b.N), unit)
	}
	b.ReportMetric(totals["survey-s"]/totals["plan-s"], "ratio")
	b.ReportMetric(totals["survey-cpu-s"]/totals["plan-cpu-s"], "cpu-ratio")
}
