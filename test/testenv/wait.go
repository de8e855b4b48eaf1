package testenv

import (
	"testing"
	"time"
)

// patience bounds a wait that ought to be short. It is long so that no test depends on the machine's speed.
const patience = 2 * time.Minute

// Eventually waits until check returns nil, and fails with its last error if it never does.
func Eventually(tb testing.TB, check func() error) {
	tb.Helper()
	deadline := time.Now().Add(patience)
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			tb.Fatalf("still, after %s: %v", patience, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}
