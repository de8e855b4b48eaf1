package history

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// A block packs samples, since a row for each would make a week of 500 fleets
// a million rows to read. It has three parts:
//
//   - The header: a zero byte, the names of the columns with a newline between
//     each two, and another zero byte.
//   - Each sample: a mask of the columns that differ from the sample before,
//     then a signed varint for each difference. The mask has seven columns to
//     a byte, lowest bit first, and the eighth bit says that another byte follows.
//   - A CRC-32 of all that, because SQLite does not check what a page holds.

const (
	maskBits   = 7
	maskGoesOn = 1 << maskBits
)

var errBadBlock = fmt.Errorf("%w: a block of samples fails its checksum", errDamaged)

// pack returns a block with the columns that some sample has a value in.
func pack(samples []fleet.Sample) []byte {
	var r packed
	columns := r.columns()
	var codes []recommend.Doubt
	for i := range samples {
		for _, doubt := range samples[i].Doubts {
			if !slices.Contains(codes, doubt.Code) {
				codes, columns = append(codes, doubt.Code), append(columns, r.doubtColumn(doubt.Code))
			}
		}
	}
	return r.pack(samples, slices.DeleteFunc(columns, func(c column) bool {
		for i := range samples {
			if r = packedOf(&samples[i]); c.get() != 0 {
				return false
			}
		}
		return true
	}))
}

// pack passes each sample through r, whose columns are those stored.
func (r *packed) pack(samples []fleet.Sample, stored []column) []byte {
	names := make([]string, len(stored))
	for i, c := range stored {
		names[i] = c.name
	}
	block, before := headerOf(names), make([]uint64, len(stored))
	var mask, differences []byte
	for i := range samples {
		*r = packedOf(&samples[i])
		mask, differences = append(mask[:0], 0), differences[:0]
		for c := range stored {
			value := stored[c].get()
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
	return seal(block)
}

func headerOf(names []string) []byte { return []byte("\x00" + strings.Join(names, "\n") + "\x00") }

// seal adds the checksum, and unseal checks and removes it.
func seal(body []byte) []byte { return binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body)) }

func unseal(block []byte) (body []byte, intact bool) {
	end := len(block) - crc32.Size
	if end < 0 {
		return nil, false
	}
	return block[:end], crc32.ChecksumIEEE(block[:end]) == binary.BigEndian.Uint32(block[end:])
}

// unpack folds a block's samples into samples.
func unpack(samples []fleet.Sample, block []byte) ([]fleet.Sample, error) {
	body, intact := unseal(block)
	parts := bytes.SplitN(body, []byte{0}, 3)
	if !intact || len(parts) < 3 {
		return samples, errBadBlock
	}
	// Each sample is the one before, with its differences applied.
	var r packed
	stored := r.columnsNamed(strings.Split(string(parts[1]), "\n"))
	values, rest := make([]uint64, len(stored)), parts[2]
	for len(rest) > 0 {
		end := slices.IndexFunc(rest, func(b byte) bool { return b&maskGoesOn == 0 }) + 1
		if end == 0 {
			return samples, errBadBlock
		}
		var mask []byte
		mask, rest = rest[:end], rest[end:]
		for i, changed := range mask {
			for changed &^= maskGoesOn; changed != 0; changed &= changed - 1 {
				c := i*maskBits + bits.TrailingZeros8(changed)
				difference, n := binary.Varint(rest)
				if n <= 0 || c >= len(values) {
					return samples, errBadBlock
				}
				values[c], rest = values[c]+uint64(difference), rest[n:]
				stored[c].set(values[c])
			}
		}
		samples = fold(samples, (*fleet.Sample).Extend, r.sample())
	}
	return samples, nil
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
