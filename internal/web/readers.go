package web

import (
	"context"
	"net/http"
	"time"
)

const (
	// mostReading is how many requests read history at once. Each holds some tens of megabytes.
	mostReading = 2
	// mostWaiting is how many more wait for a turn, each for up to longestWait.
	mostWaiting = 32
	longestWait = 10 * time.Second
	// retryAfter is in seconds.
	retryAfter = "5"
	// A client with a turn must take each piece of its answer within longestStall.
	piece        = 32 << 10
	longestStall = 5 * time.Second
)

// Readers is the one bound on the routes that read history, which keeps a crowd
// from taking the daemon's memory. Polls, scrapes and live advice never pass through it.
type Readers struct {
	// A request holds a place until it is answered or refused, and a turn while it is being answered.
	light, heavy places
	turns        places
	// heavyTurn is held along with a turn, so that long requests always leave room for short ones.
	heavyTurn places
}

// NewReaders returns a bound that no request holds yet.
func NewReaders() *Readers {
	return &Readers{
		light: make(places, mostReading+mostWaiting), heavy: make(places, 1+mostWaiting/4),
		turns: make(places, mostReading), heavyTurn: make(places, 1),
	}
}

// Admit answers each request when it has a turn, or with 503 if none comes. Only one heavy request is answered at a time.
func (b *Readers) Admit(next http.Handler, isHeavy func(*http.Request) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queue, needed := b.light, []places{b.turns}
		if isHeavy(r) {
			queue, needed = b.heavy, []places{b.heavyTurn, b.turns}
		}
		if !queue.takeNow() {
			refuse(w)
			return
		}
		defer queue.release()
		waiting, cancel := context.WithTimeout(r.Context(), longestWait)
		defer cancel()
		for _, turn := range needed {
			if !turn.take(waiting) {
				refuse(w)
				return
			}
			defer turn.release()
		}
		giveBack := borrowThreads()
		defer giveBack()
		next.ServeHTTP(&impatientWriter{ResponseWriter: w}, r)
	})
}

func refuse(w http.ResponseWriter) {
	w.Header().Set("Retry-After", retryAfter)
	http.Error(w, "Too many people are reading history at once. Try again in a few seconds. Metrics and advice are not affected.", http.StatusServiceUnavailable)
}

// places is a semaphore.
type places chan struct{}

func (p places) takeNow() bool {
	select {
	case p <- struct{}{}:
		return true
	default:
		return false
	}
}

func (p places) take(ctx context.Context) bool {
	select {
	case p <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (p places) release() { <-p }

// impatientWriter cuts off a client that stalls, or that keeps it waiting for a minute in all, since either holds a turn.
type impatientWriter struct {
	http.ResponseWriter
	waited time.Duration
}

func (w *impatientWriter) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		start := time.Now()
		// Without it, the server's own timeout still applies.
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(start.Add(min(longestStall, time.Minute-w.waited)))
		var n int
		n, err = w.ResponseWriter.Write(data[written:min(written+piece, len(data))])
		written, w.waited = written+n, w.waited+time.Since(start)
	}
	return written, err
}

// Unwrap serves [http.ResponseController].
func (w *impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
