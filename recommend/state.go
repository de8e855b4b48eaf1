package recommend

// State is what the policy remembers of one fleet.
type State struct{}
