package manifest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

const web = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  rules:
  - host: a.example.com
`

const webJSON = `{"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web"}, "spec": {"rules": [{"host": "a.example.com"}]}}`

// outcome gives the objects, the notes, and all problems as one error.
func outcome(input Input, err error) (objects []Object, notes []string, _ error) {
	for _, note := range input.Notes {
		notes = append(notes, note.String())
	}
	for _, problem := range input.Problems {
		err = errors.Join(err, problem)
	}
	return input.Objects, notes, err
}

func reading(input string) Reader {
	return Reader{Kinds: PolicyKinds(), Namespace: "shop", Stdin: strings.NewReader(input)}
}

func read(input string) (objects []Object, notes []string, err error) {
	return outcome(reading(input).Read("-"))
}

// summary gives "line Kind/namespace/name hosts..." for each object.
func summary(objects []Object) []string {
	var lines []string
	for _, o := range objects {
		words := []string{fmt.Sprint(o.Line, " ", Name(o.Object))}
		if ingress, ok := o.Object.(*networkingv1.Ingress); ok {
			for _, rule := range ingress.Spec.Rules {
				words = append(words, rule.Host)
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func asItem(document string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(document, "\n"), "\n", "\n  ") + "\n"
}

func encode(e encoding.Encoding, s string) string {
	encoded, _ := e.NewEncoder().String(s)
	return encoded
}

// webAt maps inputs that hold the Ingress web to the line where it starts.
func webAt() map[string]int {
	crlf := strings.ReplaceAll(web, "\n", "\r\n")
	bare := "metadata: {name: web}\nspec: {rules: [{host: a.example.com}]}\n"
	return map[string]int{
		web:                                 1,
		crlf:                                1,
		"\ufeff" + web:                      1,
		strings.ReplaceAll(web, "\n", "\r"): 1,
		encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf): 1,
		encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), crlf):    1,
		web + "# caf\xe9\n":                1,
		"---\n\ufeff" + web:                2,
		"%YAML 1.2\n---\n" + web + "...\n": 3,
		"---\n---\n# nothing\n--- # here\n" + web + "---\nnull\n---\n{}\n":                  5,
		"Pulled: r/c:1\nDigest: sha256:0\n---\n# Source: c/i.yaml\n" + web:                  5,
		"apiVersion: v1\nitems:\n" + asItem(web) + "kind: List\n":                           3,
		"kind: List\nitems:\n" + asItem("kind: List\nitems:\n"+asItem(web)):                 5,
		"apiVersion: networking.k8s.io/v1\nitems:\n" + asItem(bare) + "kind: IngressList\n": 3,
		asItem(web):                   1,
		webJSON:                       1,
		"---\n" + webJSON + "\n---\n": 2,
		"[\n" + webJSON + "\n]":       2,
		"{\n\t\"items\": [\n\t\t" + webJSON + "\n\t],\n\t\"kind\": \"List\"\n}":            3,
		`{"kind": "List", "items": [{"kind": "List", "items": [` + "\n" + webJSON + "]}]}": 2,
		`{"apiVersion": "v1", "kind": "Secret", "x": "\ud83d\ude00 \/"}` + "\n" + webJSON:  2,
		webJSON + " # a comment\n":    1,
		"\t" + webJSON + "\r\n\t\r\n": 1,
		"{}{}\r{}\r" + webJSON:        3,
		"# Source: c/i.json\n" + strings.Replace(webJSON, "io/v1", `io\/v1`, 1): 2,
		strings.Replace(webJSON, `"web"}`, "web, # a comment\n}", 1):            1,
		"# old Mac\r---\r" + crlf: 3,
		"{}\n" + web:              2,
		`{"items": [` + "\n" + `{"metadata": {"name": "web"}, "spec": {"rules": [{"host": "a.example.com"}]}}], "kind": "IngressList", "apiVersion": "networking.k8s.io/v1"}`: 2,
		"---\n{\n  apiVersion: \"networking.k8s.io/v1\",\n  kind: \"Ingress\",\n  metadata: {name: \"web\",},\n  spec: {rules: [{host: \"a.example.com\"}]},\n}\n":            2,
		"apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: k}\nspec: {ports: 3}\n---\n" + web:                                                               6,
		"apiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n    ---\n  a: twice\n---\n" + web:                                                                                    8,
		strings.Replace(web, "name: web", "name: web\n  name: web\n  creationTimestamp: 2026-01-02T03:04:05Z", 1):                                                             1,
		"kind: List\nx: &base {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: other}}\nitems:\n" + asItem("<<: *base\n"+bare):                              4,
	}
}

func TestEveryWayToSaveAnIngressReadsTheSame(t *testing.T) {
	for input, line := range webAt() {
		objects, notes, err := read(input)
		require.NoError(t, err, "%q", input)
		assert.Equal(t, []string{fmt.Sprint(line, " Ingress/shop/web a.example.com")}, summary(objects), "%q", input)
		assert.Empty(t, notes, "%q", input)
	}
}

func TestLabelsAndAnnotationsKeepTheirTextAsTyped(t *testing.T) {
	objects, notes, err := read(`apiVersion: v1
kind: Namespace
metadata:
  name: shop
  namespace: ignored
  labels: {allow: true}
  annotations:
    expires: 2026-01-02T03:04:05.50+01:00
    day: 2026-01-02
    ticket: 0012
    empty:
  colour: blue
`)
	require.NoError(t, err)
	assert.Equal(t, []string{"1 Namespace/shop"}, summary(objects))
	assert.Equal(t, map[string]string{"allow": "true"}, objects[0].Object.GetLabels())
	assert.Equal(t, map[string]string{"expires": "2026-01-02T03:04:05.50+01:00", "day": "2026-01-02", "ticket": "0012", "empty": ""}, objects[0].Object.GetAnnotations())
	assert.Equal(t, []string{
		`<stdin>:6: allow is read as "true"; kubectl needs the quotes`,
		`<stdin>:10: ticket is read as "0012"; kubectl needs the quotes`,
		`<stdin>:12: unknown field metadata.colour is ignored`,
	}, notes)
}

func TestWhatSeemsReadButIsNotGetsANote(t *testing.T) {
	objects, notes, err := read(strings.Replace(web, "Ingress", "Ingres", 1))
	require.NoError(t, err)
	assert.Empty(t, objects)
	assert.Equal(t, []string{"<stdin>:1: skipped: networking.k8s.io/v1 has no kind Ingres"}, notes)
}

func TestServiceFields(t *testing.T) {
	objects, _, err := read("apiVersion: v1\nkind: Service\nmetadata: {generateName: s-}\nspec:\n  publishNotReadyAddresses: yes\n  ports: [{port: 80, targetPort: http}, {port: 81, targetPort: 8081}]\n")
	require.NoError(t, err)
	service, _ := objects[0].Object.(*corev1.Service)
	assert.True(t, service.Spec.PublishNotReadyAddresses)
	assert.Equal(t, "http", service.Spec.Ports[0].TargetPort.StrVal)
	assert.EqualValues(t, 8081, service.Spec.Ports[1].TargetPort.IntVal)
}

func aliasBomb() string {
	var bomb strings.Builder
	bomb.WriteString("apiVersion: v1\nkind: ConfigMap\na0: &a0 [x, x]\n")
	for i := 1; i < 60; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	return bomb.String()
}

func broken() map[string]string {
	const notText = "<stdin>: not text that kubectl can read: save it as UTF-8"
	change := func(old, to string) string { return strings.Replace(web, old, to, 1) }
	return map[string]string{
		"":                    "no Kubernetes objects in <stdin>",
		"# only a comment\n":  "no Kubernetes objects in <stdin>",
		"Error: no release\n": "<stdin>:1: not a Kubernetes object: it needs apiVersion and kind",
		web + "---\nhello\n":  "<stdin>:9: not a Kubernetes object: it needs apiVersion and kind",
		"a: \x00\x01":         notText,
		encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), web):          notText,
		encode(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), web):                   notText,
		encode(utf32.UTF32(utf32.BigEndian, utf32.UseBOM), webJSON):                  notText,
		web + "---\n" + change("  name", "\tname"):                                   "<stdin>:12: not valid YAML or JSON: found character that cannot start any token",
		change("name: web", "name: {{ .Release.Name }}"):                             "<stdin>:4: metadata.name must be text, not a mapping",
		change("networking.k8s.io/v1", "extensions/v1beta1"):                         "<stdin>:1: cannot judge extensions/v1beta1 Ingress: only networking.k8s.io/v1 Ingress is supported",
		change("io/v1", "io/v1beta1"):                                                "<stdin>:1: cannot judge networking.k8s.io/v1beta1 Ingress: only networking.k8s.io/v1 Ingress is supported",
		change("networking.k8s.io/v1", "v1"):                                         "<stdin>:1: cannot judge v1 Ingress: only networking.k8s.io/v1 Ingress is supported",
		change("Ingress", "ingress"):                                                 "<stdin>:1: cannot judge networking.k8s.io/v1 ingress: only networking.k8s.io/v1 Ingress is supported",
		change("Ingress", "'Ingress '"):                                              `<stdin>:1: "Ingress " is not the name of a kind`,
		change("kind: Ingress\n", ""):                                                "<stdin>:1: this object has no kind",
		change("apiVersion", "#"):                                                    "<stdin>:2: this Ingress has no apiVersion",
		change("name: web", "labels: {}"):                                            "<stdin>:1: this Ingress has no metadata.name",
		change("- host", "  host"):                                                   "<stdin>:7: spec.rules must be a list, not a mapping",
		change("a.example.com", "12"):                                                "<stdin>:7: spec.rules[0].host must be text, not 12",
		change("host:", "Host:"):                                                     "<stdin>:7: unknown field spec.rules[0].Host: write host",
		change("web", "web\n  creationTimestamp: soon"):                              `<stdin>:5: metadata.creationTimestamp cannot be "soon"`,
		web + "    host: b.example.com\n":                                            `<stdin>:8: "host" is already set on line 7`,
		web + "    <<: {host: b.example.com}\n":                                      `<stdin>:8: << brings in "host", which line 7 has set, and tools disagree on which wins: put << first`,
		web + web:                                                                    `<stdin>:10: "metadata" is already set on line 3`,
		web + "  defaultBackend: {service: {port: {number: \"80\"}}}\n":              `<stdin>:8: spec.defaultBackend.service.port.number must be a whole number, not "80"`,
		web + "  defaultBackend: {service: {port: {number: 99999999999}}}\n":         `<stdin>:8: spec.defaultBackend.service.port.number must be a whole number, not 99999999999`,
		"apiVersion: v1\nkind: List\nlist:\n" + asItem(web):                          "<stdin>:1: this List has no items: put its objects under that key",
		`{"apiVersion": "networking.k8s.io/v1", "kind": "IngressList", "Items": []}`: "<stdin>:1: this IngressList has no items: put its objects under that key",
		"kind: List\nitems: 3\n":                                                     "<stdin>:2: items must be a list, not 3",
		"{\"items\": [\n" + webJSON + ",\n{\n\"a\" 1}]}":                             "<stdin>:2: not valid YAML or JSON: did not find expected ',' or '}'",
		"{\"items\": [\n" + webJSON:                                                  "<stdin>:2: not valid YAML or JSON: did not find expected ',' or ']'",
		aliasBomb():                                                                  "<stdin>:1: YAML aliases expand past the limit of 1000000 values",
		"a: &a [*a]\n":                                                               "<stdin>:1: nested deeper than the limit of 256 levels",
		"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300):                  "<stdin>:1: nested deeper than the limit of 256 levels",
		strings.Repeat(`{"a":`, 300) + "1" + strings.Repeat("}", 300):                "<stdin>:1: nested deeper than the limit of 256 levels",
	}
}

func TestBrokenInputNamesItsCause(t *testing.T) {
	for input, want := range broken() {
		_, _, err := read(input)
		assert.EqualError(t, err, want, "%.200q", input)
	}
}

func FuzzRead(f *testing.F) {
	for input := range webAt() {
		f.Add(input)
	}
	for input := range broken() {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		objects, _, err := read(input)
		if err != nil {
			require.Contains(t, err.Error(), Stdin)
		}
		for _, o := range objects {
			require.Positive(t, o.Line)
			require.NotEmpty(t, o.Object.GetName()+o.Object.GetGenerateName())
		}
	})
}
