package poller

import (
	"bytes"
	"encoding/binary"

	"github.com/segmentio/asm/ascii"
)

// maxDepth bounds the nesting of a body, and so the decoder's stack. celld's own is 6.
const maxDepth = 100

// thinner shortens the lists of cells, which are 99% of a body, before the JSON
// decoder sees them. Of a run of entries that differ only in a plain name, it
// keeps two. Each ends in a comma, so the decoder is in the same state after
// either, and its verdict on the second stands for all that were dropped: a body
// is valid after thinning exactly when it was before.
type thinner struct {
	inString, escaped bool
	depth             int
}

// thin shortens the next piece of a body in place, and returns its new length.
// It stops early at a bracket that passes maxDepth.
func (t *thinner) thin(piece []byte) (length int) {
	// Before the first backslash, a string ends at the next quote.
	unescaped, _, _ := bytes.Cut(piece, []byte{'\\'})
	for at := 0; at < len(piece) && !t.tooDeep(); {
		if !t.inString && piece[at] == '"' && at < len(unescaped) {
			keep, size, ok := measureRun(unescaped[at:])
			if ok {
				length += copy(piece[length:], piece[at:at+keep])
				at += size
				continue
			}
			unescaped = nil // Trying again at each string could take quadratic time.
		}
		t.follow(piece[at])
		piece[length] = piece[at]
		length, at = length+1, at+1
	}
	return length
}

func (t *thinner) tooDeep() bool { return t.depth > maxDepth }

func (t *thinner) follow(c byte) {
	switch {
	case t.escaped:
		t.escaped = false
	case c == '"':
		t.inString = !t.inString
	case t.inString:
		t.escaped = c == '\\'
	case c == '[' || c == '{':
		t.depth++
	case c == ']' || c == '}':
		t.depth--
	}
}

// measureRun measures what unescaped text starts with: one string, or a run of entries
// such as "name", or "name":1, of which two are to be kept. It is not ok when
// the string does not end, or what looked like a run is none.
func measureRun(text []byte) (keep, size int, ok bool) {
	closing := 1 + bytes.IndexByte(text[1:], '"')
	// Only a name that is too long for a word can be dropped: it is no key that the decoder reads.
	if closing-1 <= maxWord {
		return closing + 1, closing + 1, closing > 0
	}
	comma := len(text) - len(bytes.TrimLeft(text[closing+1:], ":0123456789"))
	stride, ending := comma+1, comma+1-closing
	if comma == len(text) || text[comma] != ',' || ending > longestEnding {
		return closing + 1, closing + 1, true
	}
	want := lastBytes(text[:stride], ending)
	for size+stride <= len(text) && text[size] == '"' && lastBytes(text[:size+stride], ending) == want {
		size += stride
	}
	entries := text[:size]
	return min(size, 2*stride), size, bytes.Count(entries, []byte{'"'}) == 2*size/stride && ascii.ValidPrint(entries)
}

// longestEnding is as many bytes as fit in a number, and are compared in one step.
const longestEnding = 8

// lastBytes returns the last n bytes of text as a number.
func lastBytes(text []byte, n int) uint64 {
	return binary.BigEndian.Uint64(text[len(text)-longestEnding:]) << (8 * (longestEnding - n))
}
