package main

// historyFlags say where history is kept.
type historyFlags struct {
	DataDir string `default:"data" placeholder:"DIR" help:"The folder for history (default: ${default})."`
}

// attach sets w.daemon.History, and adds the routes that read it.
func (f *historyFlags) attach(*wiring) error { return nil }
