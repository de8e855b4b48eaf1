package findings

import (
	"fmt"
	"math"

	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// descriptorsLow reports nodes whose open files are near their limit.
func descriptorsLow(f *fleet, soFar suspicion) Finding {
	near := 0.8
	if soFar.raised {
		near = 0.7
	}
	share := func(s suspect) float64 { return float64(s.State.OpenFDs.Or(0)) / float64(s.State.FDLimit.Or(0)) }
	low := f.suspects(func(s suspect) bool { return s.State != nil && s.State.FDLimit.Or(0) > 0 && share(s) >= near })
	if len(low) == 0 {
		return Finding{}
	}
	worst := worstOf(low, share)
	limit := worst.State.FDLimit.Or(0)
	return Finding{
		Severity: Warning,
		Detail: fmt.Sprintf("%s running out of file descriptors: %s has %s of %s open, and each socket takes one",
			f.theseNodesAre(low), worst.among(low), words.Number(worst.State.OpenFDs.Or(0)), words.Number(limit)),
		Remedy: fmt.Sprintf("raise celld's limit on open files (LimitNOFILE under systemd, the nofile ulimit in a container) to %d; that takes a restart",
			max(2*min(limit, math.MaxInt32), 65536)),
	}
}
