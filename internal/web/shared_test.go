package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func answer(ctx context.Context, h http.Handler, acceptEncoding string) *httptest.ResponseRecorder {
	req, recorder := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), httptest.NewRecorder()
	req.Header.Set("Accept-Encoding", acceptEncoding)
	h.ServeHTTP(recorder, req)
	return recorder
}

// numbered is a body that is the number of its edition.
func numbered(during func()) *sharedBody {
	editions := 0
	return newSharedBody("text/plain", func(w io.Writer) error {
		editions++
		during()
		_, err := fmt.Fprint(w, editions)
		return err
	})
}

func TestEachRequestInTurnGetsANewEditionInAnEncodingThatItAccepts(t *testing.T) {
	b := numbered(func() {})
	for i, tc := range []struct {
		accept  string
		gzipped bool
	}{{"", false}, {"gzip", true}, {"zstd, gzip; q=0.5", true}, {"gzip;q=0.0, identity", false}, {"br", false}} {
		got := answer(t.Context(), b, tc.accept)
		var body io.Reader = got.Body
		if tc.gzipped {
			body, _ = gzip.NewReader(body)
		}
		if (got.Header().Get("Content-Encoding") == "gzip") != tc.gzipped {
			t.Fatalf("%q got the headers %v", tc.accept, got.Header())
		}
		if text, _ := io.ReadAll(body); string(text) != fmt.Sprint(i+1) {
			t.Errorf("%q got %q", tc.accept, text)
		}
	}
}

func TestRequestsThatWaitTogetherShareTheNextEdition(t *testing.T) {
	writing, finish := make(chan struct{}), make(chan struct{})
	b := numbered(sync.OnceFunc(func() { close(writing); <-finish }))
	var requests sync.WaitGroup
	requests.Go(func() { answer(t.Context(), b, "") })
	<-writing
	for range 20 {
		requests.Go(func() {
			if got := answer(t.Context(), b, "").Body.String(); got != "2" {
				t.Errorf("got edition %s, want 2", got)
			}
		})
	}
	testenv.Eventually(t, func() error {
		if n := waitingForAnEdition(); n != 20 {
			return fmt.Errorf("%d requests are waiting", n)
		}
		return nil
	})
	close(finish)
	requests.Wait()
}

func waitingForAnEdition() (n int) {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "[sync.Mutex.Lock") && strings.Contains(stack, "(*sharedBody).fresh") {
			n++
		}
	}
	return n
}

func TestAnAbandonedRequestCostsNoEdition(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	answer(ctx, numbered(func() { t.Error("an edition was written") }), "")
}

func TestAFaultInWritingIsNeverAPartialBody(t *testing.T) {
	got := answer(t.Context(), newSharedBody("text/plain", func(w io.Writer) error {
		fmt.Fprint(w, "half")
		return errors.New("broken")
	}), "")
	if got.Code != http.StatusInternalServerError || got.Body.String() != "broken\n" {
		t.Errorf("got %d %q", got.Code, got.Body)
	}
}

func TestStalledReadersAreCutOffBeforeTheyHoldMuchAndLockNobodyOut(t *testing.T) {
	// Noise does not compress, and this much does not fit in a socket's buffers.
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	b := newSharedBody("application/octet-stream", func(w io.Writer) error {
		_, err := w.Write(noise)
		return err
	})
	server := httptest.NewUnstartedServer(b)
	server.Config.ConnState = func(conn net.Conn, _ http.ConnState) { _ = conn.(*net.TCPConn).SetWriteBuffer(64 << 10) }
	server.Start()
	defer server.Close()
	for range 12 {
		stalled, err := http.Get(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		defer stalled.Body.Close()
	}
	testenv.Eventually(t, func() error {
		b.reading.Lock()
		defer b.reading.Unlock()
		if held := len(b.readers) * len(noise); held == 0 || held > mostHeldBytes {
			return fmt.Errorf("%d readers hold %d bytes", len(b.readers), held)
		}
		return nil
	})
	if got, err := testenv.Get(server.URL); err != nil || !bytes.Equal([]byte(got), noise) {
		t.Errorf("a healthy reader got %d bytes, and %v", len(got), err)
	}
}
