package main

import (
	"math"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// respectMemoryLimit has the garbage collector work harder as the daemon nears its cgroup's
// limit, unless GOMEMLIMIT is set. It follows the limit, since a pod can be resized in place.
func respectMemoryLimit(w *wiring) {
	const share = 0.8 // The program's own code, and SQLite, are outside what Go counts.
	limit, err := memlimit.Set(memlimit.WithRatio(share), memlimit.WithRefreshInterval(w.ctx, time.Minute))
	if err != nil {
		w.logger.Debug("no memory limit could be read", "err", err)
	} else if limit < math.MaxInt64 {
		w.logger.Debug("keeping within a memory limit", "bytes", limit)
	}
}
