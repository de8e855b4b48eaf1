package trace

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxBytes and mostRows each hold three years of rows, one a minute.
	maxBytes = 64 << 20
	mostRows = 2_000_000
	// longestLine keeps a line of separators from costing a field each.
	longestLine = 64 << 10
	chunkBytes  = 256 << 10
)

// readText returns a file's text with "\n" for each line's end. Until the file is known to be
// within the limits it is held once, in chunks, so refusing it takes little more than its size.
func readText(r io.Reader) (string, error) {
	r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	var chunks net.Buffers
	chunk := bytes.NewBuffer(nil)
	for size := 0; ; chunk.Reset() {
		n, err := chunk.ReadFrom(io.LimitReader(r, chunkBytes))
		if err != nil {
			return "", err
		} else if n == 0 {
			break
		} else if size += chunk.Len(); size > maxBytes {
			return "", fmt.Errorf("the trace is over the limit of %d MiB; export a shorter time, or one row a minute", maxBytes>>20)
		}
		chunks = append(chunks, bytes.Clone(chunk.Bytes()))
	}
	// Reading the chunks empties their list, hence the copy of it.
	if err := checkLines(new(slices.Clone(chunks))); err != nil {
		return "", err
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(bytes.Join(chunks, nil))), nil
}

func checkLines(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, longestLine)
	lines.Split(splitLines)
	number, rows := 1, 0
	for ; lines.Scan(); number++ {
		if len(lines.Bytes()) > 0 {
			rows++
		}
		if rows > mostRows+1 { // One is the header.
			return fmt.Errorf("the trace is over the limit of %d rows; export one row a minute", mostRows)
		}
	}
	if lines.Err() != nil {
		return fmt.Errorf("line %d: it is over the limit of %d KiB; a trace is a CSV file of timestamp,value rows", number, longestLine>>10)
	}
	return nil
}

// splitLines is [bufio.ScanLines], but also ends a line at a lone "\r", as Excel for Mac does.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}
