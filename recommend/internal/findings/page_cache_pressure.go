package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// pageCachePressure reports nodes that page cache alone takes near celld's hard
// limit, which is 95% of memory and counts all that the cgroup is charged for.
func pageCachePressure(f *fleet, _ suspicion) Finding {
	const headroomEnds = 0.95 * roster.HeadroomShare
	charged := func(s suspect) uint64 { return s.State.CgroupCurrentBytes.Or(0) }
	pressed := f.suspects(func(s suspect) bool {
		if s.State == nil || s.Limits.MaxRSSBytes.Is(0) || !roster.IsCacheHeavy(s.State) {
			return false
		}
		if memory := s.Limits.MemoryBytes.Or(0); memory > 0 && s.State.SheddingReason != "rss-hard" {
			return float64(charged(s)) > headroomEnds*float64(memory)
		}
		return s.State.SheddingReason == "rss-hard" || s.State.Headroom.Is(false)
	})
	if len(pressed) == 0 {
		return Finding{}
	}

	worst := worstOf(pressed, charged)
	of := ""
	if memory, known := worst.Limits.MemoryBytes.Get(); known {
		of = " of its " + words.Bytes(memory)
	}
	fix := Fix{
		Options:   []Option{f.moreMemory(worst.Node, roundedUp(float64(charged(worst))/0.7))},
		Otherwise: "Have the application read and write less data.",
	}
	if memory := worst.Limits.MemoryBytes.Or(0) / mebibyte; memory > 0 {
		// Above memory.high the kernel stalls a process, and a stalled node loses its lease: celld must shed first.
		fix.Options = append(fix.Options, set(MemoryHigh, memory*3/4).and(Threshold, memory*7/10))
	}
	return Finding{
		Severity: Warning, Nodes: names(pressed), Fix: fix,
		Detail: words.Sentences(f.theseNodesAre(pressed)+" near celld's hard memory limit, which counts page cache",
			fmt.Sprintf("%s uses %s%s, and %s of that is cache", worst.among(pressed), words.Bytes(charged(worst)), of, words.Bytes(roster.PageCache(worst.State)))),
	}
}
