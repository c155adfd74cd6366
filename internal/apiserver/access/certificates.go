package access

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
)

// An Authority issues serving certificates.
type Authority struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// newKey uses ECDSA, because finding an RSA key would take most of the start.
func newKey() *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		panic(err) // crypto/rand never fails
	}
	return key
}

// NewAuthority returns an authority with a new key.
func NewAuthority() (*Authority, error) { return authorityWith(newKey()) }

func template(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(2, 0, 0),
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
	}
}

func authorityWith(key crypto.Signer) (*Authority, error) {
	ca := template("crdsmith CA")
	ca.IsCA, ca.KeyUsage = true, ca.KeyUsage|x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	return &Authority{certificate, key}, err
}

func asPEM(chain ...[]byte) (text []byte) {
	for _, der := range chain {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})...)
	}
	return text
}

// PEM returns the certificate that clients trust.
func (a *Authority) PEM() []byte { return asPEM(a.certificate.Raw) }

// issue returns a certificate for loopback and for the hosts, which are names or addresses.
func (a *Authority) issue(hosts []string) (tls.Certificate, error) {
	leaf, key := template("crdsmith"), newKey()
	leaf.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(hosts, []string{"localhost", "127.0.0.1", "::1"})))) {
		if address := net.ParseIP(host); address != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, address)
		} else if host != "" {
			leaf.DNSNames = append(leaf.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, leaf, a.certificate, key.Public(), a.key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// WriteServing puts a certificate for the hosts into a directory, under the names that controller-runtime reads.
func (a *Authority) WriteServing(dir string, hosts []string) error {
	certificate, err := a.issue(hosts)
	if err != nil {
		return err
	}
	key, err := keyutil.MarshalPrivateKeyToPEM(certificate.PrivateKey)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range map[string][]byte{"tls.key": key, "tls.crt": asPEM(certificate.Certificate...), "ca.crt": a.PEM()} {
		if err := atomicfile.Write(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Serving is the server's side of TLS, and what its kubeconfig says of it.
type Serving struct {
	Config     *tls.Config
	Trusted    []byte
	ServerName string // to verify in place of the address, or ""
}

// ownName is the name by which a client asks for crdsmith's certificate in place of the user's.
const ownName = "kubeconfig.crdsmith.localhost"

// NewServing issues a certificate for the hosts, unless the files name one. The first host is the one in the kubeconfig.
func NewServing(certFile, keyFile string, hosts []string) (*Serving, error) {
	if certFile+keyFile == "" {
		return issuedBy(newKey(), hosts)
	}
	given, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot load the serving certificate and its key: %w", err)
	}
	last, err := x509.ParseCertificate(given.Certificate[len(given.Certificate)-1])
	if err != nil {
		return nil, fmt.Errorf("cannot read the last certificate in %s: %w", certFile, err)
	}
	if bytes.Equal(last.RawIssuer, last.RawSubject) {
		return &Serving{configFor(given), asPEM(given.Certificate...), serverName(given.Leaf, hosts[0])}, nil
	}
	// Clients built on OpenSSL trust only a chain that ends in a root, which the file lacks. So the
	// kubeconfig asks for a second certificate. Its root has the user's key, and so outlasts a restart.
	s, err := issuedBy(given.PrivateKey.(crypto.Signer), []string{ownName})
	if err != nil {
		return nil, err
	}
	own := s.Config.Certificates[0]
	s.ServerName, s.Config.Certificates = ownName, nil
	s.Config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName == ownName {
			return &own, nil
		}
		return &given, nil
	}
	return s, nil
}

func issuedBy(key crypto.Signer, hosts []string) (*Serving, error) {
	authority, err := authorityWith(key)
	if err != nil {
		return nil, err
	}
	certificate, err := authority.issue(hosts)
	return &Serving{Config: configFor(certificate), Trusted: authority.PEM()}, err
}

func configFor(certificate tls.Certificate) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
}

// serverName returns the name to verify, if the certificate does not cover the host.
func serverName(leaf *x509.Certificate, host string) string {
	switch {
	case leaf.VerifyHostname(host) == nil:
	case len(leaf.DNSNames) > 0:
		return strings.Replace(leaf.DNSNames[0], "*", "crdsmith", 1)
	case len(leaf.IPAddresses) > 0:
		return leaf.IPAddresses[0].String()
	}
	return ""
}
