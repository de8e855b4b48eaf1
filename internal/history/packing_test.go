package history

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func anySamples(t *rapid.T) []fleet.Sample {
	figure := func() (o poller.Optional[uint64]) {
		if rapid.Bool().Draw(t, "known") {
			o = poller.Known(rapid.Uint64Max(math.MaxUint64-1).Draw(t, "figure"))
		}
		return o
	}
	number := func(most int) int { return rapid.IntRange(0, most).Draw(t, "number") }
	span := func() time.Duration { return time.Duration(number(300_000)) * time.Millisecond }
	var samples []fleet.Sample
	start := time.Unix(0, 0).UTC()
	for range 1 + number(6) {
		start = start.Add(fleet.SampleWidth * time.Duration(1+number(1e6)))
		s := fleet.Sample{
			Start: start, Observed: span(), Complete: span(), Shedding: span(), Queueing: span(), Slow: span(), Unread: span(),
			PeakCells: figure(), PeakMemory: figure(), PeakCPU: figure(), Limits: recommend.Capacity{Cells: figure(), MemoryBytes: figure()},
			MeanCells: float64(number(1e9)) / 4, MeanSize: float64(number(1e6)) / 4, Size: number(math.MaxInt32), StrainedSize: number(99),
		}
		for code := range number(80) {
			if rapid.Bool().Draw(t, "doubted") {
				s.Doubts = append(s.Doubts, fleet.DoubtTime{Code: recommend.Doubt(fmt.Sprintf("code_%02d", code)), For: span() + time.Millisecond})
			}
		}
		if s.PeakCells.IsKnown() {
			s.PeakAt, s.Advised = start.Add(span()-time.Minute), poller.Known(number(99))
		}
		samples = append(samples, s)
	}
	return samples
}

func TestABlockGivesBackItsSamples(t *testing.T) {
	for seed := range 200 {
		want := rapid.Custom(anySamples).Example(seed)
		got, err := unpack(nil, pack(want))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("seed %d: error %v; -packed +unpacked:\n%s", seed, err, diff)
		}
	}
}

func TestAChangedOrCutBlockIsRefused(t *testing.T) {
	block := pack(rapid.Custom(anySamples).Example(1))
	for i := range block {
		changed := slices.Clone(block)
		changed[i] ^= 0x10
		for _, bad := range [][]byte{changed, block[:i]} {
			if _, err := unpack(nil, bad); !errors.Is(err, errDamaged) {
				t.Fatalf("a block spoilt at byte %d gives %v", i, err)
			}
		}
	}
}
