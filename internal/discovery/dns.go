package discovery

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/config"
)

// lookUpName returns the nodes behind one of a fleet's DNS names.
func lookUpName(ctx context.Context, resolver *net.Resolver, name config.Address) ([]config.Address, error) {
	if name.Port == 0 {
		return lookUpService(ctx, resolver, name.Host)
	}
	// Nothing says which A and AAAA records are one machine, so both together
	// would count its cells twice. A lookup that fails does not fall back, or a
	// lost packet would rename every node.
	ips, err := resolver.LookupNetIP(ctx, "ip4", name.Host)
	if hasNoRecords(err) {
		ips, err = resolver.LookupNetIP(ctx, "ip6", name.Host)
	}
	if hasNoRecords(err) {
		return nil, fmt.Errorf("%s has no A or AAAA records", name.Host)
	} else if err != nil {
		return nil, lookupError(name.Host, err)
	}
	nodes := make([]config.Address, len(ips))
	for i, ip := range ips {
		nodes[i] = config.Address{Host: ip.Unmap().String(), Port: name.Port}
	}
	return nodes, nil
}

// lookUpService names each node as its record does, so one with two addresses is one node.
func lookUpService(ctx context.Context, resolver *net.Resolver, name string) ([]config.Address, error) {
	_, records, err := resolver.LookupSRV(ctx, "", "", name)
	if hasNoRecords(err) {
		return nil, fmt.Errorf("%s has no SRV records; for A or AAAA records, add the port", name)
	} else if err != nil {
		return nil, lookupError(name, err)
	}
	var nodes []config.Address
	for _, record := range records {
		if record.Target != "." && record.Port != 0 { // RFC 2782: "." says that there is no such service.
			nodes = append(nodes, config.Address{Host: strings.ToLower(record.Target), Port: record.Port})
		}
	}
	return nodes, nil
}

func hasNoRecords(err error) bool {
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return dnsErr.IsNotFound
	}
	// The hosts file has the name, but only in the other family.
	_, otherFamily := errors.AsType[*net.AddrError](err)
	return otherFamily
}

// lookupError drops the socket's addresses, whose port would make each failure look like a new one.
func lookupError(name string, err error) error {
	cause := err.Error()
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		cause = dnsErr.Err
	}
	return fmt.Errorf("looking up %s: %s", name, strings.TrimSpace(cause[strings.LastIndex(cause, ": ")+1:]))
}
