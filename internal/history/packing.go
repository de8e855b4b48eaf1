package history

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// A block packs samples, since a row for each would make a week of 500 fleets
// a million rows to read. Each sample is a varint mask of the columns that
// differ from the sample before, then a signed varint for each difference. A
// CRC-32 ends the block, because SQLite does not check what a page holds.

// columns is a sample as stored. The order is part of the file's format; those
// that change most come first, which keeps the mask short.
type columns [18]uint64

func (s *Sample) columns() columns {
	var peakAt, advised uint64
	if s.PeakCells.IsKnown() {
		peakAt = uint64(s.PeakAt.Sub(s.Start).Milliseconds())
	}
	if size, ok := s.Advised.Get(); ok {
		advised = uint64(size) + 1
	}
	ms := func(d time.Duration) uint64 { return uint64(d.Milliseconds()) }
	return columns{
		uint64(s.Start.Unix()), packOptional(s.PeakCells), peakAt, fixed(s.MeanCells, 100),
		packOptional(s.PeakMemory), packOptional(s.PeakCPU), ms(s.Observed), ms(s.Complete),
		fixed(s.MeanSize, 10000), uint64(s.Size), advised, ms(s.Shedding), ms(s.Queueing), ms(s.Slow),
		ms(s.Unread), uint64(s.StrainedSize), packOptional(s.CellCap), packOptional(s.Threshold),
	}
}

func (c *columns) sample() Sample {
	ms := func(n uint64) time.Duration { return time.Duration(n) * time.Millisecond }
	s := Sample{
		Start: time.Unix(int64(c[0]), 0).UTC(), PeakCells: unpackOptional(c[1]), MeanCells: float64(c[3]) / 100,
		PeakMemory: unpackOptional(c[4]), PeakCPU: unpackOptional(c[5]), Observed: ms(c[6]), Complete: ms(c[7]),
		MeanSize: float64(c[8]) / 10000, Size: int(c[9]), Shedding: ms(c[11]), Queueing: ms(c[12]), Slow: ms(c[13]),
		Unread: ms(c[14]), StrainedSize: int(c[15]), CellCap: unpackOptional(c[16]), Threshold: unpackOptional(c[17]),
	}
	if s.PeakCells.IsKnown() {
		s.PeakAt = s.Start.Add(ms(c[2]))
	}
	if c[10] > 0 {
		s.Advised = poller.Known(int(c[10] - 1))
	}
	return s
}

// packOptional keeps 0 for unknown.
func packOptional(o poller.Optional[uint64]) uint64 {
	if value, ok := o.Get(); ok {
		return min(value, math.MaxUint64-1) + 1
	}
	return 0
}

func unpackOptional(n uint64) poller.Optional[uint64] {
	if n == 0 {
		return poller.Optional[uint64]{}
	}
	return poller.Known(n - 1)
}

func pack(samples []Sample) []byte {
	block := make([]byte, 0, 64+24*len(samples))
	var before columns
	for i := range samples {
		now := samples[i].columns()
		var mask uint64
		for c := range now {
			if now[c] != before[c] {
				mask |= 1 << c
			}
		}
		block = binary.AppendUvarint(block, mask)
		for ; mask != 0; mask &= mask - 1 {
			c := bits.TrailingZeros64(mask)
			block = binary.AppendVarint(block, int64(now[c]-before[c]))
		}
		before = now
	}
	return binary.BigEndian.AppendUint32(block, crc32.ChecksumIEEE(block))
}

var errBadBlock = fmt.Errorf("%w: a block of samples fails its checksum", errDamaged)

// unpack folds a block's samples into samples.
func unpack(samples []Sample, block []byte) ([]Sample, error) {
	end := len(block) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(block[:end]) != binary.BigEndian.Uint32(block[end:]) {
		return nil, errBadBlock
	}
	var now columns
	var s Sample // It escapes, so one serves for all.
	for block = block[:end]; len(block) > 0; {
		mask, n := binary.Uvarint(block)
		if n <= 0 || mask>>len(now) != 0 {
			return nil, errBadBlock
		}
		for block = block[n:]; mask != 0; mask &= mask - 1 {
			difference, n := binary.Varint(block)
			if n <= 0 {
				return nil, errBadBlock
			}
			now[bits.TrailingZeros64(mask)] += uint64(difference)
			block = block[n:]
		}
		s = now.sample()
		samples = fold(samples, &s, (*Sample).extend)
	}
	return samples, nil
}

// Samples are in order of time. In JSON they are one block, in base64.
type Samples []Sample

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
