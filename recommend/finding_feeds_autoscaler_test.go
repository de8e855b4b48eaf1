package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestFeedsAutoscaler(t *testing.T) {
	p := examine(t, "feeds_autoscaler", soundFleet(3))
	p.underAutoscaler(recommend.Autoscaler{Name: "scaledobjects.keda.sh/chat", UnfilteredMetrics: []string{"celld_shedding"}})
	p.raises(0, recommend.Warning, "scaledobjects.keda.sh/chat queries celld_shedding", "job matcher")
	p.underAutoscaler(recommend.Autoscaler{Name: "scaledobjects.keda.sh/chat"})
	p.staysClear(time.Minute)
}
