package admission

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	gw "example.com/handover/test/gatewaytest"
)

func testCredentialIsNotRepeated(t *testing.T) {
	a, b, host := teams(t)
	create(t, gw.HTTP(a+"/web", sharedGateway, host))
	route := gw.HTTP(b+"/web", sharedGateway, host, "/pay X-Api-Key:canary X-From:canary0123456789abc X-Team:blue")
	route.Annotations = map[string]string{"example.com/token": "canary"}
	assert.Contains(t, denial(t, c.Client.Create(t.Context(), route)), "with header x-api-key=(hidden), header x-from=(hidden), header x-team=blue")

	var logs strings.Builder
	for _, replica := range webhook.Replicas {
		logs.WriteString(replica.Log())
	}
	assert.Contains(t, logs.String(), "x-api-key=(hidden)")
	assert.NotContains(t, logs.String(), "canary")
}
