package recommend

import "fmt"

// descriptorsLow reports nodes whose open files are near their limit.
func descriptorsLow(e *evaluation, soFar suspicion) Finding {
	near := 0.8
	if soFar.raised {
		near = 0.7
	}
	share := func(s suspect) float64 { return float64(s.State.OpenFDs.Or(0)) / float64(s.State.FDLimit.Or(0)) }
	low := e.suspects(func(s suspect) bool { return s.State != nil && s.State.FDLimit.Or(0) > 0 && share(s) >= near })
	if len(low) == 0 {
		return Finding{}
	}
	worst := worstOf(low, share)
	limit := worst.State.FDLimit.Or(0)
	return Finding{
		Severity: Warning,
		Detail: fmt.Sprintf("%s running out of file descriptors: %s has %s of %s open, and each socket takes one",
			e.theseNodesAre(low), worst.among(low), number(worst.State.OpenFDs.Or(0)), number(limit)),
		Remedy: fmt.Sprintf("raise celld's limit on open files (LimitNOFILE under systemd, the nofile ulimit in a container) to %d; that takes a restart",
			max(sum(limit, limit), 65536)),
	}
}
