package workload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

func TestWhatATemplateGains(t *testing.T) {
	powers := func(pod string) Powers {
		template := &corev1.PodTemplateSpec{}
		require.NoError(t, yaml.UnmarshalStrict([]byte("spec: {"+pod+"}"), template))
		return PowersOf(template)
	}
	const logs = "volumes: [{name: v, hostPath: {path: /var/log}}], "
	for _, c := range [][3]string{
		{"containers: [{name: a}]", "containers: [{name: a, securityContext: {runAsNonRoot: true}}, {name: b}]", ""},
		{"securityContext: {runAsUser: 5}, containers: [{name: a}]", "containers: [{name: a}]", "leave to run as root"},
		{"containers: [{name: a, securityContext: {capabilities: {drop: [NET_RAW]}}}]", "containers: [{name: a}]", "the capability NET_RAW"},
		{"containers: [{name: a}, {name: b, securityContext: {privileged: true}}]", "containers: [{name: a, securityContext: {privileged: true}}]", "privileged"},
		{"runtimeClassName: sandbox", "", "the runtime class by default"},
		{logs + "containers: [{name: a, volumeMounts: [{name: v, readOnly: true}]}]", logs + "containers: [{name: a, volumeMounts: [{name: v}]}]", "writing to the hostPath /var/log"},
	} {
		assert.Equal(t, c[2], strings.Join(sets.List(powers(c[1]).Beyond(powers(c[0]))), ", "), c[1])
	}
}
