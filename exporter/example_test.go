package exporter_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func ExampleCollector() {
	// A program gets this from poller.Poller.Poll, on a timer of its own.
	snapshot := poller.Snapshot{Time: time.Now(), Nodes: []poller.Node{{
		Target: poller.Target{Name: "chat-0", Limits: poller.Limits{MaxResidentCells: poller.Known[uint64](1000)}},
		State:  &poller.State{Occupied: 900},
	}}}
	fleet := exporter.Fleet{
		Settings:    recommend.Settings{Namespace: "prod", Fleet: "chat"},
		Observation: recommend.Observation{Snapshot: snapshot},
	}
	fleet.Recommendation = recommend.EvaluateOnce(fleet.Settings, fleet.Observation, snapshot.Time)

	registry := prometheus.NewRegistry()
	registry.MustRegister(exporter.NewCollector(func() []exporter.Fleet { return []exporter.Fleet{fleet} }))
	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	for _, family := range families {
		if name := family.GetName(); name == "celld_recommended_replicas" || name == "celld_resident_cell_utilization" {
			if _, err := expfmt.MetricFamilyToText(os.Stdout, family); err != nil {
				fmt.Println(err)
			}
		}
	}
	// Output:
	// # HELP celld_recommended_replicas The advised size; equal to the current one on a hold, and absent when no node answers.
	// # TYPE celld_recommended_replicas gauge
	// celld_recommended_replicas{namespace="prod",workerapp="chat"} 2
	// # HELP celld_resident_cell_utilization Resident cells over the cap; absent without a cap.
	// # TYPE celld_resident_cell_utilization gauge
	// celld_resident_cell_utilization{namespace="prod",pod="chat-0",workerapp="chat"} 0.9
}
