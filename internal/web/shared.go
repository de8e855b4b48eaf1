package web

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
)

// mostHeldBytes bounds the compressed editions of one body that slow
// readers can hold. A scrape of 5,000 nodes is under 2 MB.
const mostHeldBytes = 16 << 20

// sharedBody serves a body that grows with the number of nodes, at a cost that
// does not grow with the number of readers. It is written once for all the
// requests that are waiting, and kept compressed while they read it. No reader
// ever waits for another.
type sharedBody struct {
	contentType string
	write       func(io.Writer) error

	// begun counts the editions whose writing has begun.
	begun   atomic.Uint64
	writing sync.Mutex
	latest  *edition
	// A compressor takes a megabyte, so one is kept only while the body is in demand.
	compressors sync.Pool

	reading sync.Mutex
	// readers are in order of arrival.
	readers []*reader
}

// edition is a body as it was at one moment.
type edition struct {
	gzipped []byte
	err     error
}

type reader struct {
	edition  *edition
	response *http.ResponseController
}

func newSharedBody(contentType string, write func(io.Writer) error) *sharedBody {
	return &sharedBody{contentType: contentType, write: write, compressors: sync.Pool{New: func() any {
		compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
		return compressor
	}}}
}

func (b *sharedBody) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e := b.fresh(r)
	if e.err != nil {
		http.Error(w, e.err.Error(), http.StatusInternalServerError)
		return
	}
	defer b.leave(b.join(e, w))

	w.Header().Set("Content-Type", b.contentType)
	w.Header().Set("Vary", "Accept-Encoding")
	// Writes fail only when the client has gone, or has been cut off.
	if acceptsGzip(r) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Length", strconv.Itoa(len(e.gzipped)))
		_, _ = w.Write(e.gzipped)
	} else if plain, err := gzip.NewReader(bytes.NewReader(e.gzipped)); err == nil {
		_, _ = io.Copy(w, plain)
	}
}

// fresh returns an edition that was begun after the call.
func (b *sharedBody) fresh(r *http.Request) *edition {
	begun := b.begun.Load()
	b.writing.Lock()
	defer b.writing.Unlock()
	if err := r.Context().Err(); err != nil {
		return &edition{err: err}
	}
	if b.begun.Load() == begun {
		b.begun.Add(1)
		b.latest = b.compose()
	}
	return b.latest
}

func (b *sharedBody) compose() *edition {
	var gzipped bytes.Buffer
	compressor := b.compressors.Get().(*gzip.Writer)
	defer b.compressors.Put(compressor)
	compressor.Reset(&gzipped)
	if err := b.write(compressor); err != nil {
		return &edition{err: err}
	}
	err := compressor.Close()
	return &edition{gzipped.Bytes(), err}
}

// join adds a reader. If too much is then held, those that have been reading the longest are cut off.
func (b *sharedBody) join(e *edition, w http.ResponseWriter) *reader {
	b.reading.Lock()
	defer b.reading.Unlock()
	joiner := &reader{e, http.NewResponseController(w)}
	b.readers = append(b.readers, joiner)
	kept, held := map[*edition]bool{}, 0
	for _, r := range slices.Backward(b.readers) {
		if _, counted := kept[r.edition]; !counted {
			held += cap(r.edition.gzipped)
			// The two newest editions are spared whatever their size, for a pair of healthy scrapers.
			kept[r.edition] = held <= mostHeldBytes || len(kept) < 2
		}
		if !kept[r.edition] {
			_ = r.response.SetWriteDeadline(time.Now()) // Without it, the server's own timeout still applies.
		}
	}
	return joiner
}

func (b *sharedBody) leave(leaver *reader) {
	b.reading.Lock()
	defer b.reading.Unlock()
	b.readers = slices.DeleteFunc(b.readers, func(r *reader) bool { return r == leaver })
}

func acceptsGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if coding, weight, weighted := strings.Cut(strings.ReplaceAll(offer, " ", ""), ";q="); coding == "gzip" {
			return !weighted || strings.Trim(weight, "0.") != ""
		}
	}
	return false
}
