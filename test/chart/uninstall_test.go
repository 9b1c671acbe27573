package chart_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

// helmRelease is the chart under real Helm, with replicas that answer.
type helmRelease struct {
	*testing.T
	program, chart string
	webhook        *cluster.Webhook
}

// installWithHelm has Helm take over a running webhook, from a copy of the chart that differs only in calling it on loopback.
func installWithHelm(t *testing.T, program string) *helmRelease {
	webhook, err := c.InstallWebhook(t.Context(), cluster.WebhookOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, webhook.Uninstall(context.WithoutCancel(t.Context()))) })
	dir := t.TempDir()
	r := &helmRelease{t, cluster.Program(t, program), filepath.Join(dir, "handover"), webhook}
	require.NoError(t, r.helm("package", cluster.ChartDir(), "--destination", dir).Err)
	c.Shell(t, dir, "tar -xzf handover-*.tgz")

	onLoopback := r.kubectl("get", "validatingwebhookconfiguration", "handover", "--output=jsonpath={.webhooks}")
	require.NoError(t, os.WriteFile(filepath.Join(r.chart, "templates", "webhook-configuration.yaml"), []byte(
		"apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {name: handover}\nwebhooks: "+onLoopback), 0o600))
	require.NoError(t, r.helm("install", "handover", r.chart, "--take-ownership", "--set=tls.secretName=local-tls", "--set-file=tls.caBundle=-").Err)
	return r
}

func (r *helmRelease) helm(args ...string) cluster.Result {
	return c.Exec(r.Context(), string(c.CA.PEM), r.program, append(args, "--namespace", cluster.ReleaseNamespace)...)
}

func (r *helmRelease) kubectl(args ...string) string {
	r.Helper()
	result := c.Kubectl(r.Context(), "", args...)
	require.NoError(r, result.Err)
	return result.Stdout
}

// objects names those of the release, with their UIDs.
func (r *helmRelease) objects() string {
	return r.kubectl("get", "--namespace", cluster.ReleaseNamespace, "--selector=app.kubernetes.io/name=handover", "--no-headers",
		"--output=custom-columns=:.kind,:.metadata.name,:.metadata.uid", "validatingwebhookconfigurations,validatingadmissionpolicies,"+
			"validatingadmissionpolicybindings,clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,configmaps,services,deployments")
}

// awaitRefusal waits until the API server would answer an uninstall so, or allow it if ending is empty.
func (r *helmRelease) awaitRefusal(ending string) {
	r.Helper()
	cluster.Eventually(r, "the refusal ends in "+ending, func(ctx context.Context) error {
		roster := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.ReleaseNamespace, Name: "handover-bridges"}}
		err := client.IgnoreNotFound(c.Client.Delete(ctx, roster, client.DryRunAll))
		if err == nil && ending != "" {
			return errors.New("it is allowed")
		} else if err != nil && (ending == "" || !strings.HasSuffix(err.Error(), ending)) {
			return err
		}
		return nil
	})
}

// refusedUninstall returns the commands that Helm prints, and requires the release to be as it was.
func (r *helmRelease) refusedUninstall() string {
	r.Helper()
	before, refused := r.objects(), r.helm("uninstall", "handover")
	require.Error(r, refused.Err)
	assert.Contains(r, refused.Stderr, "bridges would go stale, and their old names would stop answering. Nothing was uninstalled. To uninstall regardless, add --no-hooks.")
	assert.Equal(r, before, r.objects())
	assert.Contains(r, r.helm("list", "--output=json").Stdout, `"status":"deployed"`)
	_, commands, _ := strings.Cut(refused.Stderr, "First end each bridge: ")
	return strings.TrimSpace(commands)
}

// application is some Services that are ready to move.
type application struct {
	*testing.T
	from, to string
}

func newApplication(t *testing.T, name string, services ...string) application {
	a := application{t, c.Namespace(t, name), c.Namespace(t, name+"-new")}
	var manifest strings.Builder
	for _, service := range services {
		fmt.Fprintf(&manifest, `---
{apiVersion: v1, kind: Service, metadata: {name: %[1]s}, spec: {selector: {app: %[1]s}, ports: [{port: 80}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: "example.com/web:1"}]}}}}
`, service)
	}
	c.Apply(t, a.from, manifest.String())
	require.NoError(t, c.Kubectl(t.Context(), "", "rollout", "status", "deployments", "--namespace", a.from).Err)
	return a
}

func (a application) run(verb string, args ...string) {
	a.Helper()
	if args = append([]string{verb, "--from", a.from, "--settle=0s", "--drain=0s"}, args...); verb != "rollback" {
		args = append(args, "--to", a.to, "--soak=0s")
	}
	result := c.Handover(a.Context(), "y\n", args...)
	require.NoError(a, result.Err, result.Stdout)
}

func assertAlias(t *testing.T, name, namespace, target string) {
	t.Helper()
	var service corev1.Service
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &service))
	assert.Equal(t, name+"."+target+".svc.cluster.local", service.Spec.ExternalName)
}

// confirming answers the prompts, and shortens the soak of a move that the commands finish.
const confirming = `handover() { if [ "$1" = move ]; then set -- "$@" --soak=0s --settle=0s --drain=0s; fi; echo y | command handover "$@"; }` + "\n"

func TestAnUninstallIsRefusedUntilThePrintedCommandsHaveEndedEachBridge(t *testing.T) {
	r := installWithHelm(t, "helm")
	set, paused, undone, exported := newApplication(t, "a", "cart", "web"), newApplication(t, "b", "web"), newApplication(t, "c", "web"), newApplication(t, "d", "web")
	set.run("move", "--all")
	paused.run("move", "web", "--until=forward")
	undone.run("move", "web")
	undone.run("rollback", "web")
	dir := t.TempDir()
	exported.run("plan", "web", "--export", dir)
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	for _, folder := range folders {
		c.TakeStep(t, folder)
	}

	commands := strings.Join([]string{
		"handover cleanup --all --from " + set.from + " --to-alias",
		"handover move web --from " + paused.from + " --to " + paused.to,
		"handover cleanup web --from " + paused.from + " --to-alias",
		"handover cleanup web --from " + undone.from + " --to-alias",
		"kubectl patch service web --namespace " + exported.from + ` --patch '{"spec":{"type":"ExternalName","externalName":"web.` + exported.to + `.svc.cluster.local"}}'`,
	}, "; ")
	r.awaitRefusal("Make kubectl's changes in Git too. First end each bridge: " + commands)
	printed := r.refusedUninstall()
	require.Equal(t, commands, printed)
	require.NoError(t, r.helm("upgrade", "handover", r.chart, "--reset-then-reuse-values").Err)
	assert.Contains(t, r.helm("upgrade", "handover", r.chart, "--reset-then-reuse-values", "--set=webhook.enabled=false").Stderr, "end each bridge: "+commands)

	assert.Contains(t, c.Handover(t.Context(), "", "cleanup", "web", "--from", set.from, "--to-alias").Stderr, "Run: handover cleanup --all --from "+set.from+" --to-alias\n")
	c.Shell(t, dir, confirming+printed)
	assertAlias(t, "cart", set.from, set.to)
	for _, a := range []application{set, paused, exported, {t, undone.to, undone.from}} {
		assertAlias(t, "web", a.from, a.to)
	}
	r.awaitRefusal("")
	require.NoError(t, r.helm("uninstall", "handover", "--wait").Err)
	assert.Empty(t, r.objects())
}

func TestHelm3IsRefusedToo(t *testing.T) {
	r, a := installWithHelm(t, "helm3"), newApplication(t, "web", "web")
	a.run("move", "web")
	r.kubectl("delete", "moves", "--selector=policy.example.com/move-from="+a.from)
	r.awaitRefusal("First end each bridge: handover cleanup web --from " + a.from + " --to-alias")
	printed := r.refusedUninstall()
	require.NoError(t, r.helm("upgrade", "handover", r.chart, "--reset-then-reuse-values").Err)

	c.Shell(t, t.TempDir(), confirming+printed)
	assertAlias(t, "web", a.from, a.to)
	r.awaitRefusal("")
	require.NoError(t, r.helm("uninstall", "handover", "--wait").Err)
	assert.Empty(t, r.objects())
}

func TestWithTheWebhookDownAnUninstallIsRefusedUnlessForced(t *testing.T) {
	r, a := installWithHelm(t, "helm"), newApplication(t, "web", "web")
	a.run("move", "web")
	r.awaitRefusal("bridge: handover cleanup web --from " + a.from + " --to-alias")
	r.webhook.Replicas[0].Kill()
	r.refusedUninstall()

	roster := []string{"configmap", "handover-bridges", "--namespace", cluster.ReleaseNamespace}
	listing := append([]string{"get", "--output=jsonpath={.data.commands}"}, roster...)
	commands := r.kubectl(listing...)
	r.kubectl(append([]string{"patch", fmt.Sprintf(`--patch={"data": {"commands": %q}}`, strings.Repeat(commands, 100))}, roster...)...)
	_, list, _ := strings.Cut(r.helm("uninstall", "handover").Stderr, "List the commands that end them: ")
	require.NotEmpty(t, list, "they are too many for one message")

	require.NoError(t, r.helm("uninstall", "handover", "--no-hooks", "--wait").Err)
	assert.Empty(t, r.objects())
	cluster.Eventually(t, "the API server has let go of the webhook", func(ctx context.Context) error {
		return c.Client.Create(ctx, alias(a.from, "probe"), client.DryRunAll)
	})
	c.Shell(t, t.TempDir(), confirming+`eval "$(`+strings.TrimSpace(list)+` | uniq)"`)
	assertAlias(t, "web", a.from, a.to)

	require.NoError(t, r.webhook.Upgrade(t.Context(), cluster.WebhookOptions{}))
	cluster.Eventually(t, "a new replica deletes the old list", func(ctx context.Context) error {
		if c.Kubectl(ctx, "", listing...).Err == nil {
			return errors.New("it is still there")
		}
		return nil
	})
}
