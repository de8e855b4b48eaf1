package web

import (
	"os"
	"runtime"
	"sync"
)

// spareThreads is enough for every reader with a turn, and for every shared body, to be at work at once.
const spareThreads = 8

var borrowers struct {
	sync.Mutex
	count int
}

// borrowThreads lets Go run more goroutines at once, until every borrower has given them back.
//
// Go has no priorities. On two cores, each step of a poll would queue behind every busy reader, for
// 10 ms each. With threads to spare the kernel chooses, and it runs first the one that has been asleep.
// They are not kept, since they make a quiet daemon's polls dearer.
func borrowThreads() (giveBack func()) {
	if os.Getenv("GOMAXPROCS") != "" {
		return func() {}
	}
	borrowers.Lock()
	defer borrowers.Unlock()
	if borrowers.count++; borrowers.count == 1 {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareThreads)
	}
	return func() {
		borrowers.Lock()
		defer borrowers.Unlock()
		if borrowers.count--; borrowers.count == 0 {
			runtime.SetDefaultGOMAXPROCS()
		}
	}
}
