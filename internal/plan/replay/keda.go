package replay

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// keda is the policy of the celld operator's ScaledObject.
type keda struct {
	settings recommend.Settings
	// needs is the need of each of the last 10 minutes, and of this one.
	needs []int
}

const (
	kedaDeadBand    = 10 // percent
	kedaCalmMinutes = 10
)

func (k *keda) advise(c *cluster, s visibleLoad, _ time.Time) int {
	atTarget := c.cap * int(k.settings.Targets.Cells)
	need := c.approved
	// The dead band is judged over the nodes paid for, since an HPA counts a pod that is not ready as empty.
	if load := s.resident * 100; abs(load-atTarget*c.paid)*100 > kedaDeadBand*atTarget*c.paid {
		need = (load + atTarget - 1) / atTarget
	}
	if s.waiting && c.inService() == c.paid {
		need = max(need, 2*c.paid)
	}
	need = k.settings.Bound(need, c.paid)
	k.needs = append(k.needs[max(len(k.needs)-kedaCalmMinutes, 0):], need)

	switch {
	case need > c.approved:
		return need
	case len(k.needs) > kedaCalmMinutes && slices.Max(k.needs) < c.approved && c.sinceRemoval >= removalMinutes:
		return c.approved - 1
	}
	return c.approved
}

func abs(n int) int { return max(n, -n) }
