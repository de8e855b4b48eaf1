// Package retry asks a server again after a fault that soon passes. It is only
// for reads: a poll has a stricter rule of its own, and a webhook is posted to once.
package retry

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	// The pause doubles from firstPause, unless the server says how long to wait. No pause is over longestPause.
	firstPause, longestPause = 200 * time.Millisecond, 10 * time.Second
	mostRetries              = 5
)

// Transport returns a transport that sends a request through base again if the connection
// breaks, or the answer is 429 or a server's error. final exempts the answers that would only be
// given again. The last answer is returned as it came, so that the caller can give its reason.
func Transport(base http.RoundTripper, final func(*http.Response) bool) http.RoundTripper {
	return &retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport: base,
			// Redirects are for the caller's own client to follow or refuse.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: mostRetries,
		CheckRetry: func(ctx context.Context, resp *http.Response, err error) (bool, error) {
			again, _ := retryablehttp.DefaultRetryPolicy(ctx, resp, err) // Its only error is the context's.
			if err != nil {
				return again && !unreachable(err), nil
			}
			return again && !final(resp) && hasTime(ctx, pause(0, resp)), nil
		},
		Backoff:      func(_, _ time.Duration, attempt int, resp *http.Response) time.Duration { return pause(attempt, resp) },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}}
}

// pause bounds Retry-After, which the library obeys at any length.
func pause(attempt int, resp *http.Response) time.Duration {
	return min(retryablehttp.DefaultBackoff(firstPause, longestPause, attempt, resp), longestPause)
}

// hasTime reports whether a pause would leave as long again for the answer.
func hasTime(ctx context.Context, pause time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > 2*pause
}

// unreachable reports a failure to connect. That is most often a wrong address, of which a person should hear at once.
func unreachable(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}
