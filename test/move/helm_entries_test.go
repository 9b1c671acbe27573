package move

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestAFailedUpgradeLeavesAChartsOwnVolumeWithTheNewClaim(t *testing.T) {
	oneHelm(t, helm3, func(t *testing.T, helm string) {
		r := plannedRelease(modelScene(t), helm, "storage=static")
		name := strings.TrimPrefix(r.from, "old-") + "-static"
		r.extra = fmt.Sprintf("---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {storageClassName: static, accessModes: [ReadWriteOnce], "+
			`capacity: {storage: 1Gi}, hostPath: {path: %q}, claimRef: {namespace: "{{ .Release.Namespace }}", name: files}}}`+"\n", name, t.TempDir())
		r.installed().move()
		assert.Contains(t, r.failAtomically(r.to, "Ingress"), "has been rolled back")
		assert.Equal(t, r.to, get[corev1.PersistentVolume](r.scene, "", name).Spec.ClaimRef.Namespace)
		r.requireServedBy(r.to)
	})
}

func TestAnUpgradeReplacesTheCopyOfADividedIngress(t *testing.T) {
	oneHelm(t, helm4, func(t *testing.T, helm string) {
		r := plannedRelease(modelScene(t), helm)
		r.create(r.from, serviceOf("legacy", "legacy", ""))
		r.extra = `---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: site}, spec: {ingressClassName: traefik, rules: [
  {{ if .Values.debug }}{host: "legacy.{{ .Values.host }}", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: legacy, port: {number: 80}}}}]}},{{ end }}
  {host: "site.{{ .Values.host }}", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: auth, port: {number: 80}}}}]}}]}}
`
		r.installed().move()
		require.Contains(t, r.namesIn(r.to), "Ingress/site-auth")
		r.upgrade(r.to, "debug=false")
		assert.Contains(t, r.namesIn(r.to), "Ingress/site")
		assert.NotContains(t, r.namesIn(r.to), "Ingress/site-auth")
		r.do("cleanup")
		assert.Contains(t, r.namesIn(r.from), "Ingress/site")
	})
}

func TestAReleaseWhoseInstallWasCutOffMovesAfterThePrintedFix(t *testing.T) {
	t.Parallel()
	r := newRelease(t, helm3)
	record := get[corev1.Secret](r.scene, r.from, "sh.helm.release.v1.shop.v1")
	r.patch(record, `{"metadata":{"labels":{"status":"pending-install"}}}`) // Handover goes by the label.
	fix := regexp.MustCompile(`If it was cut off, run: helm (.*)`).FindStringSubmatch(r.expect(1, "plan").stdout)
	require.NotNil(t, fix)
	require.NoError(t, r.Exec(t.Context(), "", r.program, strings.Fields(fix[1])...).Err)
	r.expect(0, "move")
	assert.Equal(t, []string{"shop deployed shop-1.0.0"}, r.listed(r.to))
}
