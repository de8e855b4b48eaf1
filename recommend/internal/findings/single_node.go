package findings

import "github.com/celld-exporter/celld-exporter/poller"

// singleNode reports a fleet of one. That is a fair choice, so it is never an alarm.
func singleNode(f *fleet, _ suspicion) Finding {
	if f.Size != 1 {
		return Finding{}
	}
	var bucket poller.Optional[bool]
	if f.Workload != nil {
		bucket = f.Workload.BucketDurability
	}
	const faster = "a second node also makes writes faster, because they no longer wait for the bucket"
	advice := []string{"run 2 nodes, so that one can take over from the other"}
	switch {
	case bucket.Is(false):
		advice = append(advice, faster, "with 3, that survives the loss of one")
	case !bucket.IsKnown():
		advice = append(advice, "unless CELLD_DURABILITY is bucket, "+faster)
	}
	return Finding{Severity: Info, Detail: "The fleet has 1 node, so nothing takes over if it stops.", Fix: advise(advice...)}
}
