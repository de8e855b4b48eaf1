package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestReplicasIgnored(t *testing.T) {
	p := examine(t, "replicas_ignored", soundFleet(5))
	p.underAutoscaler(recommend.Autoscaler{Name: "scaledobjects.keda.sh/chat", IgnoredReplicas: poller.Known(3)})
	p.raises(0, recommend.Info, "it says 3", "has 5 nodes", "minReplicas")
	p.underAutoscaler(recommend.Autoscaler{Name: "horizontalpodautoscalers.autoscaling/chat"})
	p.staysClear(time.Minute)
}
