package main

// clusterFlags say which cluster to find fleets in.
type clusterFlags struct{}

// attach sets w.cluster, where there is one. w.config is loaded by then.
func (f *clusterFlags) attach(*wiring) error { return nil }

// failoverFlags say which replica exports which fleets.
type failoverFlags struct{}

func (f *failoverFlags) attach(*wiring) error { return nil }
