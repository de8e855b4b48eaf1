package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestAutoscalerMissing(t *testing.T) {
	p := examine(t, "autoscaler_missing", soundFleet(3))
	p.underAutoscaler(recommend.Autoscaler{Missing: true})
	p.once(recommend.Warning)
	p.staysClear(2 * time.Minute) // An operator takes a moment to make its ScaledObject.
	p.raises(0, recommend.Warning, "stays at 3 nodes", "install KEDA")
	p.underAutoscaler(recommend.Autoscaler{Name: "scaledobjects.keda.sh/chat"})
	p.staysClear(time.Hour)
}
