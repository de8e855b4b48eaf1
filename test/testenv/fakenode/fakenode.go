// Package fakenode answers /state on loopback with whatever a test chooses, faults included.
package fakenode

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// Node is a server that fails its test if it is sent anything but GET /state.
type Node struct {
	Address string

	behaviour             atomic.Pointer[http.HandlerFunc]
	requests, connections atomic.Int64
}

// Start starts a node on 127.0.0.1.
func Start(tb testing.TB, behaviour http.HandlerFunc) *Node {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	return Serve(tb, listener, behaviour)
}

// Serve starts a node on listener.
func Serve(tb testing.TB, listener net.Listener, behaviour http.HandlerFunc) *Node {
	n := &Node{Address: listener.Addr().String()}
	n.Set(behaviour)
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet || r.RequestURI != "/state" {
				tb.Errorf("the node at %s was sent %s %s", n.Address, r.Method, r.RequestURI)
			}
			n.requests.Add(1)
			(*n.behaviour.Load())(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				n.connections.Add(1)
			}
		},
	}}
	server.Start()
	tb.Cleanup(func() {
		listener.Close()
		server.CloseClientConnections()
		server.Close()
	})
	return n
}

// Set changes how the node answers from now on.
func (n *Node) Set(behaviour http.HandlerFunc) { n.behaviour.Store(&behaviour) }

// Requests counts the requests that the node has been sent.
func (n *Node) Requests() int { return int(n.requests.Load()) }

// Connections counts the connections that the node has accepted.
func (n *Node) Connections() int { return int(n.connections.Load()) }

// AwaitPolls waits until each of the nodes has been sent n more requests.
func AwaitPolls(tb testing.TB, n int, nodes ...*Node) {
	tb.Helper()
	before := make([]int, len(nodes))
	for i, node := range nodes {
		before[i] = node.Requests()
	}
	testenv.Eventually(tb, func() error {
		for i, node := range nodes {
			if got := node.Requests() - before[i]; got < n {
				return fmt.Errorf("%s was polled %d times, want %d", node.Address, got, n)
			}
		}
		return nil
	})
}

// Answer answers 200 with body.
func Answer(body string) http.HandlerFunc { return Status(http.StatusOK, body) }

// Status answers with a status and a body, which celld always calls JSON.
func Status(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Holding answers as a calm node with that many resident cells.
func Holding(cells int) http.HandlerFunc {
	return Answer(fmt.Sprintf(`{"ownership":"s3","occupied":%d,"evicting":0,"restoring":0,"capacity_waiting":0,"shedding":null}`, cells))
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Drip sends a body that stays valid and never ends, a byte at a time.
func Drip(w http.ResponseWriter, r *http.Request) { DripEvery(10*time.Millisecond)(w, r) }

// DripEvery is [Drip] at another pace.
func DripEvery(pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for next := `{"occupied":1,"residents":["`; r.Context().Err() == nil; next = "a" {
			_, _ = io.WriteString(w, next)
			_ = http.NewResponseController(w).Flush()
			time.Sleep(pause)
		}
	}
}

// Reset resets the connection instead of answering.
func Reset(w http.ResponseWriter, _ *http.Request) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
		}
		conn.Close()
	}
}

// Raw sends text in place of an HTTP response, and closes the connection.
func Raw(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, text)
			conn.Close()
		}
	}
}

// Body returns a body that names each of its cells three times, as celld does from v0.4.0.
func Body(cells int) string {
	names := make([]string, cells)
	for i := range names {
		names[i] = fmt.Sprintf(`"Room:%064x"`, i)
	}
	list := strings.Join(names, ",")
	generations := strings.ReplaceAll(list+",", ",", ":1,")
	if cells == 0 {
		generations = ""
	}
	return fmt.Sprintf(`{"capacity_waiting":0,"deployment":{"cells":{%s},"swapping":0},"evicting":0,"occupied":%d,"ownership":"s3",`+
		`"published":[%s],"residents":[%[3]s],"restoring":0,"shedding":null}`, strings.TrimSuffix(generations, ","), cells, list)
}
