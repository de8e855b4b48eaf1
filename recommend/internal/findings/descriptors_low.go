package findings

import (
	"fmt"
	"math"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// lowDescriptors is the share of its limit on open files from which a node is running out.
const lowDescriptors = 0.8

// descriptorsLow reports nodes whose open files are near their limit.
func descriptorsLow(f *fleet, soFar suspicion) Finding {
	near := lowDescriptors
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
		Severity: Warning, Nodes: names(low),
		Detail: words.Sentences(f.theseNodesAre(low)+" running out of file descriptors",
			fmt.Sprintf("%s has %s of %s open", worst.among(low), words.Number(worst.State.OpenFDs.Or(0)), words.Number(limit)),
			"at the limit, a node can accept no connection"),
		Fix: Fix{
			Options:   []Option{set(OpenFiles, max(2*min(limit, math.MaxInt32), usualDescriptors))},
			Otherwise: "Add nodes, so that each has fewer cells and sockets.",
		},
	}
}
