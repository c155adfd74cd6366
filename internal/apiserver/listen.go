package apiserver

import (
	"cmp"
	"fmt"
	"net"
	"os"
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
func reachable(listener net.Listener) *net.TCPAddr {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return &address
}

// hostsOf returns the addresses and names by which clients may know the listener, the reachable one first.
func hostsOf(listener net.Listener, requested string) []string {
	host, _, _ := net.SplitHostPort(requested)
	hosts := []string{reachable(listener).IP.String(), host}
	if !listener.Addr().(*net.TCPAddr).IP.IsUnspecified() {
		return hosts
	}
	// Without these, loopback still works.
	name, _ := os.Hostname()
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, isIP := address.(*net.IPNet); isIP {
			hosts = append(hosts, network.IP.String())
		}
	}
	return append(hosts, name)
}
