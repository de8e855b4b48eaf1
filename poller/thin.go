package poller

import (
	"bytes"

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
			keep, size, ok := run(unescaped[at:])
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

// run measures what unescaped text starts with: one string, or a run of entries
// such as "name", or "name":1, of which two are to be kept. It is not ok when
// the string does not end, or what looked like a run is none.
func run(text []byte) (keep, size int, ok bool) {
	closing := 1 + bytes.IndexByte(text[1:], '"')
	comma := len(text) - len(bytes.TrimLeft(text[closing+1:], ":0123456789"))
	// A name that is too long for a word is no key that the decoder reads.
	if closing-1 <= maxWord || comma == len(text) || text[comma] != ',' {
		return closing + 1, closing + 1, closing > 0
	}
	stride, ending := comma+1, text[closing:comma+1]
	for size+stride <= len(text) && text[size] == '"' && endsIn(text[size:size+stride], ending) {
		size += stride
	}
	entries := text[:size]
	return min(size, 2*stride), size, bytes.Count(entries, []byte{'"'}) == 2*size/stride && ascii.ValidPrint(entries)
}

// endsIn is bytes.HasSuffix, without the cost of a call for an ending of two to four bytes.
func endsIn(entry, ending []byte) bool {
	entry = entry[len(entry)-len(ending):]
	for i, c := range ending {
		if entry[i] != c {
			return false
		}
	}
	return true
}
