package server

import (
	"errors"
	"net"
	"os"
	"sync"
)

// A WebhookServer says where a test runs its webhooks. The fields are those of controller-runtime's webhook.Options.
type WebhookServer struct {
	Host string
	Port int
	// CertDir holds tls.crt and tls.key, which the API server trusts, and ca.crt. Stop removes it.
	CertDir string
}

type webhookServer struct {
	mutex sync.Mutex
	WebhookServer
}

// WebhookServer picks a free loopback port and makes a certificate. From then on, the admission and conversion
// webhooks that name a Service are called there, unless [Options.Services] has it. Each call returns the same.
func (s *Server) WebhookServer() (WebhookServer, error) {
	s.webhook.mutex.Lock()
	defer s.webhook.mutex.Unlock()
	if s.webhook.CertDir != "" {
		return s.webhook.WebhookServer, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return WebhookServer{}, err
	}
	defer listener.Close()
	dir, err := os.MkdirTemp("", "crdsmith-")
	if err != nil {
		return WebhookServer{}, err
	}
	if err := s.server.WriteWebhookCertificate(dir); err != nil {
		return WebhookServer{}, errors.Join(err, os.RemoveAll(dir))
	}
	address := listener.Addr().(*net.TCPAddr)
	s.server.SetOtherServices(address.String())
	s.webhook.WebhookServer = WebhookServer{address.IP.String(), address.Port, dir}
	return s.webhook.WebhookServer, nil
}

func (w *webhookServer) remove() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return os.RemoveAll(w.CertDir)
}
