//go:build external && unix

package cli

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// writeCertificate writes one that is its own CA, and serves both ends of a loopback connection.
func writeCertificate(t *testing.T) (certFile, keyFile string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	template.Subject.CommonName = "test"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return certFile, keyFile
}

// startEtcd returns the URL of an etcd that demands the certificate from its clients.
func startEtcd(t *testing.T, cert, key string) string {
	t.Helper()
	const anyPort = "127.0.0.1:0"
	p := startProcess(t, "etcd", "--data-dir", t.TempDir(), "--listen-peer-urls", "http://"+anyPort,
		"--listen-client-urls", "https://"+anyPort, "--advertise-client-urls", "https://"+anyPort, "--enable-grpc-gateway=false",
		"--cert-file", cert, "--key-file", key, "--client-cert-auth", "--trusted-ca-file", cert)
	serving := regexp.MustCompile(`serving client .*?(127\.0\.0\.1:[1-9]\d*)\D`)
	p.await(t, "etcd listened", func() bool { return serving.MatchString(p.output()) })
	return "https://" + serving.FindStringSubmatch(p.output())[1]
}

func TestReplicasShareEtcd(t *testing.T) {
	t.Parallel()
	cert, key := writeCertificate(t)
	url := startEtcd(t, cert, key)
	token := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(token, []byte("shared"), 0o600))
	flags := []string{
		"--etcd", url, "--etcd-cafile", cert, "--etcd-certfile", cert, "--etcd-keyfile", key,
		"--token-file", token, "--tls-cert-file", cert, "--tls-private-key-file", key,
	}
	anonymous := startProcess(t, "crdsmith", "serve", "--etcd", url, "--etcd-cafile", cert, "--", "true")
	survivor := startServe(t, flags...)
	victim := startServe(t, append(flags, "--crds", backupCRD)...)

	// One replica's credentials work on the other, as they must behind a load balancer.
	config := rest.CopyConfig(victim.config)
	config.Host = survivor.config.Host
	client := kubernetes.NewForConfigOrDie(config).RESTClient()
	for _, path := range []string{"/apis/example.com/v1", "/apis/example.com/v1/backups", "/openapi/v2", "/openapi/v3/apis/example.com/v1"} {
		survivor.await(t, path+" had the other's CRD", func() bool {
			body, err := client.Get().AbsPath(path).DoRaw(t.Context())
			return err == nil && strings.Contains(string(body), `"Backup`)
		})
	}

	acknowledged := killDuringWrites(t, victim, 50)
	created, err := survivor.backups.Create(t.Context(), newBackup(), metav1.CreateOptions{})
	must(t, err)
	acknowledged = append(acknowledged, created.GetUID())
	expectBackups(t, survivor, acknowledged)
	expectBackups(t, startServe(t, flags...), acknowledged)

	<-anonymous.ended
	if anonymous.cmd.ProcessState.ExitCode() != 2 || !strings.Contains(anonymous.output(), "check its address and TLS files") {
		t.Errorf("without a client certificate: %v:\n%s", anonymous.cmd.ProcessState, anonymous.output())
	}
}
