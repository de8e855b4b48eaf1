package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/input"
)

// Address is a HOST:PORT in one spelling: lower case, with the shortest form of an IP address and port.
type Address struct {
	// Host keeps a trailing dot, which tells a resolver to try no search domain.
	Host string
	// Port is 0 only in a fleet's DNS names, where that asks for SRV records.
	Port uint16
}

func (a Address) String() string {
	if a.Port == 0 {
		return a.Host
	}
	return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port)))
}

// Name returns the node's name in metrics and advice.
func (a Address) Name() string {
	return Address{strings.TrimSuffix(a.Host, "."), a.Port}.String()
}

// Identity returns a value that is equal for all spellings of one node's address.
func (a Address) Identity() Address {
	a.Host = strings.TrimSuffix(a.Host, ".")
	if a.Host == "localhost" {
		a.Host = "127.0.0.1"
	}
	return a
}

var (
	hostPattern = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_][a-z0-9_-]*)*\.?$`)
	// No top-level domain is a number, so such a host is a mistyped IP address.
	numericPattern = regexp.MustCompile(`(^|\.)\d+\.?$`)
)

// ParseTarget reads HOST:PORT, or the URL of a node's /state.
func ParseTarget(text string) (Address, error) {
	address, err := parseAddress(text)
	if err == nil && address.Port == 0 {
		return Address{}, fmt.Errorf("%s has no port; add that of celld's internal listener, often 8081", quote(text))
	}
	return address, err
}

// target is a node's address.
type target struct{}

func (target) parse(text string) (Address, error) { return ParseTarget(text) }

// dnsName is NAME:PORT for A and AAAA records, or NAME for SRV records.
type dnsName struct{}

func (dnsName) parse(text string) (Address, error) {
	address, err := parseAddress(text)
	if _, notIP := netip.ParseAddr(address.Host); err == nil && notIP == nil {
		return Address{}, fmt.Errorf("%s is an IP address, not a name; list it under targets", quote(text))
	}
	return address, err
}

func parseAddress(text string) (Address, error) {
	hostPort, err := trimURL(strings.ToLower(text))
	if err != nil {
		return Address{}, err
	}
	var address Address
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
		if strings.Count(host, ":") > 1 && !strings.ContainsAny(host, ".,; ") {
			return Address{}, fmt.Errorf("%s is not HOST:PORT; an IPv6 address is written as [::1]:8081", quote(text))
		}
	} else {
		number, err := strconv.ParseUint(port, 10, 16)
		if errors.Is(err, strconv.ErrSyntax) {
			// This may be the start of USER:PASSWORD@, cut short by a comma.
			return Address{}, errors.New("what follows the colon is not a port number; write HOST:PORT")
		} else if err != nil || number == 0 {
			return Address{}, fmt.Errorf("%s has no port from 1 to 65535", quote(text))
		}
		address.Port = uint16(number)
	}
	if ip, err := netip.ParseAddr(host); err == nil && ip.Zone() == "" {
		address.Host = ip.Unmap().String()
		return address, nil
	}
	const longestName = 254
	if len(host) > longestName || !hostPattern.MatchString(host) || numericPattern.MatchString(host) {
		return Address{}, fmt.Errorf("%s is not one HOST:PORT, with a host name or an IP address", quote(text))
	}
	address.Host = host
	return address, nil
}

// trimURL returns the HOST:PORT of what may be a URL. Its errors quote nothing,
// since any part of a URL can hold a secret.
func trimURL(text string) (string, error) {
	if strings.Contains(text, "@") {
		return "", errors.New("a target takes no user name or password; for a token, set bearerTokenFile")
	}
	if !strings.ContainsAny(text, "/?#") {
		return text, nil
	}
	address, err := input.ParseURL(text)
	switch {
	case err != nil:
		return "", errors.New("not HOST:PORT, nor the http URL of a node's /state")
	case address.Scheme != "http":
		return "", errors.New("celld's internal listener speaks plain HTTP, not https or any other scheme; write HOST:PORT")
	case !slices.Contains([]string{"", "/state"}, strings.TrimSuffix(address.Path, "/")) || strings.ContainsAny(text, "?#"):
		// The same port stops the node and evicts cells, on a GET.
		return "", errors.New("only /state is ever requested, so a target takes no other path and no query; write HOST:PORT")
	}
	return address.Host, nil
}
