package findings

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// autoscalerPaused reports an autoscaler that is pinned. An operator pins it
// through every rollout, so that alone is no alarm.
func autoscalerPaused(f *fleet, soFar suspicion) Finding {
	w := f.Workload
	if w == nil || !w.Autoscaler.Paused {
		return Finding{}
	}
	name := cmp.Or(w.Autoscaler.Name, "of this fleet")
	clauses := []string{"the autoscaler " + name + " is paused, so it adds no node"}
	if f.Needed > f.Size {
		clauses = append(clauses, fmt.Sprintf("the fleet has %s, and needs %d", words.Nodes(f.Size), f.Needed))
	}
	found := Finding{Severity: Info, Fix: f.resume()}
	if w.Autoscaler.Generated && w.Phase != "" && w.Phase != "Ready" {
		clauses = append(clauses, "the operator pauses it until the fleet is Ready, and the fleet is "+w.Phase)
		found.Fix = advise("mend what the operator's status conditions name, which is most often an unready pod")
		found.Fix.Task = ReadOwnerStatus
	}
	stuck := !f.Rollout && (soFar.alarming() || f.Lasted(soFar.since, f.timeToStart()))
	if f.Needed > f.Size || stuck {
		found.Severity = Warning
	}
	found.Detail = words.Sentences(clauses...)
	return found
}

func (f *fleet) resume() Fix {
	a := f.Workload.Autoscaler
	if len(a.PausedBy) == 0 {
		return advise("unless the pause is still wanted, remove the ScaledObject's autoscaling.keda.sh/paused annotations")
	}
	fix := advise("unless the pause is still wanted, remove the ScaledObject's annotation " + strings.Join(a.PausedBy, " and "))
	fix.Task = ResumeAutoscaler
	return fix
}
