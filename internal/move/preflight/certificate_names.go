package preflight

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkCertificateNames looks at certificates that the pods serve under the Service's name.
// Forwarding leaves Host and SNI alone, so the new pods are called by both names.
func checkCertificateNames(m *move) {
	for _, secret := range typed[*corev1.Secret](m.Set) {
		served := certificateIn(secret)
		if served == nil {
			continue
		}
		var needed []string
		for form, old := range m.hostForms(m.From) {
			if served.VerifyHostname(old) == nil {
				needed = append(needed, old, m.hostForms(m.To)[form])
			}
		}
		if len(needed) == 0 {
			continue
		}
		next, where := nextCertificate(m, secret, served)
		if lacking := slices.DeleteFunc(needed, func(name string) bool { return next.VerifyHostname(name) == nil }); len(lacking) > 0 {
			fix := "Issue it for both names until the old one is removed."
			if m.IsMadeByPlatform(workload.RefOf(secret)) {
				fix = "OpenShift issues it for one name. Serve a certificate of your own for both, or change the callers that verify it when you move."
			}
			m.report(Finding{
				Severity: Warning, Subject: subject(secret),
				Found:  fmt.Sprintf("The certificate that the new pods would serve, from %s, lacks %s.", where, text.Some(lacking)),
				Breaks: "Forwarded callers still ask for the old name and updated ones for the new. TLS fails for the name that is missing.",
				Fix:    fix,
			})
		}
	}
}

func (m *move) hostForms(namespace string) []string {
	return []string{m.name + "." + namespace, m.name + "." + namespace + ".svc", m.host(namespace)}
}

func nextCertificate(m *move, secret *corev1.Secret, served *x509.Certificate) (next *x509.Certificate, where string) {
	if request := keeperOf(certificates.In(m.view, m.To), secret.Name); request != nil {
		return &x509.Certificate{DNSNames: request.Spec.DNSNames}, named(request)
	}
	if m.IsMadeByPlatform(workload.RefOf(secret)) {
		return &x509.Certificate{DNSNames: m.hostForms(m.To)[1:]}, "OpenShift's service CA"
	}
	if there := view.Get[*corev1.Secret](m.view, m.To, secret.Name); there != nil {
		return cmp.Or(certificateIn(there), &x509.Certificate{}), named(there)
	}
	return served, named(secret)
}

// certificateIn returns the first certificate for a host name that a Secret holds, under any key.
func certificateIn(secret *corev1.Secret) *x509.Certificate {
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		if chain, err := cert.ParseCertsPEM(secret.Data[key]); err == nil && len(chain[0].DNSNames) > 0 {
			return chain[0]
		}
	}
	return nil
}
