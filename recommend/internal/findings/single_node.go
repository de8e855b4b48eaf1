package findings

// singleNode reports a fleet of one. That is a fair choice, so it is never an alarm.
func singleNode(f *fleet, _ suspicion) Finding {
	if f.Size != 1 {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail:   "the fleet has 1 node, so every write waits for the bucket, and nothing takes over if the node stops",
		Remedy:   "run 2 nodes so that writes go to a peer, or 3 to keep that through the loss of one",
	}
}
