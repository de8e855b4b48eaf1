package daemon

import (
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
)

func TestAfterALongChurnTheHeapAndGoroutinesAreWhereTheyBegan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := history.Open(history.Options{Dir: t.TempDir(), Retention: 24 * time.Hour})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { store.Close() })
		stays := specOf("stays", "no port")
		_, s := run(t, Options{Interval: 15 * time.Second, Timeout: time.Second, History: store}, stays)

		// One fleet keeps its name while its nodes change, and the others come and go.
		generation := 0
		churn := func(rounds int) (heap int64, goroutines int) {
			for range rounds {
				generation++
				var nodes []string
				for i := range 100 {
					nodes = append(nodes, fmt.Sprintf("node %d of %d", i, generation))
				}
				s.set(append(undialled(fmt.Sprint(generation, "-"), 20), specOf("stays", nodes...))...)
				time.Sleep(30 * time.Second)
			}
			// History remembers a fleet for a day, in case it comes back.
			s.set()
			time.Sleep(25 * time.Hour)
			s.set(stays)
			time.Sleep(2 * time.Minute)
			synctest.Wait()
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // The second empties the pools.
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc), runtime.NumGoroutine()
		}
		// The first churn grows maps and the runtime's own tables to their working size.
		heap, goroutines := churn(12)
		heapAfter, goroutinesAfter := churn(25)
		if heapAfter-heap > 384<<10 || goroutinesAfter > goroutines {
			t.Errorf("500 fleets and 2,500 nodes later, the heap went from %d to %d bytes, and goroutines from %d to %d",
				heap, heapAfter, goroutines, goroutinesAfter)
		}
	})
}
