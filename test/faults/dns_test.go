package faults_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	cfg "github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// useNameServer sends this process's lookups to a server on loopback, which
// gives 127.0.0.1 for any name unless it is failing. The binary cannot be told to use one.
func useNameServer(t *testing.T, failing *atomic.Bool) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	system := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = system; conn.Close() })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.DialUDP("udp", nil, conn.LocalAddr().(*net.UDPAddr))
	}}
	go func() {
		packet := make([]byte, 1500)
		for n, client, err := conn.ReadFrom(packet); err == nil; n, client, err = conn.ReadFrom(packet) {
			var m dnsmessage.Message
			if m.Unpack(packet[:n]) != nil {
				continue
			}
			m.Response, m.Authoritative, m.Additionals = true, true, nil
			if q := m.Questions[0]; failing.Load() {
				m.RCode = dnsmessage.RCodeServerFailure
			} else if q.Type == dnsmessage.TypeA {
				m.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
				}}
			}
			reply, _ := m.Pack()
			_, _ = conn.WriteTo(reply, client)
		}
	}()
}

// runDaemon runs discovery and the daemon in this process.
func runDaemon(t *testing.T, file config) *daemon.Daemon {
	loaded, err := cfg.Load(cfg.Flags{ConfigFile: string(file), PollInterval: cfg.Duration(100 * time.Millisecond)})
	if err != nil {
		t.Fatal(err)
	}
	logger := slog.New(slog.DiscardHandler)
	resolver := discovery.New(loaded, nil, logger)
	d := daemon.New(daemon.Options{Source: resolver, Interval: loaded.PollInterval, Timeout: time.Minute, Logger: logger})
	var running sync.WaitGroup
	running.Go(func() { resolver.Run(t.Context()) })
	running.Go(func() { d.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return d
}

func TestFailingDNSKeepsTheNodesAndWithdrawsAdviceDown(t *testing.T) {
	var failing atomic.Bool
	useNameServer(t, &failing)
	nodes, names := startNodes(t, 3, fakenode.Holding(10)), ""
	for _, node := range nodes {
		_, port, _ := net.SplitHostPort(node.Address)
		names += "celld.test:" + port + ","
	}
	// The names may answer on either side of the first poll, which then looks like an addition.
	const pace = "{scaleUp: {cooldown: 1ms}, scaleDown: {window: 300ms, cooldown: 1ms}}"
	d := runDaemon(t, newConfig(t, fmt.Sprintf("- {name: chat, dns: [%s], autoscaling: %s}", names, pace)))
	await := func(action recommend.Action, stale bool) {
		t.Helper()
		testenv.Eventually(t, func() error {
			var v fleet.View
			if views := d.Views(); len(views) == 1 {
				v = views[0]
			}
			if v.Advice.Action != action || (v.Spec.Stale != "") != stale || v.Advice.Load.Answered != 3 {
				return errors.New("the advice is: " + v.Advice.Summary)
			}
			return nil
		})
	}
	await(recommend.ScaleDown, false)
	failing.Store(true)
	await(recommend.Hold, true)
	fakenode.AwaitPolls(t, 10, nodes...)
	await(recommend.Hold, true)
	failing.Store(false)
	await(recommend.ScaleDown, false)
}
