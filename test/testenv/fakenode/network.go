package fakenode

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"testing"
)

// Network carries connections in memory, so that its nodes can run in the
// virtual time of testing/synctest. Start every node before the first dial.
type Network map[string]*pipes

// Start starts a node that only [Network.Dial] reaches.
func (n Network) Start(tb testing.TB, behaviour http.HandlerFunc) *Node {
	listener := &pipes{address: fmt.Sprintf("node-%d.invalid:8081", len(n)), conns: make(chan net.Conn), closed: make(chan struct{})}
	n[listener.address] = listener
	return Serve(tb, listener, behaviour)
}

// Dial is for [http.Transport.DialContext].
func (n Network) Dial(_ context.Context, _, address string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case n[address].conns <- server:
		return client, nil
	case <-n[address].closed:
		return nil, net.ErrClosed
	}
}

// pipes is a listener, and its own address.
type pipes struct {
	address string
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error {
	p.closing.Do(func() { close(p.closed) })
	return nil
}

func (p *pipes) Addr() net.Addr  { return p }
func (p *pipes) Network() string { return "pipe" }
func (p *pipes) String() string  { return p.address }
