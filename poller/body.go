package poller

import (
	"errors"
	"fmt"
	"io"
)

const (
	// maxBodyBytes has room for 100,000 cells with the longest names that celld allows (78 MB).
	maxBodyBytes = 128 << 20
	// maxKeptBytes bounds what is read outside skipped values. Only that can
	// be held in memory, and in a real body it is about 2 KB.
	maxKeptBytes = 1 << 20
)

func bodyTooLarge() *Failure {
	return &Failure{CauseTooLarge, fmt.Sprintf(
		"the body is over the limit of %d MiB, or of %d MiB apart from lists of cells", maxBodyBytes>>20, maxKeptBytes>>20)}
}

// body thins a stream and enforces the limits on it. It remembers how the stream ended, so that a
// cut body can be told from a malformed one.
type body struct {
	reader      io.Reader
	thinner     thinner
	total, kept int
	skipping    bool
	err         error
	// starved is true once the decoder has asked for bytes that did not come.
	starved bool
}

func (b *body) Read(p []byte) (int, error) {
	n := 0
	for n == 0 && b.err == nil {
		n, b.err = b.reader.Read(p)
	}
	b.total += n
	n = b.thinner.thin(p[:n])
	if !b.skipping {
		b.kept += n
	}
	if b.total > maxBodyBytes || b.kept > maxKeptBytes {
		n, b.err = 0, bodyTooLarge()
	} else if b.thinner.tooDeep() {
		n, b.err = 0, &Failure{CauseTooLarge, fmt.Sprintf("the body nests deeper than the limit of %d levels", maxDepth)}
	}
	if n > 0 {
		return n, nil
	}
	b.starved = true
	return 0, b.err
}

// failure explains a decode that stopped, or returns otherwise if the stream was not at fault.
func (b *body) failure(otherwise *Failure) *Failure {
	limit, pastLimit := errors.AsType[*Failure](b.err)
	switch {
	case !b.starved:
		return otherwise
	case pastLimit:
		return limit
	case interrupted(b.err):
		return transportFailure(b.err)
	}
	return &Failure{CauseTruncated, fmt.Sprintf("the body ended early, after %d bytes", b.total)}
}
