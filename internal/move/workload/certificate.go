package workload

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/cert"

	"example.com/handover/internal/move/view"
)

// IsRenewal holds for a certificate that its issuer has renewed in place of wanted, and that is as good.
func IsRenewal(stored, wanted *view.Object) bool {
	if stored.GetKind() != KindSecret {
		return false
	}
	have, need := view.As[*corev1.Secret](stored), view.As[*corev1.Secret](wanted)
	return certifies(have, need) && !chainOf(have)[0].Equal(chainOf(need)[0])
}

// certifies reports whether stored is another certificate from the same issuer for all of wanted's names, and holds
// nothing else that differs.
func certifies(stored, wanted *corev1.Secret) bool {
	have, need := chainOf(stored), chainOf(wanted)
	return have != nil && need != nil && len(need[0].DNSNames) > 0 && sets.New(have[0].DNSNames...).HasAll(need[0].DNSNames...) &&
		!have[0].NotAfter.Before(need[0].NotAfter) && sameIssuer(have, need) && maps.EqualFunc(besideCertificate(stored), besideCertificate(wanted), bytes.Equal)
}

// AddsNothing reports whether a pod that can read wanted could do no more with stored, which certifies it. Anyone can
// get a server's certificate, so only its key shows that wanted is more than a decoy.
func AddsNothing(stored, wanted *corev1.Secret) bool {
	_, err := tls.X509KeyPair(wanted.Data[corev1.TLSCertKey], wanted.Data[corev1.TLSPrivateKeyKey])
	return err == nil && certifies(stored, wanted) && sets.New(chainOf(wanted)[0].DNSNames...).HasAll(chainOf(stored)[0].DNSNames...)
}

// sameIssuer goes by signatures, since anyone can write an issuer's name. A public authority signs with several keys.
// Only where neither Secret holds the issuer's certificate are its name and key identifier all there is to compare.
func sameIssuer(a, b []*x509.Certificate) bool {
	known := slices.Concat(a, b)
	signedBoth := func(issuer *x509.Certificate) bool { return hasSigned(issuer, a[0]) && hasSigned(issuer, b[0]) }
	signedEither := func(issuer *x509.Certificate) bool { return hasSigned(issuer, a[0]) || hasSigned(issuer, b[0]) }
	if !slices.ContainsFunc(known, signedEither) && bytes.Equal(a[0].RawIssuer, b[0].RawIssuer) && bytes.Equal(a[0].AuthorityKeyId, b[0].AuthorityKeyId) {
		return true
	}
	return slices.ContainsFunc(known, signedBoth) || slices.Equal(a[0].Issuer.Organization, b[0].Issuer.Organization) && isPublic(a) && isPublic(b)
}

func hasSigned(issuer, signed *x509.Certificate) bool {
	return issuer.CheckSignature(signed.SignatureAlgorithm, signed.RawTBSCertificate, signed.Signature) == nil
}

func isPublic(chain []*x509.Certificate) bool {
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool(), CurrentTime: chain[0].NotAfter}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err == nil
}

// chainOf has the leaf first. It is nil if the Secret has none.
func chainOf(secret *corev1.Secret) []*x509.Certificate {
	chain, err := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	if err != nil {
		return nil
	}
	authorities, _ := cert.ParseCertsPEM(secret.Data[corev1.ServiceAccountRootCAKey]) // Many Secrets have none.
	return append(chain, authorities...)
}

// ofCertificate are the keys under which cert-manager writes a certificate and its key, in any form.
var ofCertificate = regexp.MustCompile(`^(tls\.crt|tls\.key|ca\.crt|key\.der|tls-combined\.pem|(key|trust)store\.(jks|p12))$`)

func besideCertificate(secret *corev1.Secret) map[string][]byte {
	rest := maps.Clone(secret.Data)
	maps.DeleteFunc(rest, func(key string, _ []byte) bool { return ofCertificate.MatchString(key) })
	return rest
}
