package history

import "github.com/celld-exporter/celld-exporter/internal/fleet"

// These names have moved to package fleet, and go once their callers say so.
type (
	Sample    = fleet.Sample
	Doubts    = fleet.Doubts
	Origin    = fleet.SampleOrigin
	DoubtTime = fleet.DoubtTime
)

const (
	SampleWidth    = fleet.SampleWidth
	Polled         = fleet.Polled
	FromPrometheus = fleet.FromPrometheus
)

var (
	Between = fleet.Between
	Larger  = fleet.Larger
)
