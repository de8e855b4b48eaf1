package web

import (
	"net/http"
	"slices"
	"time"
)

// These limits bound what readers can cost the daemon, however many there are and however slowly they read.
const (
	// maxHistoryReads is how many requests read history at once. Each holds some tens of megabytes.
	maxHistoryReads = 2
	// historyWait is how long a request waits for one of them to end.
	historyWait = 10 * time.Second
	// retryAfter is in seconds.
	retryAfter = "5"

	// A client must take each chunk of an answer within stallTimeout, and keep us waiting for at most writeTimeout in all.
	chunkBytes   = 32 << 10
	stallTimeout = 5 * time.Second
	writeTimeout = time.Minute
)

// LimitHistoryReads returns middleware for the routes that read history. All
// that it wraps share one semaphore, and a request that waits too long gets 503.
func LimitHistoryReads() func(http.Handler) http.Handler {
	semaphore := make(chan struct{}, maxHistoryReads)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case semaphore <- struct{}{}:
				defer func() { <-semaphore }()
				next.ServeHTTP(w, r)
			case <-time.After(historyWait):
				w.Header().Set("Retry-After", retryAfter)
				http.Error(w, "Too many people are reading history at once. Try again in a few seconds. Metrics and advice are not affected.", http.StatusServiceUnavailable)
			case <-r.Context().Done():
			}
		})
	}
}

// deadlineWriter cuts off a client that stops reading, which would otherwise hold
// the semaphore, or a scrape's memory. The time that a handler takes to work is not counted.
type deadlineWriter struct {
	http.ResponseWriter
	waited time.Duration
}

func (w *deadlineWriter) Write(data []byte) (written int, err error) {
	// A writer with no deadlines, as in a test, needs none.
	allow := func(d time.Duration) {
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(d))
	}
	for chunk := range slices.Chunk(data, chunkBytes) {
		start := time.Now()
		allow(min(stallTimeout, writeTimeout-w.waited))
		n, err := w.ResponseWriter.Write(chunk)
		written, w.waited = written+n, w.waited+time.Since(start)
		if err != nil {
			return written, err
		}
	}
	allow(writeTimeout) // HTTP/2 ends a stream at its deadline, even between writes.
	return written, nil
}

// Unwrap serves [http.ResponseController].
func (w *deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
