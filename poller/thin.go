package poller

import (
	"bytes"
	"encoding/binary"
)

// maxDepth bounds the nesting of a body, and so the decoder's stack. celld's own is 6.
const maxDepth = 100

// thinner shortens the lists of cells, which are 99% of a body, before the JSON
// decoder sees them. It drops only whole entries that are valid as they stand,
// and only after two of the same form. Those two can be valid in one kind of
// place alone, where the rest would be too. So a body is valid JSON after
// thinning exactly when it was before, and the decoder remains the judge.
type thinner struct {
	inString, escaped bool
	depth             int
}

// form is a way in which celld lists a cell.
type form int

const (
	notAnEntry form = iota
	element         // "name",
	member          // "name":1,
)

// thin shortens the next piece of a body in place, and returns its new length.
// It stops early at a bracket that passes maxDepth.
func (t *thinner) thin(piece []byte) (length int) {
	run, repeats := notAnEntry, 0
	// Entries are sought only where a string is sure to be valid, and to end at the next quote.
	escape, plainUntil := len(piece), 0
	if i := bytes.IndexByte(piece, '\\'); i >= 0 {
		escape = i
	}
	for at := 0; at < len(piece) && !t.tooDeep(); {
		next, size := notAnEntry, 0
		if !t.inString && piece[at] == '"' && at < escape {
			if at >= plainUntil {
				plainUntil = at + printablePrefix(piece[at:escape])
			}
			next, size = entry(piece[at:plainUntil])
		}
		if repeats++; next != run {
			run, repeats = next, 1
		}
		switch {
		case size == 0:
			t.follow(piece[at])
			piece[length], length, size = piece[at], length+1, 1
		case next == notAnEntry || repeats <= 2:
			length += copy(piece[length:], piece[at:at+size])
		}
		at += size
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

// entry returns the form and size of the entry that plain text starts with, at
// its opening quote. Failing that, it gives the size of the string, or 0 if that does not end.
func entry(text []byte) (form, int) {
	name := bytes.IndexByte(text[1:], '"')
	if name < 0 {
		return notAnEntry, 0
	}
	size := name + 2
	// A name that is too long for a word is no key that the decoder reads.
	if name <= maxWord || size+2 > len(text) {
		return notAnEntry, size
	}
	if text[size] == ',' {
		return element, size + 1
	}
	end := size + 1
	for end < len(text) && text[end] >= '0' && text[end] <= '9' {
		end++
	}
	if text[size] != ':' || end == size+1 || text[size+1] == '0' || end == len(text) || text[end] != ',' {
		return notAnEntry, size
	}
	return member, end + 1
}

// printablePrefix returns how much of text comes before a control character.
func printablePrefix(text []byte) int {
	// Only a control character lacks both bits 5 and 6, apart from some bytes of
	// UTF-8, which may as well end the prefix too. This tests 32 bytes at a time.
	const bit5 = 0x2020202020202020
	rest, le := text, binary.LittleEndian
	for ; len(rest) >= 32; rest = rest[32:] {
		a, b, c, d := le.Uint64(rest), le.Uint64(rest[8:]), le.Uint64(rest[16:]), le.Uint64(rest[24:])
		if (a|a>>1)&(b|b>>1)&(c|c>>1)&(d|d>>1)&bit5 != bit5 {
			break
		}
	}
	for len(rest) > 0 && rest[0]&0x60 != 0 {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}
