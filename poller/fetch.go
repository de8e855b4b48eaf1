package poller

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/celld-exporter/celld-exporter/internal/input"
)

// newTransport returns the pool of connections that polls are sent on.
func newTransport(timeout time.Duration, maxIdle int) *http.Transport {
	return &http.Transport{
		// Proxy stays nil: HTTP_PROXY is never meant for a fleet's internal port.

		// A dial outlives the request that began it, so it needs a timeout of its own.
		DialContext:         (&net.Dialer{Timeout: timeout, KeepAlive: -1}).DialContext,
		MaxConnsPerHost:     1,
		MaxIdleConnsPerHost: 1,
		MaxIdleConns:        maxIdle,
		// celld closes a connection that has been idle for 30 s.
		IdleConnTimeout:        25 * time.Second,
		DisableCompression:     true,
		MaxResponseHeaderBytes: 64 << 10,
		// Each connection holds these for life, and bodies bypass them.
		ReadBufferSize:  1 << 10,
		WriteBufferSize: 512,
	}
}

// newClient replaces each default of retryablehttp that is wrong for polling. It would
// follow redirects, log each request, retry any error for 15 s, and obey any Retry-After.
func newClient(transport *http.Transport, retries int) *retryablehttp.Client {
	return &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     sharedPool{transport},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: retries,
		CheckRetry: func(ctx context.Context, _ *http.Response, err error) (bool, error) {
			return dropped(err) && ctx.Err() == nil, nil
		},
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return 0 },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
}

// sharedPool hides CloseIdleConnections, which retryablehttp calls after every
// failure. One dead node would otherwise cost all the others their connections.
type sharedPool struct{ http.RoundTripper }

func fetch(ctx context.Context, client *retryablehttp.Client, node *Node) (*State, *Failure) {
	req, failure := stateRequest(ctx, &node.Target)
	if failure != nil {
		return nil, failure
	}
	resp, err := client.Do(&retryablehttp.Request{Request: req})
	if err != nil {
		return nil, transportFailure(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, statusFailure(resp.StatusCode)
	}
	if resp.ContentLength > maxBodyBytes {
		return nil, bodyTooLarge()
	}
	state, failure := decode(resp.Body)
	if failure != nil {
		return nil, failure
	}
	node.drain, state.Draining = node.drain.withPublishes(state.Publishes.Or(0)).next(resp, state.Draining, time.Now())
	return state, nil
}

func stateRequest(ctx context.Context, target *Target) (*http.Request, *Failure) {
	notAddress := &Failure{CauseLocal, "the address is not HOST:PORT"}
	if _, _, err := net.SplitHostPort(target.Address); err != nil || strings.ContainsAny(target.Address, "/?#@") {
		return nil, notAddress
	}
	location := url.URL{Scheme: "http", Host: target.Address, Path: "/state"}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, notAddress
	}
	req.Header.Set("User-Agent", "celld-exporter")
	if target.BearerTokenFile != "" {
		token, err := readToken(target.BearerTokenFile)
		if err != nil {
			return nil, &Failure{CauseLocal, "bearerTokenFile: " + err.Error()}
		}
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return req, nil
}

func readToken(path string) (string, error) {
	text, err := input.ReadRegularFile(path, input.SecretLimit)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(text)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold the token alone, on one line of ASCII", path)
	}
	return token, nil
}

// longestDrain is well above the 30 s that celld waits for the drain token plus
// the 40 s that it allows the handover.
const longestDrain = 2 * time.Minute

// drainHint follows a node's "Connection: close" header. celld sends it from
// the stop signal on, up to 30 s before its draining flag, and before v0.4.1 it
// is the only sign. But a proxy may add it to every answer, or to some, and
// that must not pass for a drain.
type drainHint struct {
	answered bool
	// closingSince is when the present run of closed connections began. interrupted
	// is true if the process may have ended since, as it does after a real drain.
	closingSince time.Time
	interrupted  bool
	// fromProxy is true once the header is known not to be celld's: it came with
	// the first answer of a node that says it is not draining, or the same process took it back.
	fromProxy bool
	// publishes goes down when the process is a new one.
	publishes uint64
}

// withPublishes notes a restart, by the answer's count of publishes.
func (h drainHint) withPublishes(publishes uint64) drainHint {
	h.interrupted, h.publishes = h.interrupted || publishes < h.publishes, publishes
	return h
}

// next takes in an answer, and returns whether the node is draining.
func (h drainHint) next(resp *http.Response, flag Optional[bool], now time.Time) (drainHint, Optional[bool]) {
	first := !h.answered
	h.answered = true
	// celld speaks HTTP/1.1; under 1.0 every connection closes.
	if !resp.Close || !resp.ProtoAtLeast(1, 1) {
		h.fromProxy = h.fromProxy || !h.closingSince.IsZero() && !h.interrupted
		h.closingSince = time.Time{}
		return h, flag
	}
	if h.closingSince.IsZero() {
		h.closingSince, h.interrupted = now, false
		h.fromProxy = h.fromProxy || first && flag.Is(false)
	}
	if h.fromProxy || now.Sub(h.closingSince) > longestDrain {
		return h, flag
	}
	return h, Known(true)
}
