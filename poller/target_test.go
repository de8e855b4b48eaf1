package poller

import "testing"

func TestTheThresholdIsNeverAboveTheHardLine(t *testing.T) {
	const gibibyte = 1 << 30
	for name, c := range map[string]struct {
		limits Limits
		want   Optional[uint64]
	}{
		"above the memory": {Limits{MemoryBytes: Known[uint64](gibibyte), MaxRSSBytes: Known[uint64](1536 << 20)}, Known[uint64](gibibyte * 95 / 100)},
		"below the line":   {Limits{MemoryBytes: Known[uint64](gibibyte), MaxRSSBytes: Known[uint64](900 << 20)}, Known[uint64](900 << 20)},
		"by default":       {Limits{MemoryBytes: Known[uint64](gibibyte)}, Known[uint64](gibibyte * 80 / 100)},
		"shedding is off":  {Limits{MemoryBytes: Known[uint64](gibibyte), MaxRSSBytes: Known[uint64](0)}, Optional[uint64]{}},
	} {
		if got := c.limits.Threshold(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
