package move

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/test/cluster"
)

const canary, unusedCanary = "c4nary-Pa55word", "unused-canary-value"

// secretScene has a Secret that the pods use, with a password and with settings that they also have literally,
// and one that nothing uses.
func secretScene(t *testing.T) *scene {
	s := emptyScene(t, c)
	s.Apply(t, s.from, fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {password: %s, admin-password: admin, user: admin, tls: "true",
  port: "5432", database: orders_production, upstream: auth, url: "https://login.example.com/realms/shop"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: unused}, stringData: {value: %s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {ROLE: admin, TLS: "true", DB: "db.example.com:5432/orders_production", URL: "https://login.example.com/realms/shop"}}
`, canary, unusedCanary)+ingressOf("auth", s.host, "/=auth"))
	return s.start(strings.Replace(workloadOf("auth", "example.com/auth:1"), "name: main,", "name: main, envFrom: [{secretRef: {name: keys}}, {configMapRef: {name: settings}}],", 1))
}

// assertNoCanary searches some output, the files under dir if it is given, and the scene's Moves.
func (s *scene) assertNoCanary(dir string, outputs ...result) {
	s.Helper()
	all := fmt.Sprint(outputs, s.moves())
	if dir != "" {
		require.NoError(s, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(filepath.Join(dir, path)) // A folder has none.
			all += string(content)
			return err
		}))
	}
	for _, value := range []string{canary, unusedCanary} {
		assert.NotContains(s, all, value)
		assert.NotContains(s, all, base64.RawStdEncoding.EncodeToString([]byte(value)))
	}
}

func (s *scene) kubectlInOld(args ...string) {
	s.Helper()
	require.NoError(s, s.Kubectl(s.Context(), "", append(args, "--namespace", s.from)...).Err)
}

var acceptSecretValue = regexp.MustCompile(`--accept (secret-value:\S+)`)

func TestAnExportThatWouldHoldASecretsValueIsRefused(t *testing.T) {
	t.Parallel()
	s, dir := secretScene(t), t.TempDir()
	s.kubectlInOld("set", "env", "deployment/auth", "DSN=postgres://shop:"+canary+"@db.example.com/shop")
	s.kubectlInOld("rollout", "status", "deployment/auth")
	s.kubectlInOld("patch", "configmap", "settings", "--patch", `{"data": {"BASIC": "`+base64.StdEncoding.EncodeToString([]byte("me:"+unusedCanary))+`"}}`)

	refused := s.expect(1, "plan", "--export", dir)
	assert.Contains(t, refused.stdout, fmt.Sprintf("OBSTACLE The value of key password of Secret %s/keys is in Deployment auth "+
		"(spec.template.spec.containers[0].env[0].value). The export would write it into files meant for Git.", s.from))
	assert.Contains(t, refused.stdout, fmt.Sprintf("The value of key value of Secret %s/unused is in ConfigMap settings (data.BASIC).", s.from))
	s.assertNoCanary(dir, refused, s.expect(1, "plan", "--export", dir, "-o", "json"), s.expect(0, "plan"))
	written, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, written)

	keys := acceptSecretValue.FindAllStringSubmatch(refused.stdout, -1)
	require.Len(t, keys, 2, "the settings are no secret")
	s.expect(1, "plan", "--export", dir, "--accept", keys[0][1])
	s.expect(0, "plan", "--export", t.TempDir(), "--accept", keys[0][1], "--accept", keys[1][1])

	s.kubectlInOld("set", "env", "deployment/auth", "DSN=postgres://shop:$(password)@db.example.com/shop")
	s.kubectlInOld("rollout", "status", "deployment/auth")
	s.kubectlInOld("patch", "configmap", "settings", "--patch", `{"data": {"BASIC": null}}`)
	s.assertNoCanary(dir, s.expect(0, "plan", "--export", dir, "--reason", "rotating "+canary))
}

func TestAnExportRefusesAPasswordThatOnlyHelmsRecordKeepsSecret(t *testing.T) {
	t.Parallel()
	s, chart := emptyScene(t, c), t.TempDir()
	manifest := strings.Replace(workloadOf("auth", "example.com/auth:1"), "name: main,", `name: main, args: ["{{ .Values.db.password }}", "{{ .Values.db.database }}"],`, 1)
	require.NoError(t, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml": {Data: []byte("{apiVersion: v2, name: auth, version: 1.0.0}")}, "templates/all.yaml": {Data: []byte(manifest)},
	}))
	require.NoError(t, s.Helm(t.Context(), "", "install", "auth", chart, "--namespace", s.from, "--set=db.password="+canary+",db.database=orders_production_2").Err)
	refused := s.started().expect(1, "plan", "--export", t.TempDir())
	assert.Contains(t, refused.stdout, "/sh.helm.release.v1.auth.v1 is in Deployment auth (spec.template.spec.containers[0].args[0]). ")
	s.assertNoCanary("", refused)
}

func TestAnExportByAUserWhoCannotListSecretsSaysSo(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Resource == "secrets" && r.Verb == "list" && !strings.Contains(r.HTTP.Header.Get("Accept"), "PartialObjectMetadata") {
			return cluster.Fail(http.StatusForbidden)
		}
		return cluster.Forward
	})
	s.user = proxy.Access
	assert.Contains(t, s.expect(1, "plan", "--export", t.TempDir()).stdout,
		"Could not list secrets in "+s.from+" (forbidden). The export may hold the value of one. To go on anyway, add --accept unseen:secret-value")
	s.expect(0, "plan", "--export", t.TempDir(), "--accept", "unseen:secret-value")
	s.expect(0, "plan")
}

func TestAMoveKeepsNoSecretsValueThatARouteHolds(t *testing.T) {
	t.Parallel()
	s, dir := secretScene(t), t.TempDir()
	s.expect(0, "move", "--until", "deploy")
	s.Apply(t, s.from, strings.Replace(ingressOf("auth", s.host, "/=auth"), "{name: auth}", "{name: auth, annotations: {example.com/header: Bearer "+canary+"}}", 1))
	refused := s.expect(1, "move")
	assert.Contains(t, refused.stdout, "Ingress auth (metadata.annotations.example.com/header). The Move would keep it for a rollback")

	s.kubectlInOld("annotate", "ingress", "auth", "example.com/header-")
	s.patch(s.ingress(s.from, "auth"), fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, corev1.LastAppliedConfigAnnotation, `{"was": "`+canary+`"}`))
	s.assertNoCanary(dir, refused, s.expect(0, "move"), s.expect(0, "status", "-o", "json"))

	settings := view.Unstructured(get[corev1.ConfigMap](s, s.from, "settings"))
	require.Contains(t, s.journal().Bases, "ConfigMap/settings")
	assert.NotContains(t, fmt.Sprint(s.moves()), copies.Digest(workload.Content(settings).Object, ""), "a guess at its content could be checked")
	s.assertNoCanary(dir, s.expect(0, "rollback"))
	assert.NotNil(t, s.ingress(s.from, "auth"))
}

func TestAServerThatRepeatsASecretIsNotQuoted(t *testing.T) {
	t.Parallel()
	s := secretScene(t)
	s.create("", fmt.Sprintf(`
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]},
  validations: [{expression: "false", messageExpression: "'too weak: ' + string(object.data.password)"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s}, spec: {
  policyName: %[1]s, validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}}}}`, s.to))
	cluster.Eventually(t, "the policy repeats a password", func(ctx context.Context) error {
		err := s.Client.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.to, Name: "probe"}, StringData: map[string]string{"password": "a"}}, client.DryRunAll)
		if err != nil && strings.Contains(err.Error(), "too weak: ") {
			return nil
		}
		return errors.Join(errors.New("not yet"), err)
	})
	paused, hidden := s.expect(1, "move"), "too weak: (hidden key password of Secret "+s.from+"/keys)"
	assert.Contains(t, paused.stderr, hidden)
	assert.Contains(t, s.journal().Halt, hidden)
	s.assertNoCanary("", paused, s.expect(0, "status"))
}

func TestAGatesCredentialsAreNeitherPrintedNorKept(t *testing.T) {
	t.Parallel()
	const inPath, inCommand = "a1B2c3D4e5F6g7H8i9", "own-t0ken"
	s := secretScene(t)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Echo", canary) })
	failed := s.expect(1, "move", "--probe", url+"/hooks/"+inPath, "--probe", url+"/"+unusedCanary, "--probe-expect", canary, "--reason", canary,
		"--gate-command", "echo 'Bearer "+inCommand+" and "+canary+" are refused'; exit 1")
	assert.Contains(t, s.journal().Cause, "gate command 1 failed: Bearer (hidden credential of --gate-command) and (hidden key password of Secret "+s.from+"/keys) are refused")
	s.assertNoCanary("", failed)
	for _, credential := range []string{inPath, inCommand} {
		assert.NotContains(t, fmt.Sprint(failed, s.moves()), credential)
	}
}
