package poller

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// plainState is the struct that a poller built on encoding/json would fill.
type plainState struct {
	Occupied        uint64            `json:"occupied"`
	Shedding        *string           `json:"shedding"`
	Restoring       uint64            `json:"restoring"`
	Evicting        uint64            `json:"evicting"`
	CapacityWaiting uint64            `json:"capacity_waiting"`
	RSSBytes        uint64            `json:"rss_bytes"`
	InUseBytes      uint64            `json:"in_use_bytes"`
	Phases          map[string]uint64 `json:"phases"`
}

func BenchmarkDecode(b *testing.B) {
	written, err := os.ReadFile("testdata/v0.6.0-1000-resident.json")
	if err != nil {
		b.Fatal(err)
	}
	run := func(name, body string, cells uint64, occupied func(io.Reader) uint64) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if got := occupied(strings.NewReader(body)); got != cells {
					b.Fatalf("decoded %d cells, want %d", got, cells)
				}
			}
		})
	}
	streaming := func(r io.Reader) uint64 {
		state, failure := decode(r)
		if failure != nil {
			b.Fatal(failure)
		}
		return state.Occupied
	}
	run("encoding-json", string(written), 1000, func(r io.Reader) uint64 {
		var state plainState
		if err := json.NewDecoder(r).Decode(&state); err != nil {
			b.Fatal(err)
		}
		return state.Occupied
	})
	run("poller", string(written), 1000, streaming)
	run("poller-1000-cells", fakenode.Body(1000), 1000, streaming)
	run("poller-100000-cells", fakenode.Body(100_000), 100_000, streaming)
}
