package historytest

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// NinetyDays records noisy, simulated load for fleets of ten nodes, named prod/fleet-000 and so on.
// Each has four recommendations and two changes of size a day.
func NinetyDays(b *testing.B, dir string, fleets int) { Days(b, dir, fleets, 90) }

// Days is [NinetyDays] for another length of history.
func Days(b *testing.B, dir string, fleets, days int) {
	recordDays(b, dir, days)
	multiply(b, dir, fleets)
}

func recordDays(b *testing.B, dir string, days int) {
	const day = 24 * time.Hour
	const perDay = int(day / fleet.SampleWidth)
	store, random := Open(b, dir), rand.New(rand.NewPCG(1, 2))
	start := time.Now().Add(-time.Duration(days) * day)
	f := New(store, "fleet-000", start, 10, 5000)
	f.Spec.Settings.PollInterval, f.Limits.MemoryBytes = fleet.SampleWidth, poller.Known[uint64](8<<30)
	f.Findings = []recommend.Finding{{Code: "hot_node", Severity: recommend.Info, Detail: "node-0 is near its cap", Fix: recommend.Fix{Advice: "Spread the traffic."}}}
	f.Run(1)
	view := f.Last
	for step := 1; step < days*perDay; step++ {
		now := start.Add(time.Duration(step) * fleet.SampleWidth)
		view.Observation.Snapshot.Time = now
		a, phase := &view.Advice, step%perDay
		cells, cpu := 5000+2000*math.Sin(2*math.Pi*float64(phase)/float64(perDay))+300*random.Float64(), random.Float64()
		a.Load.Cells, a.Load.MemoryBytes = poller.Known(uint64(cells)), poller.Known(uint64(cells*(3+random.Float64())*(1<<20)))
		a.Load.CPU, a.Assessment.Carried = poller.Known(cpu), recommend.Carried{Cells: a.Load.Cells, MemoryBytes: a.Load.MemoryBytes}
		a.Assessment.Movable = recommend.Movable{
			Cells: a.Load.Cells, MemoryBytes: a.Load.MemoryBytes, MilliCPUs: poller.Known(uint64(10_000 * cpu)), Descriptors: poller.Known(uint64(2 * cells)),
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
		store.Record(view)
	}
	if err := store.Close(); err != nil {
		b.Fatal(err)
	}
}

// multiply copies a folder's one fleet until there are so many, which is far quicker than recording each.
func multiply(b *testing.B, dir string, fleets int) {
	db, err := sql.Open("sqlite", filepath.Join(dir, history.FileName))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	for table, change := range map[string]string{
		"fleets": "id = id + 1, name = printf('fleet-%03d', id)", "days": "fleet = fleet + 1", "recent": "fleet = fleet + 1",
		"advice": "fleet = fleet + 1", "resizes": "fleet = fleet + 1", "findings": "fleet = fleet + 1",
	} {
		script := "BEGIN; CREATE TEMP TABLE copy AS SELECT * FROM " + table + ";"
		for range fleets - 1 {
			script += fmt.Sprintf("UPDATE copy SET %s; INSERT INTO %s SELECT * FROM copy;", change, table)
		}
		if _, err := db.Exec(script + "DROP TABLE copy; COMMIT"); err != nil {
			b.Fatal(err)
		}
	}
}
