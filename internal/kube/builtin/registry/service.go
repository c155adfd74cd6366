package registry

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/registry/core/service/ipallocator"
	"k8s.io/kubernetes/pkg/registry/core/service/portallocator"
	servicestorage "k8s.io/kubernetes/pkg/registry/core/service/storage"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// The default of --service-node-port-range.
const firstNodePort, lastNodePort = 30000, 32767

// services is the storage of a dual-stack cluster that has no other Service, and any address or port to give.
type services struct {
	mutex sync.Mutex
	*servicestorage.REST
	ports *nodePorts
}

var serviceStorage = sync.OnceValue(func() *services {
	s := &services{ports: &nodePorts{}}
	addresses := map[core.IPFamily]ipallocator.Interface{
		core.IPv4Protocol: anyAddress{next: net.ParseIP("192.0.2.1")},
		core.IPv6Protocol: anyAddress{next: net.ParseIP("2001:db8::1")},
	}
	var err error
	s.REST, _, _, err = servicestorage.NewREST(noStorage{}, core.IPv4Protocol, addresses, s.ports, nil, nil, nil)
	if err != nil {
		panic(err)
	}
	return s
})

// completeService gives a Service its families, addresses and node ports. It leaves other kinds alone.
func (a *attempt) completeService(ctx context.Context, object, old runtime.Object) (err error) {
	service, isService := object.(*core.Service)
	if !isService {
		return nil
	}
	s := serviceStorage()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	*s.ports = nodePorts{taken: map[int]bool{}, named: portsOf(service), next: firstNodePort}
	if old == nil {
		_, err = s.BeginCreate(ctx, service, &metav1.CreateOptions{})
		return err
	}
	s.ports.named = append(s.ports.named, portsOf(old.(*core.Service))...)
	_, err = s.BeginUpdate(ctx, service, old, &metav1.UpdateOptions{})
	return err
}

func portsOf(service *core.Service) []int {
	ports := []int{int(service.Spec.HealthCheckNodePort)}
	for _, port := range service.Spec.Ports {
		ports = append(ports, int(port.NodePort))
	}
	return ports
}

// foreseeAllocations lets the server give an old Service what the new one names.
// A manifest that comes to name its address most likely names the one that it has.
func (w *writer) foreseeAllocations(old runtime.Object) {
	before, isService := old.(*core.Service)
	if !isService || before.Spec.Type == core.ServiceTypeExternalName {
		return
	}
	sent, err := w.decode(w.sent.Object)
	if err != nil {
		return
	}
	after := sent.(*core.Service).Spec
	if before.Spec.ClusterIP == "" && len(before.Spec.IPFamilies) == 0 && net.ParseIP(after.ClusterIP) != nil {
		before.Spec.ClusterIP = after.ClusterIP
	}
	hasHealthCheck := before.Spec.Type == core.ServiceTypeLoadBalancer && before.Spec.ExternalTrafficPolicy == core.ServiceExternalTrafficPolicyLocal
	if hasHealthCheck && before.Spec.HealthCheckNodePort == 0 && isUsualNodePort(int64(after.HealthCheckNodePort)) {
		before.Spec.HealthCheckNodePort = after.HealthCheckNodePort
	}
}

func isUsualNodePort(port int64) bool { return port >= firstNodePort && port <= lastNodePort }

// allocated returns the paths at which the server may fill in a value of its own choice.
func allocated(service map[string]any) []diag.Path {
	spec := diag.Keys("spec")
	paths := []diag.Path{spec.Key("clusterIP"), spec.Key("clusterIPs"), spec.Key("ipFamilies"), spec.Key("healthCheckNodePort")}
	ports, _ := spec.Key("ports").In(service)
	list, _ := ports.([]any)
	for i := range list {
		paths = append(paths, spec.Key("ports").Index(i).Key("nodePort"))
	}
	return paths
}

func warnOfNodePorts(service map[string]any) (findings []diag.Finding) {
	for _, path := range allocated(service) {
		value, _ := path.In(service)
		if port, _ := value.(int64); port != 0 && !isUsualNodePort(port) {
			finding := diag.Warningf(diag.NodePortRange, path, "%s is %d, and a server by default takes only %d to %d", path, port, firstNodePort, lastNodePort)
			findings = append(findings, finding.WithRepair("choose a port in that range, or leave it out"))
		}
	}
	return findings
}

type anyAddress struct {
	ipallocator.Interface
	next net.IP
}

func (a anyAddress) Allocate(net.IP) error         { return nil }
func (a anyAddress) AllocateNext() (net.IP, error) { return a.next, nil }
func (a anyAddress) Release(net.IP) error          { return nil }

// nodePorts serves one request.
type nodePorts struct {
	portallocator.Interface
	taken map[int]bool
	named []int // by the old or new object, so never chosen
	next  int
}

func (p *nodePorts) Allocate(port int) error {
	if len(validation.IsValidPortNum(port)) > 0 {
		return &portallocator.ErrNotInRange{ValidPorts: fmt.Sprintf("%d-%d", firstNodePort, lastNodePort)}
	}
	if p.taken[port] {
		return portallocator.ErrAllocated
	}
	p.taken[port] = true
	return nil
}

func (p *nodePorts) AllocateNext() (int, error) {
	for p.taken[p.next] || slices.Contains(p.named, p.next) {
		p.next++
	}
	if p.next > lastNodePort {
		return 0, portallocator.ErrFull
	}
	return p.next, p.Allocate(p.next)
}

func (p *nodePorts) Release(int) error { return nil }

// noStorage is for a store of which only the steps before a write are used.
type noStorage struct{}

func (noStorage) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	none := func(*storagebackend.ConfigForResource, string, func(runtime.Object) (string, error), func() runtime.Object, func() runtime.Object,
		storage.AttrFunc, storage.IndexerFuncs, *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		return nil, nil, nil
	}
	return generic.RESTOptions{StorageConfig: &storagebackend.ConfigForResource{}, Decorator: none, ResourcePrefix: resource.Resource}, nil
}
