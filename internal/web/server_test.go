package web

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

func noFleets(ready bool) http.Handler {
	return Handler(Options{
		Views: func() []fleet.View { return nil }, Ready: func() bool { return ready },
		Metrics: newSharedBody("text/plain", func(w io.Writer) error {
			_, err := io.WriteString(w, "up 1\n")
			return err
		}),
	})
}

func TestRoutes(t *testing.T) {
	for _, tc := range []struct {
		request string
		ready   bool
		status  int
		body    string
	}{
		{"GET /-/healthy", false, 200, "healthy"},
		{"GET /-/ready", false, 503, "the first polls have not finished"},
		{"GET /-/ready", true, 200, "ready"},
		{"GET /metrics", true, 200, "up 1"},
		{"GET /api/v1/recommendations", true, 200, `{"recommendations":[]}`},
		{"GET /api/v1/fleets", true, 200, `{"fleets":[]}`},
		{"GET /debug/pprof/", true, 404, "404 page not found"},
		{"POST /metrics", true, 405, "every route is read-only"},
		{"DELETE /api/v1/fleets", true, 405, "every route is read-only"},
	} {
		method, path, _ := strings.Cut(tc.request, " ")
		got := httptest.NewRecorder()
		noFleets(tc.ready).ServeHTTP(got, httptest.NewRequest(method, path, nil))
		if got.Code != tc.status || got.Body.String() != tc.body+"\n" {
			t.Errorf("%s: got %d %q, want %d %q", tc.request, got.Code, got.Body, tc.status, tc.body)
		}
	}
}

// pipes is a listener in memory, so that the server's timeouts pass in virtual time.
type pipes struct {
	conns chan net.Conn
	once  sync.Once
}

func (p *pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *pipes) Close() error {
	p.once.Do(func() { close(p.conns) })
	return nil
}

func (*pipes) Addr() net.Addr { return &net.TCPAddr{} }

func TestAClientThatStallsIsDropped(t *testing.T) {
	const request = "GET /metrics HTTP/1.1\r\nHost: x\r\n"
	for name, tc := range map[string]struct {
		sends  string
		reads  bool
		within time.Duration
	}{
		"before its request": {"", true, 10 * time.Second},
		"in its headers":     {request, true, 10 * time.Second},
		"in its body":        {request + "Content-Length: 9\r\n\r\n", true, 30 * time.Second},
		"before the answer":  {request + "\r\n", false, time.Minute},
		"between requests":   {request + "\r\n", true, 5 * time.Minute},
		"in endless headers": {request + strings.Repeat("A: b\r\n", 20_000), true, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				listener := &pipes{conns: make(chan net.Conn)}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				go func() { _ = Serve(ctx, listener, noFleets(true), "", slog.New(slog.DiscardHandler)) }()
				client, server := net.Pipe()
				defer client.Close()
				listener.conns <- server
				go func() { _, _ = io.WriteString(client, tc.sends) }()
				if tc.reads {
					go func() { _, _ = io.Copy(io.Discard, client) }()
				}
				time.Sleep(tc.within + time.Second)
				if err := client.SetDeadline(time.Now()); !errors.Is(err, io.ErrClosedPipe) {
					t.Errorf("the connection is still open after %s", tc.within)
				}
			})
		})
	}
}
