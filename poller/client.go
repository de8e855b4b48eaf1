package poller

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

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

// newClient replaces each default of retryablehttp that is wrong for polling:
// it would follow redirects, log each request, retry for 15 s, and obey any
// Retry-After.
func newClient(transport *http.Transport, retries int) *retryablehttp.Client {
	return &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     sharedPool{transport},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: retries,
		CheckRetry: func(ctx context.Context, _ *http.Response, err error) (bool, error) {
			return ctx.Err() == nil && dropped(err), nil
		},
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return 0 },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
}

// sharedPool hides CloseIdleConnections, which retryablehttp calls after every
// failure, so that one dead node does not cost all others their connections.
type sharedPool struct{ http.RoundTripper }
