package api

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/poller"
)

func TestBodiesWrittenAFleetAtATimeAreThoseThatTheClientReads(t *testing.T) {
	var views []fleet.View
	for _, name := range []string{"chat", "<docs>", `"games"`} {
		var got, want strings.Builder
		whole := json.NewEncoder(&want)
		status := NewStatus(report.Status{Fleets: report.LiveFleets(views, time.Now())})
		err := errors.Join(WriteFleets(&got, views), WriteRecommendations(&got, views), whole.Encode(status.Fleets), whole.Encode(status.Recommendations))
		if err != nil || got.String() != want.String() {
			t.Errorf("with %d fleets, got (error: %v)\n%s\nwant\n%s", len(views), err, &got, &want)
		}
		var view fleet.View
		view.Spec.ID.Name = name
		view.Observation.Snapshot.Nodes = []poller.Node{{}}
		views = append(views, view)
	}
}
