package access

import (
	"crypto/tls"
	"crypto/x509"
	"path/filepath"
	"testing"

	certutil "k8s.io/client-go/util/cert"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

// presented returns the certificate that a client gets who asks for a name.
func presented(s *Serving, name string) *x509.Certificate {
	certificate := s.Config.Certificates
	if s.Config.GetCertificate != nil {
		certificate = []tls.Certificate{*testutil.Must(s.Config.GetCertificate(&tls.ClientHelloInfo{ServerName: name}))}
	}
	return testutil.Must(x509.ParseCertificate(certificate[0].Certificate[0]))
}

// expectRootAndLeaf holds a chain to what rustls and OpenSSL demand, and Go does not.
func expectRootAndLeaf(t *testing.T, trusted []byte, leaf *x509.Certificate, name string) {
	t.Helper()
	root := testutil.Must(certutil.ParseCertsPEM(trusted))[0]
	if err := root.CheckSignatureFrom(root); err != nil || leaf.IsCA {
		t.Errorf("the root is not self-signed (%v), or the leaf is a CA", err)
	}
	if _, err := leaf.Verify(x509.VerifyOptions{Roots: testutil.Must(certutil.NewPoolFromBytes(trusted)), DNSName: name}); err != nil {
		t.Error(err)
	}
}

func TestTheDefaultCertificateIsALeaf(t *testing.T) {
	s := testutil.Must(NewServing("", "", []string{"127.0.0.1"}))
	expectRootAndLeaf(t, s.Trusted, presented(s, ""), "127.0.0.1")
}

func TestALeafAloneGivesAKubeconfigWithARoot(t *testing.T) {
	dir, theirs := t.TempDir(), testutil.Must(NewAuthority())
	if err := theirs.WriteServing(dir, []string{"api.example.com"}); err != nil {
		t.Fatal(err)
	}
	start := func() *Serving {
		return testutil.Must(NewServing(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"), []string{"127.0.0.1"}))
	}
	first, restarted := start(), start()
	expectRootAndLeaf(t, first.Trusted, presented(restarted, first.ServerName), first.ServerName)
	for _, name := range []string{"", "api.example.com"} {
		expectRootAndLeaf(t, theirs.PEM(), presented(first, name), "api.example.com")
	}
}
