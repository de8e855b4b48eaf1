package web

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// crowd sends requests to routes that take their time.
type crowd struct {
	handler                    http.Handler
	requests                   sync.WaitGroup
	running, answered, refused atomic.Int64
}

func newCrowd(work time.Duration) *crowd {
	c := &crowd{}
	c.handler = NewReaders().Admit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		c.running.Add(1)
		time.Sleep(work)
		c.running.Add(-1)
	}), func(r *http.Request) bool { return r.URL.Path == "/heavy" })
	return c
}

func (c *crowd) ask(path string, times int) {
	for range times {
		c.requests.Go(func() {
			w := httptest.NewRecorder()
			c.handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
			if w.Code == http.StatusOK {
				c.answered.Add(1)
			} else if w.Code == http.StatusServiceUnavailable && w.Header().Get("Retry-After") != "" {
				c.refused.Add(1)
			}
		})
	}
	synctest.Wait()
}

func (c *crowd) want(t *testing.T, running, answered, refused int64) {
	t.Helper()
	if got := [3]int64{c.running.Load(), c.answered.Load(), c.refused.Load()}; got != [3]int64{running, answered, refused} {
		t.Errorf("running, answered and refused are %v, want [%d %d %d]", got, running, answered, refused)
	}
}

func TestPollsHaveThreadsToSpareOnlyWhileHistoryIsRead(t *testing.T) {
	for variable, spare := range map[string]int{"": spareThreads, "2": 0} {
		t.Setenv("GOMAXPROCS", variable)
		runtime.SetDefaultGOMAXPROCS()
		usual := runtime.GOMAXPROCS(0)
		synctest.Test(t, func(t *testing.T) {
			c := newCrowd(time.Second)
			c.ask("/light", 5)
			during := runtime.GOMAXPROCS(0)
			c.requests.Wait()
			if after := runtime.GOMAXPROCS(0); during != usual+spare || after != usual {
				t.Errorf("with GOMAXPROCS=%q, %d threads became %d and then %d", variable, usual, during, after)
			}
		})
	}
}

func TestAFewReadAtOnceSomeWaitAndTheRestAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(100 * time.Millisecond)
		c.ask("/light", 200)
		c.want(t, 2, 0, 166)
		c.requests.Wait()
		c.want(t, 0, 34, 166)
		c.ask("/light", 34)
		c.requests.Wait()
		c.want(t, 0, 68, 166)
	})
}

func TestHeavyRequestsLeaveRoomAndNobodyWaitsLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(time.Minute)
		c.ask("/heavy", 200)
		c.want(t, 1, 0, 191)
		c.ask("/light", 3)
		c.want(t, 2, 0, 191)
		time.Sleep(longestWait + time.Second)
		c.want(t, 2, 0, 201)
		c.requests.Wait()
	})
}

// oneConnection is a listener that gives a server one end of a pipe, which has no buffer.
type oneConnection struct {
	net.Listener
	conn chan net.Conn
}

func (l oneConnection) Accept() (net.Conn, error) {
	if conn, ok := <-l.conn; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (oneConnection) Close() error { return nil }

func TestAClientThatStopsReadingLosesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cutOff atomic.Bool
		server := http.Server{Handler: NewReaders().Admit(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, err := w.Write(make([]byte, 1<<20))
			cutOff.Store(err != nil)
		}), func(*http.Request) bool { return false })}
		client, served := net.Pipe()
		defer client.Close()
		listener := oneConnection{conn: make(chan net.Conn, 1)}
		listener.conn <- served
		close(listener.conn)
		_ = server.Serve(listener) // It returns at its second Accept.
		if _, err := io.WriteString(client, "GET / HTTP/1.1\r\nHost: exporter\r\n\r\n"); err != nil {
			t.Fatal(err)
		}
		if time.Sleep(longestStall + time.Second); !cutOff.Load() {
			t.Error("the handler is still writing")
		}
	})
}
