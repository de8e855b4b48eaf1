package review_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

func TestWhatIf(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := priced(store, "chat", 6, 1800)
	f.Spec.Settings.MaxReplicas, f.Limits.MemoryBytes, f.CellBytes = 10, poller.Known[uint64](8<<30), 4<<20
	f.Run(day / 2)
	f.Cells = 3700
	f.Run(day / 2)
	known := poller.Known[uint64]
	for name, test := range map[string]struct {
		question review.WhatIf
		nodes    int
		cost     float64
	}{
		"nothing changes":       {review.WhatIf{Scale: 1}, 6, 0},
		"past the maximum":      {review.WhatIf{Scale: 3}, 16, 730},
		"down to the minimum":   {review.WhatIf{Scale: 0.1}, 2, -292},
		"the cap stays":         {review.WhatIf{Scale: 1, MemoryBytes: known(16 << 30)}, 6, 438},
		"smaller nodes":         {review.WhatIf{Scale: 1, MemoryBytes: known(4 << 30)}, 7, -182.5},
		"half the memory":       {review.WhatIf{Scale: 1, MemoryScale: poller.Known(0.5)}, 7, -182.5},
		"a higher cap":          {review.WhatIf{Scale: 1, MaxResidentCells: known(4000)}, 4, -146},
		"twice the node":        {review.WhatIf{Scale: 3, MemoryScale: poller.Known(2.0), MaxResidentCellsScale: poller.Known(2.0)}, 8, 730},
		"a lower target":        {review.WhatIf{Scale: 1, Autoscale: &review.Autoscale{Target: poller.Known[recommend.Percent](50)}}, 8, 146},
		"minimum above maximum": {review.WhatIf{Scale: 1, Autoscale: &review.Autoscale{MinReplicas: poller.Known(15)}}, 15, 657},
	} {
		got := ask(t, store, review.Request{WhatIf: &test.question}).Fleets[0]
		if a := got.WhatIf; !a.Nodes.Is(test.nodes) || !a.CostChangePerMonth.Is(test.cost) || !a.Maximum.Is(10) {
			t.Errorf("%s: want %d nodes and %v a month; got %v and %v", name, test.nodes, test.cost, a.Nodes, a.CostChangePerMonth)
		}
		if wantNoCommand(t, got); len(got.Steps) > 0 {
			t.Errorf("%s: a what-if has the steps %+v", name, got.Steps)
		}
	}
}

func TestAWhatIfFromLittleHistoryGivesOnlyTheLeastThatWouldDo(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := priced(store, "chat", 10, 2600)
	f.Now = f.Now.Add(day - time.Hour)
	f.Run(time.Hour)
	for scale, want := range map[float64]int{1: 4, 5: 19} {
		if got := ask(t, store, review.Request{WhatIf: &review.WhatIf{Scale: scale}}).Fleets[0].WhatIf; got.Need.Size != want || got.Nodes.IsKnown() || got.CostChangePerMonth.IsKnown() {
			t.Errorf("at %v times the load: %+v", scale, got)
		}
	}
}
