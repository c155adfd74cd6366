package apiserver

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
)

// listen binds the address. A missing host means loopback, not every interface.
func listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(cmp.Or(address, ":0"))
	if err != nil {
		return nil, fmt.Errorf("the address %q is not HOST:PORT, such as 127.0.0.1:6443", address)
	}
	return net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
}

// reachable returns an address at which this machine reaches the listener.
func reachable(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return address.String()
}

// certificate returns the serving certificate, and its chain as PEM for
// clients to trust.
func certificate(options Options, listener net.Listener) (cert tls.Certificate, trusted []byte, err error) {
	if options.CertFile+options.KeyFile == "" {
		cert, err = selfSigned(options.Listen, listener)
		if err != nil {
			return cert, nil, err
		}
	} else {
		cert, err = tls.LoadX509KeyPair(options.CertFile, options.KeyFile)
		if err != nil {
			return cert, nil, fmt.Errorf("cannot load the serving certificate and its key: %w", err)
		}
	}
	for _, der := range cert.Certificate {
		trusted = append(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return cert, trusted, nil
}

// selfSigned uses ECDSA, because finding an RSA key would take most of the start.
func selfSigned(requested string, listener net.Listener) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	bound := listener.Addr().(*net.TCPAddr).IP
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "crdsmith"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(2, 0, 0),
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback, bound},
	}
	if host, _, _ := net.SplitHostPort(requested); host != "" && net.ParseIP(host) == nil {
		template.DNSNames = append(template.DNSNames, host)
	}
	if bound.IsUnspecified() {
		if name, err := os.Hostname(); err == nil {
			template.DNSNames = append(template.DNSNames, name)
		}
		addresses, _ := net.InterfaceAddrs() // without them, loopback still works
		for _, address := range addresses {
			if network, isIP := address.(*net.IPNet); isIP {
				template.IPAddresses = append(template.IPAddresses, network.IP)
			}
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// serverName returns the name to verify, if the certificate does not cover the address.
func serverName(cert tls.Certificate, address string) string {
	host, _, _ := net.SplitHostPort(address)
	switch leaf := cert.Leaf; {
	case leaf.VerifyHostname(host) == nil:
	case len(leaf.DNSNames) > 0:
		return strings.Replace(leaf.DNSNames[0], "*", "crdsmith", 1)
	case len(leaf.IPAddresses) > 0:
		return leaf.IPAddresses[0].String()
	}
	return ""
}

// authenticate admits the token's holder to everything, and anyone to the health routes.
func authenticate(token string) authenticator.RequestFunc {
	return func(r *http.Request) (*authenticator.Response, bool, error) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if strings.EqualFold(scheme, "bearer") && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1 {
			return &authenticator.Response{User: &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}}, true, nil
		}
		route, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		if slices.Contains([]string{"livez", "readyz", "healthz"}, route) && path.Clean(r.URL.Path) == r.URL.Path {
			return &authenticator.Response{User: &user.DefaultInfo{Name: user.Anonymous, Groups: []string{user.AllUnauthenticated}}}, true, nil
		}
		return nil, false, nil
	}
}
