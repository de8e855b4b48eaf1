package poller

import (
	"math"
	"testing"
)

func TestPressureIsCelldsOwnFormula(t *testing.T) {
	n, unknown := Known[uint64], Optional[uint64]{}
	for _, tc := range []struct {
		name                         string
		rss, inUse, workingSet, want Optional[uint64]
	}{
		{"the working set less slack is larger", n(50), n(40), n(120), n(110)},
		{"the memory in use is larger", n(50), n(40), n(45), n(40)},
		{"the slack exceeds the working set", n(500), n(40), n(45), n(40)},
		{"RSS was sampled lower than the memory in use", n(30), n(40), n(45), n(45)},
		{"no cgroup", n(50), n(40), unknown, n(40)},
		{"a release with no figures", unknown, unknown, unknown, unknown},
	} {
		state := State{RSSBytes: tc.rss, InUseBytes: tc.inUse, CgroupWorkingSetBytes: tc.workingSet}
		if got := state.PressureBytes(); got != tc.want {
			t.Errorf("%s: got %v, want %v", tc.name, got, tc.want)
		}
	}
}

func TestThreshold(t *testing.T) {
	n, unknown := Known[uint64], Optional[uint64]{}
	for _, tc := range []struct {
		name                 string
		memory, maxRSS, want Optional[uint64]
	}{
		{"80% of memory by default", n(8 << 30), unknown, n(6871947673)},
		{"the node's own setting wins", n(1000), n(300), n(300)},
		{"0 turns shedding off", n(1000), n(0), unknown},
		{"no overflow", n(math.MaxUint64), unknown, n(14757395258967641292)},
		{"nothing known", unknown, unknown, unknown},
	} {
		if got := (Limits{MemoryBytes: tc.memory, MaxRSSBytes: tc.maxRSS}).Threshold(); got != tc.want {
			t.Errorf("%s: got %v, want %v", tc.name, got, tc.want)
		}
	}
}
