package poller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// patient returns a Poller whose timeout no healthy node meets, however slow the machine.
func patient(t *testing.T) *Poller { return start(t, Options{Timeout: time.Hour}) }

func start(t *testing.T, opts Options) *Poller {
	p := New(opts)
	t.Cleanup(p.Close)
	return p
}

// inVirtualTime runs a test whose Poller has the default timeout, and reaches only the network's nodes.
func inVirtualTime(t *testing.T, test func(*testing.T, *Poller, fakenode.Network)) {
	synctest.Test(t, func(t *testing.T) {
		p, network := start(t, Options{}), fakenode.Network{}
		p.transport.DialContext = network.Dial
		test(t, p, network)
	})
}

func targets(nodes ...*fakenode.Node) (list []Target) {
	for _, node := range nodes {
		list = append(list, Target{Address: node.Address})
	}
	return list
}

func pollOne(t *testing.T, p *Poller, target Target) Node {
	return p.Poll(t.Context(), []Target{target}, Snapshot{}).Nodes[0]
}

func wantCause(t *testing.T, node Node, want Cause) {
	t.Helper()
	if node.State != nil || node.Failure == nil || node.Failure.Cause != want || strings.Contains(node.Failure.Detail, "secret") {
		t.Errorf("got state %v and failure %v; want %s, and nothing secret", node.State, node.Failure, want)
	}
}

func TestEachFailureHasItsCause(t *testing.T) {
	for name, tc := range map[string]struct {
		answer http.HandlerFunc
		want   Cause
	}{
		"401":                   {fakenode.Status(401, "secret"), CauseUnauthorized},
		"403":                   {fakenode.Status(403, "secret"), CauseUnauthorized},
		"404":                   {fakenode.Status(404, "secret"), CauseNotCelld},
		"500 with a good body":  {fakenode.Status(500, `{"occupied":1}`), CauseHTTPStatus},
		"503":                   {fakenode.Status(503, "secret"), CauseRecovering},
		"a reset":               {fakenode.Reset, CauseReset},
		"a close":               {fakenode.Raw(""), CauseReset},
		"another protocol":      {fakenode.Raw("SSH-2.0-secret\r\n"), CauseNotCelld},
		"less than was said":    {fakenode.Raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"occupied\":1}"), CauseTruncated},
		"no last chunk":         {fakenode.Raw("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\ne\r\n{\"occupied\":1}\r\n"), CauseTruncated},
		"a length over a limit": {fakenode.Raw("HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n"), CauseTooLarge},
		"endless headers":       {fakenode.Raw("HTTP/1.1 200 OK\r\n" + strings.Repeat("A: secret\r\n", 10_000)), CauseNotCelld},
	} {
		t.Run(name, func(t *testing.T) {
			wantCause(t, pollOne(t, patient(t), targets(fakenode.Start(t, tc.answer))[0]), tc.want)
		})
	}
	t.Run("nothing listens", func(t *testing.T) {
		wantCause(t, pollOne(t, patient(t), Target{Address: testenv.FreeAddress(t)}), CauseRefused)
	})
	for name, answer := range map[string]http.HandlerFunc{"a hang": fakenode.Hang, "a drip": fakenode.Drip} {
		t.Run(name, func(t *testing.T) {
			p := start(t, Options{Timeout: 100 * time.Millisecond})
			wantCause(t, pollOne(t, p, targets(fakenode.Start(t, answer))[0]), CauseTimeout)
		})
	}
}

// A port forwarder with nothing behind it does this, and the close races with the request.
func TestACloseOnAcceptIsAlwaysAReset(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	p := patient(t)
	for range 300 {
		wantCause(t, pollOne(t, p, Target{Address: listener.Addr().String()}), CauseReset)
	}
}

func TestANameThatDoesNotResolve(t *testing.T) {
	p := patient(t)
	noServer := func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no server") }
	p.transport.DialContext = (&net.Dialer{Resolver: &net.Resolver{PreferGo: true, Dial: noServer}}).DialContext
	wantCause(t, pollOne(t, p, Target{Address: "celld.invalid:8081"}), CauseDNS)
}

func TestNoRedirectIsFollowed(t *testing.T) {
	other := fakenode.Start(t, fakenode.Holding(1))
	for _, status := range []int{301, 302, 303, 307, 308} {
		for _, location := range []string{"/shutdown", "http://" + other.Address + "/state"} {
			node := fakenode.Start(t, http.RedirectHandler(location, status).ServeHTTP)
			wantCause(t, pollOne(t, patient(t), targets(node)[0]), CauseRedirect)
			if node.Requests() != 1 || other.Requests() != 0 {
				t.Errorf("%d to %s was followed", status, location)
			}
		}
	}
}

func TestAnAddressCannotChooseThePath(t *testing.T) {
	node := fakenode.Start(t, fakenode.Holding(1))
	for _, form := range []string{"%s/shutdown", "%s/shutdown?", "%s#", "%s?x", "user:secret@%s", "http://%s", "%s /shutdown", "%s\r\nX: y"} {
		wantCause(t, pollOne(t, patient(t), Target{Address: fmt.Sprintf(form, node.Address)}), CauseLocal)
	}
	if node.Requests() != 0 {
		t.Errorf("%d requests were sent", node.Requests())
	}
}

func TestRetryAfterIsNotObeyed(t *testing.T) {
	node := fakenode.Start(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	wantCause(t, pollOne(t, patient(t), targets(node)[0]), CauseRecovering)
	if node.Requests() != 1 {
		t.Errorf("%d requests were sent", node.Requests())
	}
}

func TestANodeOnIPv6(t *testing.T) {
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skipf("no IPv6 on loopback: %v", err)
	}
	node := pollOne(t, patient(t), targets(fakenode.Serve(t, listener, fakenode.Holding(6)))[0])
	if node.Failure != nil || node.State.Occupied != 6 || !strings.HasPrefix(node.Name, "[::1]:") {
		t.Errorf("got %+v", node)
	}
}

// Go exempts loopback from proxies, so a poll could not show this.
func TestProxyVariablesDoNotCapturePolls(t *testing.T) {
	if patient(t).transport.Proxy != nil {
		t.Error("the transport looks for a proxy")
	}
}

func TestATargetListedTwiceCountsOnce(t *testing.T) {
	a, b := fakenode.Start(t, fakenode.Holding(1)), fakenode.Start(t, fakenode.Holding(2))
	got := patient(t).Poll(t.Context(), []Target{
		{Name: "a", Address: a.Address}, {Name: "alias", Address: a.Address}, {Name: "a", Address: b.Address},
	}, Snapshot{})
	if len(got.Nodes) != 1 || a.Requests() != 1 || b.Requests() != 0 {
		t.Errorf("got %d nodes, from %d and %d requests", len(got.Nodes), a.Requests(), b.Requests())
	}
}

func TestOneRequestIsInFlightToANode(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, p *Poller, network fakenode.Network) {
		const each = 100 * time.Millisecond
		node := network.Start(t, func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(each)
			fakenode.Holding(1)(w, r)
		})
		began := time.Now()
		var fleets sync.WaitGroup
		for range 20 {
			fleets.Go(func() { pollOne(t, p, targets(node)[0]) })
		}
		fleets.Wait()
		if took := time.Since(began); node.Requests() != 20 || node.Connections() != 1 || took != 20*each {
			t.Errorf("got %d requests on %d connections in %s; want 20 on 1, one after another", node.Requests(), node.Connections(), took)
		}
	})
}

func TestAFleetsNodesArePolledTogether(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, p *Poller, network fakenode.Network) {
		nodes := make([]*fakenode.Node, 20)
		for i := range nodes {
			nodes[i] = network.Start(t, func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(time.Second)
				fakenode.Holding(i)(w, r)
			})
		}
		snapshot := p.Poll(t.Context(), targets(nodes...), Snapshot{})
		for i, node := range snapshot.Nodes {
			if node.Failure != nil || node.State.Occupied != uint64(i) || node.LastSuccess.Sub(snapshot.Time) != time.Second {
				t.Errorf("node %d: got %v, %v after %s", i, node.State, node.Failure, node.LastSuccess.Sub(snapshot.Time))
			}
		}
	})
}

func TestSickNodesGetOneRetryInAllAndCostAHealthyOneNothing(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, p *Poller, network fakenode.Network) {
		var nodes []*fakenode.Node
		for _, behaviour := range []http.HandlerFunc{fakenode.Holding(1), fakenode.Hang, fakenode.Drip, fakenode.Reset} {
			nodes = append(nodes, network.Start(t, behaviour))
		}
		var snapshot Snapshot
		for range 10 {
			snapshot = p.Poll(t.Context(), targets(nodes...), snapshot)
			if healthy, took := snapshot.Nodes[0], time.Since(snapshot.Time); healthy.Failure != nil || healthy.Duration != 0 || took != 5*time.Second {
				t.Errorf("the round took %s, and the healthy node gave %v after %s", took, healthy.Failure, healthy.Duration)
			}
			for i, want := range []Cause{CauseTimeout, CauseTimeout, CauseReset} {
				wantCause(t, snapshot.Nodes[i+1], want)
			}
		}
		for i, want := range []int{10, 10, 10, 11} {
			if got := nodes[i].Requests(); got != want {
				t.Errorf("10 polls sent node %d %d requests, want %d", i, got, want)
			}
		}
		if got := nodes[0].Connections(); got != 1 {
			t.Errorf("the sick nodes cost the healthy one %d connections", got-1)
		}
	})
}

func TestAFailedPollKeepsOnlyTheTimeOfTheLastSuccess(t *testing.T) {
	node, p := fakenode.Start(t, fakenode.Holding(1)), patient(t)
	good := p.Poll(t.Context(), targets(node), Snapshot{})
	node.Set(fakenode.Status(500, ""))
	bad := p.Poll(t.Context(), targets(node), good).Nodes[0]
	wantCause(t, bad, CauseHTTPStatus)
	if bad.LastSuccess.IsZero() || !bad.LastSuccess.Equal(good.Nodes[0].LastSuccess) {
		t.Errorf("the last success went from %s to %s", good.Nodes[0].LastSuccess, bad.LastSuccess)
	}
}

func TestTheBearerTokenIsReadAtEachPoll(t *testing.T) {
	node := fakenode.Start(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer new-secret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"occupied":1}`)
	})
	p, target := patient(t), Target{Address: node.Address, BearerTokenFile: filepath.Join(t.TempDir(), "token")}
	wantCause(t, pollOne(t, p, target), CauseLocal)
	for text, want := range map[string]Cause{"old-secret": CauseUnauthorized, "\n": CauseLocal, "secret\nsecret": CauseLocal} {
		testenv.WriteFile(t, target.BearerTokenFile, text)
		wantCause(t, pollOne(t, p, target), want)
	}
	testenv.WriteFile(t, target.BearerTokenFile, "\ufeffnew-secret\r\n")
	if failure := pollOne(t, p, target).Failure; failure != nil {
		t.Error(failure)
	}
}

func TestSickNodesLeakNothingIn100Polls(t *testing.T) {
	sick := targets(fakenode.Start(t, fakenode.Drip), fakenode.Start(t, fakenode.Hang), fakenode.Start(t, fakenode.Reset))
	before := goleak.IgnoreCurrent()
	p := start(t, Options{Timeout: 10 * time.Millisecond})
	var snapshot Snapshot
	for range 100 {
		snapshot = p.Poll(t.Context(), sick, snapshot)
		wantCause(t, snapshot.Nodes[0], CauseTimeout)
	}
	// A node has a goroutine for each connection, so this counts descriptors too.
	testenv.Eventually(t, func() error {
		p.Close()
		return goleak.Find(before)
	})
}

func TestHungNodesCannotTakeEveryConnection(t *testing.T) {
	var nodes []*fakenode.Node
	for range 12 {
		nodes = append(nodes, fakenode.Start(t, fakenode.Status(500, "")), fakenode.Start(t, fakenode.Holding(1)))
	}
	p := start(t, Options{Timeout: time.Hour, MaxConnections: 8})
	snapshot := p.Poll(t.Context(), targets(nodes...), Snapshot{})
	for i := 0; i < len(nodes); i += 2 {
		nodes[i].Set(fakenode.Hang)
	}

	ctx, cancel := context.WithCancel(t.Context())
	var poll sync.WaitGroup
	defer poll.Wait()
	defer cancel()
	poll.Go(func() { p.Poll(ctx, targets(nodes...), snapshot) })
	testenv.Eventually(t, func() error {
		var requests [2]int
		for i, node := range nodes {
			requests[i%2] += node.Requests() - 1
		}
		if requests != [2]int{2, 12} {
			return fmt.Errorf("polled %d hung nodes and %d healthy ones; want 2 and 12", requests[0], requests[1])
		}
		return nil
	})
}
