package recommend_test

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func ExampleEvaluate() {
	var obs recommend.Observation
	for _, name := range []string{"a", "b", "c"} {
		obs.Snapshot.Nodes = append(obs.Snapshot.Nodes, poller.Node{
			Target: poller.Target{Name: name, Limits: poller.Limits{MaxResidentCells: poller.Known[uint64](1000)}},
			State:  &poller.State{Occupied: 840, Shedding: poller.Known(false)},
		})
	}

	var state recommend.State
	start := time.Date(2026, 3, 2, 17, 0, 0, 0, time.UTC)
	for _, after := range []time.Duration{0, 2 * time.Minute} {
		var advice recommend.Recommendation
		state, advice = recommend.Evaluate(recommend.Settings{Fleet: "chat"}, state, obs, start.Add(after))
		fmt.Printf("%s: %s\n", advice.Action, advice.Summary)
	}
	// Output:
	// hold: 2,520 resident cells are 84% of 3 nodes, above the 70% target; if that lasts another 2m, the advice will be 4 nodes
	// scale_up: 2,520 resident cells are 84% of 3 nodes, above the 70% target for 2m; 4 nodes bring that to 63%
}
