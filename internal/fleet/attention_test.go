package fleet

import (
	"testing"

	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestWhoNeedsAPerson(t *testing.T) {
	found := func(severity recommend.Severity) []recommend.Severity {
		return []recommend.Severity{recommend.Info, severity}
	}
	for name, c := range map[string]struct {
		Condition
		want Attention
	}{
		"steady":                    {Condition{Reason: recommend.ReasonSteady}, NeedsNothing},
		"a cooldown":                {Condition{Reason: recommend.ReasonCooldown}, NeedsNothing},
		"a finding for information": {Condition{Findings: found(recommend.Info)}, NeedsNothing},
		"declined growth":           {Condition{Reason: "declined", Waiting: true}, NeedsNothing},
		"declined, and harmed":      {Condition{Reason: "declined", Waiting: true, Urgent: true}, NeedsRescue},
		"declined, with a fault":    {Condition{Reason: "declined", Findings: found(recommend.Warning)}, NeedsFix},
		"advice down":               {Condition{Action: recommend.ScaleDown, Waiting: true}, NeedsRemoval},
		"advice down, with a fault": {Condition{Action: recommend.ScaleDown, Findings: found(recommend.Warning)}, NeedsFix},
		"a dead node":               {Condition{Reason: recommend.ReasonIncompleteData, Findings: found(recommend.Warning)}, NeedsFix},
		"at its maximum":            {Condition{Reason: recommend.ReasonAtMaximum, Waiting: true}, NeedsFix},
		"a partial list":            {Condition{StaleList: true}, NeedsFix},
		"advice up":                 {Condition{Action: recommend.ScaleUp, Waiting: true}, NeedsGrowth},
		"no node answers":           {Condition{Reason: recommend.ReasonNoData}, NeedsLook},
		"a critical finding":        {Condition{Findings: found(recommend.Critical)}, NeedsLook},
		"no longer polled":          {Condition{Overdue: true, Urgent: true}, NeedsLook},
		"shedding on a hold":        {Condition{Reason: recommend.ReasonCooldown, Urgent: true}, NeedsRescue},
	} {
		if got := c.Attention(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
