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
		fmt.Printf("%s\n%s\n", advice.Headline, advice.Summary)
	}
	// Output:
	// Keep 3 nodes for now: more may soon be needed
	// 2,520 resident cells fill 84% of 3 nodes, which is above the 70% target. If that lasts another 2 minutes, the advice will be 4 nodes.
	// Add 1 node: 3 → 4
	// 2,520 resident cells fill 84% of 3 nodes, which is above the 70% target. With 4 nodes, that would be 63%. This began 2 minutes ago.
}
