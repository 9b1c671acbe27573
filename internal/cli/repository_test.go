package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// tree holds files' contents by path.
type tree map[string]string

// enter writes the files, and those of more, in a new working directory.
func (files tree) enter(t *testing.T, more ...tree) {
	t.Helper()
	t.Chdir(t.TempDir())
	files = maps.Clone(files)
	for _, others := range more {
		maps.Copy(files, others)
	}
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

type ran struct {
	stdout, stderr string
	code           int
}

func runOffline(t *testing.T, line string) ran {
	t.Helper()
	var stdout, stderr strings.Builder
	code := Run(t.Context(), strings.Fields("handover "+line), genericiooptions.IOStreams{Out: &stdout, ErrOut: &stderr})
	return ran{stdout.String(), stderr.String(), code}
}

// ingressOn has its host on line 8.
func ingressOn(namespace, host string) string {
	return fmt.Sprintf("apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: web\n  namespace: %s\nspec:\n  rules:\n  - host: %s\n", namespace, host)
}

func aliasOf(target string) string {
	return "apiVersion: v1\nkind: Service\nmetadata: {name: router, namespace: net}\nspec:\n  type: ExternalName\n  externalName: " + target + "\n"
}

const (
	duplicate = "is already served by Ingress a/web"
	chartFile = "apiVersion: v2\nname: shop\n"
	sealed    = "ENC[AES256_GCM,data:AA,iv:AA,tag:AA,type:str]"
)

func clashing() tree {
	return tree{"m/a.yaml": ingressOn("a", "shop.example.com"), "m/b.yaml": ingressOn("b", "shop.example.com")}
}

func TestWhatIsNoManifestIsCountedAndTheRestJudged(t *testing.T) {
	many := tree{}
	for i := range 300 {
		many[fmt.Sprintf("data/%d.json", i)] = "[1, 2]"
	}
	for summary, files := range map[string]tree{
		"300 files with no Kubernetes object": many,
		"7 files with no Kubernetes object": {
			".vscode/settings.json": "{\n  // tabs\n  \"editor.tabSize\": 2\n}\n",
			"tsconfig.json":         "{\"a\": [1,],\n/* b */}",
			"mkdocs.yml":            "a: 1\na: 2\n",
			"empty.yaml":            "",
			"patch.yaml":            "- op: remove\n  path: /spec\n",
			"openapi.json":          `{"items": [{"metadata": {}, "spec": {}}]}`,
			"deep.json":             strings.Repeat("[", 300) + strings.Repeat("]", 300),
		},
		"1 file with no Kubernetes object, 2 templates": {
			"chart/Chart.yaml":             chartFile,
			"chart/templates/config.yaml":  "{{- if .Values.on }}\napiVersion: v1\nkind: ConfigMap\n{{- end }}\n",
			"chart/templates/in/gress.yml": ingressOn("c", `"{{ .Values.host }}"`),
		},
		"2 templates": {
			"ansible/ingress.yaml": "{% if public %}\n" + ingressOn("c", "{{ host }}") + "{% endif %}\n",
			"ansible/secret.yaml":  "apiVersion: v1\nkind: Secret\ndata:\n  a: {{ a }}-{{ b }}\n",
		},
		"3 encrypted manifests": {
			"whole.sops.yaml":  "apiVersion: " + sealed + "\nkind: " + sealed + "\nsops: {version: 3.9.0}\n",
			"secret.sops.yaml": "apiVersion: v1\nkind: Secret\nstringData:\n  k: " + sealed + "\nsops: {version: 3.9.0}\n",
			"host.sops.yaml":   ingressOn("c", sealed) + "sops: {version: 3.9.0}\n",
			"crypt.yaml":       "\x00GITCRYPT\x00\x01\x02",
		},
		"2 kustomizations (build them with -k), 1 release or application that a controller renders": {
			"m/kustomization.yaml": "resources: [a.yaml]\n",
			"n/kustomization.yml":  "kind: Kustomization\nmetadata: {name: n}\n",
			"release.yaml":         "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n",
		},
	} {
		t.Run(summary, func(t *testing.T) {
			files.enter(t, clashing())
			for _, verb := range []string{"check", "audit"} {
				got := runOffline(t, verb+" -f .")
				assert.Equal(t, "Note: skipped "+summary+"; --verbose lists them.\n", got.stderr)
				assert.Contains(t, got.stdout, duplicate)
				assert.Equal(t, exitFindings, got.code)
			}
		})
	}
}

func TestABrokenManifestFailsAfterTheRestIsJudged(t *testing.T) {
	old := strings.Replace(ingressOn("c", "c.example.com"), "io/v1", "io/v1beta1", 1)
	asItems := func(documents ...string) string {
		return "kind: List\nitems:\n- " + strings.Join(strings.Split(strings.ReplaceAll(strings.Join(documents, "\x00"), "\n", "\n  "), "\x00"), "\n- ")
	}
	for want, files := range map[string]tree{
		"a.yaml:2: not valid YAML":                    {"a.yaml": "apiVersion: apps/v1\nkind: Deployment\n\tspec: {}\n"},
		"a.json:1: not valid YAML or JSON":            {"a.json": `{"apiVersion": "v1", "kind": "Service"`},
		"a.yaml:8: spec.rules[0].host must be text":   {"a.yaml": ingressOn("c", "{{ host }}")},
		"a.yaml:1: this List has no items":            {"a.yaml": "apiVersion: v1\nkind: List\nlist: []\n"},
		"a.yaml: not text that kubectl can read":      {"a.yaml": "k\x00i\x00n\x00d\x00"},
		"m/b.yaml:1: cannot judge networking.k8s.io/": {"m/b.yaml": old + "---\n" + ingressOn("b", "shop.example.com")},
		"m/b.yaml:3: cannot judge networking.k8s.io/": {"m/b.yaml": asItems(old, ingressOn("b", "shop.example.com"))},
	} {
		t.Run(want, func(t *testing.T) {
			clashing().enter(t, files)
			for _, command := range []string{"check", "audit", "check -o json"} {
				got := runOffline(t, command+" -f .")
				assert.Contains(t, got.stderr, "error: "+want)
				assert.Contains(t, got.stdout, duplicate)
				assert.Equal(t, exitCouldNotRun, got.code)
				assert.Equal(t, command == "check -o json", strings.Contains(got.stdout, `"errors": [`))
			}
		})
	}
}

func TestHundredsOfErrorsAndNotesStayShort(t *testing.T) {
	files := tree{}
	for i := range 200 {
		files[fmt.Sprintf("broken/%d.yaml", i)] = "apiVersion: v1\nkind: Service\n"
		files[fmt.Sprintf("odd/%d.yaml", i)] = ingressOn(fmt.Sprint("n", i), fmt.Sprint("h", i)) + "colour: blue\n"
	}
	files.enter(t)
	got := runOffline(t, "check -f .")
	assert.Equal(t, "200 objects checked: 0 violations, 0 warnings, 200 errors.\n", got.stdout)
	assert.Equal(t, 1+mostShown+1, strings.Count(got.stderr, "\n"))
	assert.Contains(t, got.stderr, "error: 190 more errors; --verbose shows them")
	assert.Equal(t, 200, strings.Count(runOffline(t, "check -f . --verbose").stderr, "has no metadata.name"))
}

func TestJudgingNothingIsSaid(t *testing.T) {
	tree{
		"other.yaml": "apiVersion: resources.example.com/v1\nkind: AccessList\n",
		"list.yaml":  "apiVersion: v1\nkind: List\nitems: []\n",
		"web.yaml":   ingressOn("a", "a.example.com"),
	}.enter(t)
	for _, command := range []string{"check", "check -o json", "check -o sarif", "audit"} {
		got := runOffline(t, command+" -f other.yaml list.yaml web.yaml --exclude web.yaml")
		assert.Contains(t, got.stderr, "Note: nothing was judged: found 1 object, and none that the rules apply to.\n")
		assert.Equal(t, exitFine, got.code)
	}
	assert.Contains(t, runOffline(t, "check -o sarif -f list.yaml").stdout, "nothing was judged")
	assert.Equal(t, exitCouldNotRun, runOffline(t, "check -f . --exclude *").code)
}

func TestExclude(t *testing.T) {
	clashing().enter(t, tree{"m/test/deep/bad.yaml": "kind: Ingress\n\t"})
	here, err := os.Getwd()
	require.NoError(t, err)
	for pattern, excludes := range map[string]bool{
		"test": true, "test/": true, "test/**": true, "**/deep/*": true, "m/test": true, "./m/test": true, "bad.*": true, "{x,bad}.yaml": true,
		here + "/m/test": true, "./test": false, "test/*.yaml": false, "es": false, filepath.Base(here): false,
	} {
		for _, paths := range []string{".", "m", here, "m/a.yaml m/b.yaml m/test/deep/bad.yaml"} {
			got := runOffline(t, "check --exclude "+pattern+" -f "+paths)
			assert.Equal(t, excludes, got.code == exitFindings, "%s in %s: %s", pattern, paths, got.stderr)
		}
	}
	assert.Contains(t, runOffline(t, "check -f m --exclude a.yaml --exclude test --against m/a.yaml").stdout, duplicate)
	assert.Contains(t, runOffline(t, "check -f m --exclude [").stderr, `invalid argument "[" for "--exclude"`)
}

func TestVariables(t *testing.T) {
	for host, name := range map[string]string{
		"shop.${DOMAIN}": "DOMAIN", "shop.$DOMAIN": "DOMAIN", "shop.$(DOMAIN)": "DOMAIN",
		"shop.${domain:=example.org}": "domain", "shop.${DOMAIN/x/x}": "DOMAIN",
	} {
		clashing().enter(t, tree{"m/b.yaml": ingressOn("b", host)})
		got := runOffline(t, "check -f m")
		assert.Equal(t, ran{stdout: "m/b.yaml:8: warning: Ingress/b/web: unresolved-variable: spec.rules[0].host uses the variable " + name +
			", which has no value here, so the verdict may be wrong.\n    Give it one: --var " + name + "=VALUE\n2 objects checked: 0 violations, 1 warning.\n"}, got)
		assert.Contains(t, runOffline(t, "check -f m/a.yaml --against m/b.yaml").stdout, "--var "+name)
		for _, verb := range []string{"check", "audit"} {
			got = runOffline(t, verb+" -f m --var "+name+"=example.com")
			assert.Contains(t, got.stdout, duplicate, host)
			assert.NotContains(t, got.stdout, "unresolved-variable", host)
		}
	}
}

func TestAPlaceholderGetsNoWrongAdvice(t *testing.T) {
	for target, want := range map[string]string{
		"router.${HOME_DOMAIN}": "--var HOME_DOMAIN=VALUE",
		`"{{ target }}"`:        `holds the placeholder "{{ target }}"`,
		"<path:kv/net#router>":  `holds the placeholder "<path:kv/net#router>"`,
	} {
		tree{"alias.yaml": aliasOf(target)}.enter(t)
		for _, verb := range []string{"check", "audit"} {
			got := runOffline(t, verb+" -f alias.yaml")
			assert.Contains(t, got.stdout, want)
			assert.NotRegexp(t, `externalname-target:? +Service`, got.stdout)
		}
	}
}

func TestOnlyVariablesThatMatterAreWarnedOf(t *testing.T) {
	paths := "    http:\n      paths:\n      - {path: '/$metadata/(?<id>.*)$', backend: {service: {name: '${APP}'}}}\n"
	snippet := "metadata:\n  annotations: {nginx.ingress.kubernetes.io/configuration-snippet: 'return 301 ${scheme}://$HOST;'}\n"
	tree{
		"web.yaml":  strings.Replace(ingressOn("a", "a.example.com"), "metadata:\n", snippet, 1) + paths,
		"port.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec:\n  ports:\n  - port: ${PORT}\n",
	}.enter(t)
	assert.Equal(t, ran{stdout: "1 object checked: 0 violations, 0 warnings.\n"}, runOffline(t, "check -f web.yaml"))
	assert.Contains(t, runOffline(t, "check -f port.yaml").stdout, "port.yaml:6: warning: Service/default/s: unresolved-variable: spec.ports[0].port uses the variable PORT")
	assert.Equal(t, ran{stdout: "1 object checked: 0 violations, 0 warnings.\n"}, runOffline(t, "check -f port.yaml --var PORT=80"))
	assert.Contains(t, runOffline(t, "check -f port.yaml --var PORT").stderr, "write NAME=VALUE")
}

func TestAReplacedObjectIsWarnedOfAndKustomizeShowsWhatItHid(t *testing.T) {
	const unplaced = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web}\nspec: {rules: [{host: shop.example.com}]}\n"
	for name, c := range map[string]struct {
		files           tree
		warning, denied string
	}{
		"a patch": {tree{
			"1-base/kustomization.yaml": "resources: [web.yaml]\n", "1-base/web.yaml": ingressOn("a", "shop.example.com"),
			"a/kustomization.yaml": "resources: [../1-base]\npatches: [{path: patch.yaml}]\n",
			"a/patch.yaml":         "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web, namespace: a, labels: {a: b}}\n",
			"b/kustomization.yaml": "resources: [all.yaml]\nnamePrefix: blog-\n",
			"b/all.yaml":           strings.Replace(ingressOn("b", "x.example.com"), "web", "we", 1) + "---\n" + ingressOn("b", "shop.example.com"),
		}, "the one in a/patch.yaml:1 replaces the one in 1-base/web.yaml:1", "b/all.yaml:10: denied: Ingress/b/blog-web"},
		"no namespace": {tree{
			"a/kustomization.yaml": "namespace: a\nresources: [web.yaml]\n", "a/web.yaml": unplaced,
			"b/kustomization.yaml": "namespace: b\nresources: [web.yaml]\n", "b/web.yaml": unplaced,
		}, "the one in b/web.yaml:1 replaces the one in a/web.yaml:1", "b/web.yaml:1: denied: Ingress/b/web"},
	} {
		t.Run(name, func(t *testing.T) {
			c.files.enter(t)
			for _, verb := range []string{"check", "audit"} {
				assert.Contains(t, runOffline(t, verb+" -f .").stdout, c.warning)
				got := runOffline(t, verb+" -k a b")
				assert.Contains(t, got.stdout, duplicate)
				assert.NotContains(t, got.stdout, "defined-twice")
				assert.Equal(t, exitFindings, got.code, got.stderr)
			}
			assert.Contains(t, runOffline(t, "check -k a -k b").stdout, c.denied)
		})
	}
}

func TestKustomizationsTakeVariablesAndFailOneByOne(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\na0: &a0 [x, x]\n")
	for i := 1; i < 60; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%d [*a%d, *a%[3]d]\n", i, i, i-1)
	}
	clashing().enter(t, tree{
		"m/b.yaml": ingressOn("b", "shop.${DOMAIN}"), "m/kustomization.yaml": "resources: [a.yaml, b.yaml]\n",
		"bomb/kustomization.yaml": "resources: [c.yaml]\n", "bomb/c.yaml": bomb.String(),
		"empty/kustomization.yaml": "resources: []\n",
	})
	got := runOffline(t, "check -k bomb empty m missing --var DOMAIN=example.com")
	assert.Contains(t, got.stdout, duplicate)
	assert.Equal(t, "error: bomb/c.yaml:1: YAML aliases expand past the limit of 1000000 values\n"+
		"error: no Kubernetes objects in empty\nerror: missing: no such directory\n", got.stderr)
	assert.Equal(t, exitCouldNotRun, got.code)
}
