package historytest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// NinetyDays records noisy, simulated load for fleets of ten nodes, named prod/fleet-000 and so on.
// Each has four recommendations and two changes of size a day.
func NinetyDays(b *testing.B, dir string, fleets int) {
	const day = 24 * time.Hour
	store, random := Open(b, dir), rand.New(rand.NewPCG(1, 2))
	start := time.Now().Add(-90 * day)
	views := make([]fleet.View, fleets)
	for i := range views {
		f := New(store, fmt.Sprintf("fleet-%03d", i), start, 10, 5000)
		f.Spec.Settings.PollInterval, f.Limits.MemoryBytes = history.SampleWidth, poller.Known[uint64](8<<30)
		f.Findings = []recommend.Finding{{Code: "hot_node", Severity: recommend.Info, Detail: "node-0 is near its cap", Remedy: "Spread the traffic."}}
		f.Run(1)
		views[i] = f.Last
	}
	const perDay = int(day / history.SampleWidth)
	for step := 1; step < 90*perDay; step++ {
		now := start.Add(time.Duration(step) * history.SampleWidth)
		for i := range views {
			views[i].Observation.Snapshot.Time = now
			a, phase := &views[i].Advice, (step+i)%perDay
			cells := 5000 + 2000*math.Sin(2*math.Pi*float64(phase)/float64(perDay)) + 300*random.Float64()
			a.Load.Cells, a.Load.MemoryBytes = poller.Known(uint64(cells)), poller.Known(uint64(cells*(3+random.Float64())*(1<<20)))
			a.Load.CPU = poller.Known(random.Float64())
			a.Assessment.Movable = recommend.Movable{
				Cells: a.Load.Cells, MemoryBytes: a.Load.MemoryBytes, MilliCPUs: poller.Known(uint64(10_000 * a.Load.CPU.Or(0))),
				Descriptors: poller.Known(uint64(2 * cells)),
			}
			switch phase % (perDay / 4) {
			case 0:
				a.ID, a.Since, a.Action, a.Reason = fmt.Sprintf("%016x", random.Uint64()), now, recommend.ScaleUp, recommend.ReasonCells
				a.Summary = "7,240 resident cells are 72% of 10 nodes, above the 70% target for 2m; 11 nodes bring that to 66%"
				if a.Recommended = poller.Known(21 - a.Current); a.Current > 10 {
					a.Action, a.Reason = recommend.ScaleDown, recommend.ReasonUnderused
				}
			case 6:
				if a.Action = recommend.Hold; phase%(perDay/2) == 6 {
					a.Assessment.Size, a.Current = poller.Known(21-a.Current), 21-a.Current
				}
			}
			store.Record(views[i])
		}
		if step%96 == 0 { // No more than 100 samples of each of 500 fleets can wait.
			if err := store.Flush(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
	}
	if err := store.Close(); err != nil {
		b.Fatal(err)
	}
}
