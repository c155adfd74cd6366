package apiserver

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/internal/apiserver/access"
)

// Services has a HOST:PORT for each NAMESPACE/NAME. It is where the server finds the admission and conversion webhooks that name that Service.
type Services map[string]string

// Validate names the first entry that has another form.
func (s Services) Validate() error {
	for _, service := range slices.Sorted(maps.Keys(s)) {
		namespace, name, _ := strings.Cut(service, "/")
		if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("the Service %q is not NAMESPACE/NAME, such as system/webhook-service", service)
		}
		_, port, _ := net.SplitHostPort(s[service])
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return fmt.Errorf("the address %q of %s is not HOST:PORT, such as 127.0.0.1:9443", s[service], service)
		}
	}
	return nil
}

// webhooks connects the server to them.
type webhooks struct {
	services Services
	others   atomic.Pointer[string] // the address of all other Services
	// authority is trusted for every Service, besides a webhook's own caBundle.
	authority *access.Authority
}

// ResolveEndpoint passes over the Service's port, since one process usually serves all webhooks.
func (w *webhooks) ResolveEndpoint(namespace, name string, _ int32) (*url.URL, error) {
	address := cmp.Or(w.services[namespace+"/"+name], ptr.Deref(w.others.Load(), ""))
	if address == "" {
		return nil, fmt.Errorf("crdsmith runs no Pods behind the Service %s/%s: say where it listens with --service %[1]s/%[2]s=HOST:PORT", namespace, name)
	}
	host, port, _ := net.SplitHostPort(address)
	return &url.URL{Scheme: "https", Host: net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)}, nil
}

func (w *webhooks) credentials(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
	return &webhook.AuthenticationInfoResolverDelegator{
		ClientConfigForFunc: func(string) (*rest.Config, error) { return &rest.Config{}, nil },
		ClientConfigForServiceFunc: func(name, namespace string, _ int) (*rest.Config, error) {
			config := &rest.Config{Proxy: noProxy, TLSClientConfig: rest.TLSClientConfig{CAData: w.authority.PEM()}}
			if w.services[namespace+"/"+name] == "" {
				config.ServerName = "localhost" // the certificate was issued before this Service was known
			}
			return config, nil
		},
	}
}

func noProxy(*http.Request) (*url.URL, error) { return nil, nil }

// WriteWebhookCertificate puts a certificate that the server trusts for its Services into a directory.
func (s *Server) WriteWebhookCertificate(dir string) error {
	var hosts []string
	for service := range s.webhooks.services {
		namespace, name, _ := strings.Cut(service, "/")
		hosts = append(hosts, name+"."+namespace+".svc")
	}
	return s.webhooks.authority.WriteServing(dir, hosts)
}

// SetOtherServices gives a HOST:PORT to all Services that the options do not name.
func (s *Server) SetOtherServices(address string) { s.webhooks.others.Store(&address) }
