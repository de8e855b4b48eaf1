package discovery

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// nameServer is a DNS server on loopback.
type nameServer struct {
	conn net.PacketConn

	mu    sync.Mutex
	zones map[string]zone
}

// zone is what the server says of one name.
type zone struct {
	ips      []string
	services []dnsmessage.SRVResource
	// failing is the type of query that gets SERVFAIL.
	failing dnsmessage.Type
	silent  bool
}

func startNameServer(t *testing.T, zones map[string]zone) *nameServer {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	s := &nameServer{conn: conn, zones: zones}
	go func() {
		for packet := make([]byte, 1500); ; {
			n, client, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			if message.Unpack(packet[:n]) == nil && s.answer(&message) {
				reply, _ := message.Pack()
				_, _ = conn.WriteTo(reply, client)
			}
		}
	}()
	return s
}

func (s *nameServer) set(name string, z zone) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.zones[name] = z
}

func (s *nameServer) answer(m *dnsmessage.Message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	question := m.Questions[0]
	z, exists := s.zones[strings.TrimSuffix(question.Name.String(), ".")]
	m.Response, m.Authoritative, m.Additionals = true, true, nil
	add := func(kind dnsmessage.Type, body dnsmessage.ResourceBody) {
		if kind == question.Type {
			m.Answers = append(m.Answers, dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: body})
		}
	}
	switch {
	case !exists:
		m.RCode = dnsmessage.RCodeNameError
	case z.failing == question.Type:
		m.RCode = dnsmessage.RCodeServerFailure
		return true
	}
	for _, text := range z.ips {
		if ip := netip.MustParseAddr(text); ip.Is4() {
			add(dnsmessage.TypeA, &dnsmessage.AResource{A: ip.As4()})
		} else {
			add(dnsmessage.TypeAAAA, &dnsmessage.AAAAResource{AAAA: ip.As16()})
		}
	}
	for _, service := range z.services {
		add(dnsmessage.TypeSRV, &service)
	}
	return !z.silent
}

// resolverFor returns a Resolver that asks this server, and no other.
func (s *nameServer) resolverFor(t *testing.T, configuration string) *observed {
	r := newObserved(t, configuration, nil)
	r.dns = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", s.conn.LocalAddr().String())
	}}
	return r
}

func service(host string, port uint16) dnsmessage.SRVResource {
	return dnsmessage.SRVResource{Target: dnsmessage.MustNewName(host), Port: port}
}

func TestDNSRecords(t *testing.T) {
	server := startNameServer(t, map[string]zone{
		"four.test": {ips: []string{"127.0.0.3", "127.0.0.2"}},
		"six.test":  {ips: []string{"::1"}},
		"both.test": {ips: []string{"127.0.0.2", "::1"}},
		"_celld._tcp.test": {services: []dnsmessage.SRVResource{
			service("Both.test.", 8081), service("both.test.", 8082), service("four.test.", 8081),
		}},
		"none.test": {services: []dnsmessage.SRVResource{service(".", 0)}},
	})
	for _, test := range []struct{ name, entry, nodes, stale string }{
		{"A", "dns: [four.test:8081]", "127.0.0.2:8081 127.0.0.3:8081", ""},
		{"AAAA", "dns: [six.test:8081]", "[::1]:8081", ""},
		{"dual stack counts once", "dns: [both.test:8081]", "127.0.0.2:8081", ""},
		{"SRV", "dns: [_celld._tcp.test]", "both.test:8081 both.test:8082 four.test:8081", ""},
		{"found twice", "dns: [four.test:8081, both.test:8081], targets: [127.0.0.3:8081]", "127.0.0.2:8081 127.0.0.3:8081", ""},
		{"SRV and listed", "dns: [_celld._tcp.test], targets: [FOUR.test:8081]", "both.test:8081 both.test:8082 four.test:8081", ""},
		{"no such name", "dns: [gone.test:8081]", "", "gone.test has no A or AAAA records"},
		{"port left out", "dns: [four.test]", "", "four.test has no SRV records; for A or AAAA records, add the port"},
		{"one name of two fails", "dns: [four.test:8081, gone.test:8081]", "127.0.0.2:8081 127.0.0.3:8081", "gone.test has no A or AAAA records"},
		{"one name of two says that it has none", "dns: [six.test:8081, none.test]", "[::1]:8081", ""},
		{"no such service", "dns: [none.test]", "", "none.test lists no nodes"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := server.resolverFor(t, "fleets: [{name: chat, "+test.entry+"}]")
			r.Refresh(t.Context())
			r.expect("chat", test.nodes, test.stale)
		})
	}
}

func TestABriefLookupFailureKeepsTheMembers(t *testing.T) {
	healthy := zone{ips: []string{"127.0.0.2", "127.0.0.3", "::1"}}
	server := startNameServer(t, map[string]zone{"celld.test": healthy})
	r := server.resolverFor(t, "fleets: [{name: chat, dns: [celld.test:8081]}]")
	for _, step := range []struct {
		zone  zone
		stale string
	}{
		{healthy, ""},
		{zone{}, "celld.test has no A or AAAA records"},
		{zone{ips: healthy.ips, failing: dnsmessage.TypeA}, "looking up celld.test: server misbehaving"},
		{zone{ips: healthy.ips, failing: dnsmessage.TypeAAAA}, ""},
	} {
		server.set("celld.test", step.zone)
		r.Refresh(t.Context())
		r.expect("chat", "127.0.0.2:8081 127.0.0.3:8081", step.stale)
	}
}

func TestRunFollowsANameBesideASilentOne(t *testing.T) {
	server := startNameServer(t, map[string]zone{"silent.test": {silent: true}, "celld.test": {ips: []string{"127.0.0.2"}}})
	r := server.resolverFor(t, "fleets: [{name: a, dns: [silent.test:8081]}, {name: chat, dns: [celld.test:8081]}]")
	go r.Run(t.Context())
	r.await("chat", "127.0.0.2:8081")
	server.set("celld.test", zone{ips: []string{"127.0.0.4"}})
	r.await("chat", "127.0.0.4:8081")
	r.expect("a", "", "silent.test")
}

func TestANodeListedInTwoWaysCountsOnce(t *testing.T) {
	server := startNameServer(t, map[string]zone{
		"one.test": {ips: []string{"127.0.0.2", "fd00::2"}}, "one.lan.test": {ips: []string{"127.0.0.2"}}, "one.other.test": {ips: []string{"127.0.0.9"}},
		"proxied.test": {ips: []string{"127.0.0.2"}}, "all.test": {ips: []string{"127.0.0.2", "127.0.0.3"}},
		"_celld._tcp.test": {services: []dnsmessage.SRVResource{service("one.test.", 1)}},
	})
	for listed, want := range map[string]string{
		`targets: [one.test.:1, 127.0.0.2:1]`:                            "127.0.0.2:1",
		`targets: ["[fd00::2]:1", one.test.:1]`:                          "[fd00::2]:1",
		`targets: [one.test.:1], dns: [all.test.:1]`:                     "127.0.0.2:1 127.0.0.3:1",
		`targets: [127.0.0.2:1], dns: [_celld._tcp.test.]`:               "127.0.0.2:1",
		`targets: [all.test.:1, 127.0.0.2:1, 127.0.0.3:1]`:               "127.0.0.2:1 127.0.0.3:1",
		`targets: [one.test.:1, one.lan.test.:1, one.other.test.:1]`:     "one.other.test:1 one.test:1",
		`targets: [one.test.:1, 127.0.0.2:2, gone.test.:2, 127.0.0.3:1]`: "127.0.0.2:2 127.0.0.3:1 gone.test:2 one.test:1",
		`targets: [one.test.:1, proxied.test.:1]`:                        "one.test:1 proxied.test:1",
	} {
		r := server.resolverFor(t, "fleets: [{name: chat, "+listed+"}]")
		r.Refresh(t.Context())
		r.expect("chat", want, "")
	}
}

func TestASecondSpellingIsInDoubtUntilLookedUpAndStaysMergedWhenDNSFails(t *testing.T) {
	server := startNameServer(t, map[string]zone{"one.test": {ips: []string{"127.0.0.2"}}})
	r := server.resolverFor(t, "fleets: [{name: chat, targets: [one.test.:1, 127.0.0.2:1]}]")
	r.expect("chat", "127.0.0.2:1 one.test:1", "has not been looked up yet")
	go r.Run(t.Context())
	r.await("chat", "127.0.0.2:1")

	server.set("one.test", zone{failing: dnsmessage.TypeA})
	r.Refresh(t.Context())
	r.expect("chat", "127.0.0.2:1", "")
}
