package history

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// A block packs samples, since a row for each would make a week of 500 fleets
// a million rows to read. It has three parts:
//
//   - The header: a zero byte, the names of the columns with a newline between
//     each two, and another zero byte. A block of format 1 has no header.
//   - Each sample: a mask of the columns that differ from the sample before,
//     then a signed varint for each difference. The mask has seven columns to
//     a byte, lowest bit first, and the eighth bit says that another byte follows.
//   - A CRC-32 of all that, because SQLite does not check what a page holds.

const (
	maskBits   = 7
	maskGoesOn = 1 << maskBits
	// doubtPrefix and a code name the column with the milliseconds under that doubt.
	doubtPrefix = "doubt:"
)

// pack returns a block with the columns that some sample has a value in.
func pack(samples []fleet.Sample) []byte {
	var used []column
	for _, c := range columns {
		for i := range samples {
			if c.get(&samples[i]) != 0 {
				used = append(used, c)
				break
			}
		}
	}
	used = append(used, doubtColumns(samples)...)
	names := make([]string, len(used))
	for i, c := range used {
		names[i] = c.name
	}
	return packColumns("\x00"+strings.Join(names, "\n")+"\x00", used, samples)
}

// doubtColumns returns a column for each doubt that some sample has. They are only for packing.
func doubtColumns(samples []fleet.Sample) []column {
	used := map[recommend.Doubt]bool{}
	for i := range samples {
		for _, doubt := range samples[i].Doubts {
			used[doubt.Code] = true
		}
	}
	var list []column
	for _, code := range slices.Sorted(maps.Keys(used)) {
		list = append(list, column{name: doubtPrefix + string(code), get: func(s *fleet.Sample) uint64 { return uint64(s.Doubts.For(code).Milliseconds()) }})
	}
	return list
}

func packColumns(header string, stored []column, samples []fleet.Sample) []byte {
	block := append(make([]byte, 0, len(header)+64+32*len(samples)), header...)
	before := make([]uint64, len(stored))
	var mask, differences []byte
	for i := range samples {
		mask, differences = append(mask[:0], 0), differences[:0]
		for c := range stored {
			value := stored[c].get(&samples[i])
			if value == before[c] {
				continue
			}
			for len(mask) <= c/maskBits {
				mask[len(mask)-1] |= maskGoesOn
				mask = append(mask, 0)
			}
			mask[c/maskBits] |= 1 << (c % maskBits)
			differences, before[c] = binary.AppendVarint(differences, int64(value-before[c])), value
		}
		block = append(append(block, mask...), differences...)
	}
	return binary.BigEndian.AppendUint32(block, crc32.ChecksumIEEE(block))
}

var errBadBlock = fmt.Errorf("%w: a block of samples fails its checksum", errDamaged)

func intact(block []byte) bool {
	end := len(block) - crc32.Size
	return end >= 0 && crc32.ChecksumIEEE(block[:end]) == binary.BigEndian.Uint32(block[end:])
}

// unpack folds a block's samples into samples. It skips the columns of a later release.
func unpack(samples []fleet.Sample, block []byte) ([]fleet.Sample, error) {
	if !intact(block) {
		return samples, errBadBlock
	}
	names, rest := formatOneColumns, block[:len(block)-crc32.Size]
	// No block of format 1 starts with a zero, which would be the mask of a sample with no time.
	if named, ok := bytes.CutPrefix(rest, []byte{0}); ok {
		header, body, _ := bytes.Cut(named, []byte{0})
		names, rest = strings.Split(string(header), "\n"), body
	}
	u := newUnpacker(names)
	for len(rest) > 0 {
		var ok bool
		if rest, ok = u.next(rest); !ok {
			return samples, errBadBlock
		}
		samples = fold(samples, &u.sample, (*fleet.Sample).Extend)
	}
	return samples, nil
}

// unpacker turns each sample of a block into the next.
type unpacker struct {
	sample fleet.Sample
	// These three have an element for each of the block's columns. A column has a setter or a doubt, or is unknown.
	values  []uint64
	setters []func(*fleet.Sample, uint64)
	doubts  []recommend.Doubt
	// peakAt is the index of the column that counts from the sample's start, or -1.
	peakAt int
}

func newUnpacker(names []string) *unpacker {
	u := &unpacker{
		values: make([]uint64, len(names)), setters: make([]func(*fleet.Sample, uint64), len(names)),
		doubts: make([]recommend.Doubt, len(names)), peakAt: slices.Index(names, "peak_at_ms"),
	}
	for i, name := range names {
		if code, ok := strings.CutPrefix(name, doubtPrefix); ok {
			u.doubts[i] = recommend.Doubt(code)
		} else {
			u.setters[i] = columnNamed(name).set
		}
	}
	return u
}

// columnNamed returns the zero column for a name that this release does not know.
func columnNamed(name string) column {
	for _, c := range columns {
		if c.name == name {
			return c
		}
	}
	return column{}
}

// next applies the differences at the start of data, and returns what follows them.
func (u *unpacker) next(data []byte) (rest []byte, ok bool) {
	last := slices.IndexFunc(data, func(b byte) bool { return b&maskGoesOn == 0 })
	if last < 0 {
		return nil, false
	}
	mask, rest := data[:last+1], data[last+1:]
	doubtsChanged := false
	for i, changed := range mask {
		for changed &^= maskGoesOn; changed != 0; changed &= changed - 1 {
			c := i*maskBits + bits.TrailingZeros8(changed)
			difference, n := binary.Varint(rest)
			if n <= 0 || c >= len(u.values) {
				return nil, false
			}
			u.values[c], rest = u.values[c]+uint64(difference), rest[n:]
			if set := u.setters[c]; set != nil {
				set(&u.sample, u.values[c])
			}
			doubtsChanged = doubtsChanged || u.doubts[c] != ""
		}
	}
	// The time of the peak moves with the start, even where its column stays the same.
	var offset uint64
	if u.peakAt >= 0 {
		offset = u.values[u.peakAt]
	}
	setPeakOffset(&u.sample, offset)
	if doubtsChanged {
		u.sample.Doubts = nil
		for c, code := range u.doubts {
			if code != "" && u.values[c] > 0 {
				u.sample.Doubts = append(u.sample.Doubts, fleet.DoubtTime{Code: code, For: time.Duration(u.values[c]) * time.Millisecond})
			}
		}
	}
	return rest, true
}

// Samples are in order of time. In JSON they are one block, in base64.
type Samples []fleet.Sample

// MarshalJSON implements [json.Marshaler].
func (s Samples) MarshalJSON() ([]byte, error) { return json.Marshal(pack(s)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Samples) UnmarshalJSON(data []byte) error {
	var block []byte
	err := json.Unmarshal(data, &block)
	if err == nil {
		*s, err = unpack(nil, block)
	}
	return err
}
