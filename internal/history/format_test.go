package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// writeFixture records the story that the file of each format holds.
func writeFixture(t *testing.T, path string) {
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	f := historytest.New(store, "chat", historytest.Monday(), 3, 1500)
	f.Spec.CostPerNodeHour = poller.Known(0.07)
	f.Findings = []recommend.Finding{{Code: "hot_node", Severity: recommend.Warning, Detail: "node-0 is full", Fix: recommend.Fix{Advice: "spread the traffic"}}}
	f.Run(2 * time.Hour)
	f.Cells = 2520
	f.Run(30 * time.Minute)
	f.Size = 4
	f.Run(time.Hour)
	flush(t, store)
	f.Cells = 3300
	f.Run(10 * time.Minute)
	store.Close()
	testenv.WriteFile(t, path, testenv.ReadFile(t, filepath.Join(dir, history.FileName)))
}

func TestAFileOfEachFormatOpens(t *testing.T) {
	for format := 1; format <= history.Format; format++ {
		fixture := fmt.Sprintf("testdata/format-%d.db", format)
		// A file that exists is never rewritten: it stands for those that users have.
		if _, err := os.Stat(fixture); err != nil && format == history.Format && testenv.Updating() {
			writeFixture(t, fixture)
		}
		dir := t.TempDir()
		testenv.WriteFile(t, filepath.Join(dir, history.FileName), testenv.ReadFile(t, fixture))
		store := historytest.Open(t, dir)

		f := historytest.New(store, "chat", historytest.Monday().Add(220*time.Minute), 4, 3300)
		fleets, err := historytest.Read(t, store).Fleets(t.Context())
		if err != nil || len(fleets) != 1 || !fleets[0].Profile.CostPerNodeHour.Is(0.07) || !fleets[0].Profile.Capacity.Cells.Is(1000) ||
			fleets[0].Profile.Owner != f.Spec.Owner || fleets[0].Settings().ScaleDown.Window != 10*time.Minute {
			t.Fatalf("%s has the fleets %+v (error: %v)", fixture, fleets, err)
		}
		p := period(t, store, f)
		if len(p.Samples) != 44 || !p.Samples[0].PeakCells.Is(1500) || !p.Samples[43].PeakCells.Is(3300) ||
			len(p.Advice) != 2 || p.Advice[0].To != 4 || len(p.Resizes) != 1 || len(p.Findings) == 0 {
			t.Fatalf("%s has %d samples, and %+v %+v %+v", fixture, len(p.Samples), p.Advice, p.Resizes, p.Findings)
		}
		f.Run(time.Minute)
		if advice := f.Last.Advice; advice.Action != recommend.ScaleUp || advice.ID != p.Advice[1].ID {
			t.Errorf("%s: the open advice did not resume: %+v", fixture, advice)
		}
	}
}

func TestABlockThatFormat2SetAsideStaysAGap(t *testing.T) {
	dir := t.TempDir()
	path := testenv.WriteFile(t, filepath.Join(dir, history.FileName), testenv.ReadFile(t, "testdata/format-2.db"))
	execute(t, path, `INSERT INTO days SELECT fleet, start + 1, x'010203040506' FROM days`).Close()
	store := historytest.Open(t, dir)
	p := period(t, store, historytest.New(store, "chat", historytest.Monday(), 4, 0))
	if len(p.Samples) != 44 || len(p.Warnings) != 1 || damagedDays(t, store) != 1 {
		t.Errorf("there are %d samples, %v damaged days, and the warnings %q", len(p.Samples), damagedDays(t, store), p.Warnings)
	}
}
