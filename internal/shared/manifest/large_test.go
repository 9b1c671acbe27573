package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	batchBytes     = 64 << 10
	maxObjectBytes = 8 << 20
)

// padding is a List item of an unwanted kind that takes size bytes on one line.
func padding(size int) string {
	return `{"apiVersion": "v1", "kind": "Secret", "data": "` + strings.Repeat("x", size) + `"}`
}

func TestListsLargerThanOneObjectMayBeAreReadItemByItem(t *testing.T) {
	const pads = 9
	pad := padding(1 << 20)
	items := strings.Repeat("- "+pad+"\n", pads) + "# comment\n" + asItem(web)
	for name, c := range map[string]struct {
		input string
		line  int
	}{
		"kubectl":  {"apiVersion: v1\nitems:\n" + items + "kind: List\n", pads + 4},
		"indented": {"kind: List\r\nitems: # all\r\n  " + strings.ReplaceAll(items, "\n", "\r\n  "), pads + 4},
		"json":     {"{\"items\": [\n" + strings.Repeat(pad+",\n", pads) + webJSON + `], "kind": "List"}`, pads + 2},
		"array":    {"[\n" + strings.Repeat(pad+",\n", pads) + webJSON + "]", pads + 2},
		"stream":   {"{}\n{\"items\": [\n" + strings.Repeat(pad+",\n", pads) + webJSON + "]}{}", pads + 3},
		"typed": {"items:\n\n# all\n" + strings.Repeat("- "+pad+"\n", pads) +
			"-\n  metadata: {name: web}\n  spec: {rules: [{host: a.example.com}]}\napiVersion: networking.k8s.io/v1\nkind: IngressList", pads + 5},
	} {
		objects, _, err := read(c.input)
		require.NoError(t, err, name)
		assert.Equal(t, []string{fmt.Sprint(c.line, " Ingress/shop/web a.example.com")}, summary(objects), name)
	}
}

func TestTheItemsOfALongListShareAnchors(t *testing.T) {
	pad := "- " + padding(batchBytes) + "\n"
	objects, _, err := read("kind: List\nitems:\n- &a {apiVersion: v1, kind: Service, metadata: {name: a}}\n" + pad + "- {<<: *a, metadata: {name: b}}\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"3 Service/shop/a", "5 Service/shop/b"}, summary(objects))
}

func TestAListWithinAStringIsText(t *testing.T) {
	pad := "- " + padding(batchBytes) + "\n"
	objects, _, err := read("apiVersion: v1\nkind: Secret\ntext: '\nitems:\n" + pad + asItem(web) + "'\n")
	require.NoError(t, err)
	assert.Empty(t, objects)
}

func TestAnOversizedObjectIsRefused(t *testing.T) {
	for _, input := range []string{padding(maxObjectBytes), "kind: List\nitems:\n- " + padding(maxObjectBytes), `{"items": [` + padding(maxObjectBytes) + "]}"} {
		_, _, err := read(input)
		assert.ErrorContains(t, err, ": larger than the limit of 8 MiB for one object; a larger List must be whole, as kubectl prints it with -o yaml or -o json")
	}
}

func TestALongListKeepsTheLinesOfItsFaults(t *testing.T) {
	list := "apiVersion: v1\nitems:\n" + strings.Repeat("- "+padding(batchBytes/3)+"\n", 10)
	for rest, want := range map[string]string{
		"- a: b\n  c: d: e\n":                                  "<stdin>:14: not valid YAML or JSON: mapping values are not allowed in this context",
		"kind: List\na: b: c\n":                                "<stdin>:14: not valid YAML or JSON: mapping values are not allowed in this context",
		"kind: List\nkind: Set\n":                              `<stdin>:14: "kind" is already set on line 13`,
		asItem(strings.Replace(web, "a.example.com", "12", 1)): "<stdin>:19: spec.rules[0].host must be text, not 12",
	} {
		_, _, err := read(list + rest)
		assert.EqualError(t, err, want)
	}
}
