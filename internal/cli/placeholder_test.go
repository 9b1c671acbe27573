package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/handover/policy"
)

const onTheSecond = " --at 2030-01-02T00:00:00Z"

// lookalikes can all be stored in an annotation.
var lookalikes = []string{"<oncall>", "{{ ticket }}", "$USER", "${TICKET}", "$(whoami)", "${WHEN:=2030-01-02T01:00:00Z}", sealed}

func namespaceWith(expires, key, value string) string {
	annotations := map[string]string{policy.AnnotationExpires: expires, policy.AnnotationReason: "OPS-1"}
	annotations[key] = value
	var text strings.Builder
	text.WriteString("apiVersion: v1\nkind: Namespace\nmetadata:\n  name: b\n  labels: {" + policy.LabelException + ": 'true'}\n  annotations:\n")
	for key, value := range annotations {
		fmt.Fprintf(&text, "    %s: '%s'\n", key, value)
	}
	return text.String()
}

func TestNoTextInAnAnnotationHidesAnInvalidException(t *testing.T) {
	for _, key := range []string{policy.AnnotationReason, policy.AnnotationContact, policy.AnnotationPeers, policy.AnnotationExpires} {
		for _, text := range lookalikes {
			tree{"b.yaml": namespaceWith("2031-02-06T00:00:00Z", key, text)}.enter(t)
			for _, verb := range []string{"check", "audit"} {
				got := runOffline(t, verb+" -f b.yaml"+onTheSecond)
				assert.Contains(t, got.stdout, "exception-invalid", "%s: %s", key, text)
				assert.Equal(t, exitFindings, got.code, "%s: %s", key, text)
			}
		}
	}
}

func TestAReasonIsFreeText(t *testing.T) {
	tree{"b.yaml": namespaceWith("2030-01-02T01:00:00Z", policy.AnnotationReason, strings.Join(lookalikes, " "))}.enter(t)
	assert.Equal(t, ran{stdout: "1 object checked: 0 violations, 0 warnings.\n"}, runOffline(t, "check -f b.yaml"+onTheSecond))
}

func TestAnExpiryThatIsAVariableIsDeniedUntilItHasAValue(t *testing.T) {
	tree{"b.yaml": namespaceWith("${WHEN}", policy.AnnotationReason, "OPS-1")}.enter(t)
	assert.Contains(t, runOffline(t, "check -f b.yaml"+onTheSecond).stdout, "--var WHEN=VALUE")
	assert.Equal(t, exitFine, runOffline(t, "check -f b.yaml --var WHEN=2030-01-02T01:00:00Z"+onTheSecond).code)
}

func TestCiphertextHidesNoDuplicateUnlessTheRulesReadIt(t *testing.T) {
	const sops = "sops: {version: 3.9.0}\n"
	rival := ingressOn("b", "shop.example.com")
	annotated := func(key string) string {
		return strings.Replace(rival, "metadata:\n", "metadata:\n  annotations: {"+key+": '"+sealed+"'}\n", 1)
	}
	for _, manifest := range []string{
		annotated("nginx.ingress.kubernetes.io/server-alias"),
		annotated("example.com/billing-class") + sops,
		rival + "  defaultBackend: {service: {name: web, port: {number: '" + sealed + "'}}}\n" + sops,
	} {
		clashing().enter(t, tree{"m/b.yaml": manifest})
		got := runOffline(t, "check -f m")
		assert.Contains(t, got.stdout, duplicate, manifest)
		assert.Equal(t, exitFindings, got.code)
	}
}
