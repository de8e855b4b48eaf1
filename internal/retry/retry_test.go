package retry

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestWhatIsAskedAgainAndForHowLong(t *testing.T) {
	const always = 100
	for name, c := range map[string]struct {
		faults, status int
		retryAfter     string
		err            error
		deadline       time.Duration

		wantTries, wantStatus int
		wantTook              time.Duration
	}{
		"one 429":                  {faults: 1, status: 429, wantTries: 2, wantStatus: 200, wantTook: firstPause},
		"Retry-After is obeyed":    {faults: 2, status: 503, retryAfter: "3", wantTries: 3, wantStatus: 200, wantTook: 6 * time.Second},
		"an hour is cut short":     {faults: 1, status: 429, retryAfter: "3600", wantTries: 2, wantStatus: 200, wantTook: longestPause},
		"so is a date":             {faults: 1, status: 429, retryAfter: "Fri, 31 Dec 2100 23:59:59 GMT", wantTries: 2, wantStatus: 200, wantTook: longestPause},
		"no time is left to wait":  {faults: 1, status: 429, retryAfter: "8", deadline: 10 * time.Second, wantTries: 1, wantStatus: 429},
		"the last answer is given": {faults: always, status: 502, wantTries: 6, wantStatus: 502, wantTook: 31 * firstPause},
		"a final answer":           {faults: 1, status: 504, wantTries: 1, wantStatus: 504},
		"a refusal":                {faults: 1, status: 401, wantTries: 1, wantStatus: 401},
		"a broken connection":      {faults: 1, err: io.ErrUnexpectedEOF, wantTries: 2, wantStatus: 200, wantTook: firstPause},
		"nothing listens":          {faults: 1, err: &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}, wantTries: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			tries, status, start := 0, 0, time.Now()
			server := transportFunc(func(r *http.Request) (*http.Response, error) {
				if body, _ := io.ReadAll(r.Body); string(body) != "query=up" {
					t.Errorf("%s: try %d has the body %q", name, tries, body)
				}
				if tries++; tries > c.faults {
					return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
				} else if c.err != nil {
					return nil, c.err
				}
				return &http.Response{StatusCode: c.status, Header: http.Header{"Retry-After": {c.retryAfter}}, Body: http.NoBody}, nil
			})
			ctx := t.Context()
			if c.deadline > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, c.deadline)
				defer cancel()
			}
			request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1", strings.NewReader("query=up"))
			final := func(r *http.Response) bool { return r.StatusCode == http.StatusGatewayTimeout }
			if resp, err := Transport(server, final).RoundTrip(request); err == nil {
				status = resp.StatusCode
				resp.Body.Close()
			}
			if took := time.Since(start); tries != c.wantTries || status != c.wantStatus || took != c.wantTook {
				t.Errorf("%s: got %d after %d tries and %s", name, status, tries, took)
			}
		})
	}
}
