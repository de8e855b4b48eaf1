package apply

import "github.com/celld-exporter/celld-exporter/poller"

// Change is how a person makes one change of size.
type Change struct {
	Owner     poller.Optional[string] `json:"owner"`
	ManagedBy poller.Optional[string] `json:"managedBy"`
	Field     poller.Optional[string] `json:"field"`
	From      int                     `json:"from"`
	To        int                     `json:"to"`
	Command   poller.Optional[string] `json:"command"`
	Undo      poller.Optional[string] `json:"undo"`
	Patch     poller.Optional[string] `json:"patch"`
}

// Request is a fleet's change of size.
type Request struct {
	Namespace, Fleet string
	From, To         int
}

// Change returns how to make the change, or nil when the owner is unknown or
// the size is the same.
func (o Owner) Change(Request) *Change { return nil }
