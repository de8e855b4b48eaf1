package daemon

import (
	"math"
	"syscall"

	"github.com/celld-exporter/celld-exporter/poller"
)

// newPoller keeps polls within the limit on file descriptors, so that under a
// low one the exporter can still be scraped, and write its history.
func newPoller(opts Options) *poller.Poller {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return poller.New(poller.Options{Timeout: opts.Timeout})
	}
	const reserved = 32
	usable := int(min(limit.Cur, math.MaxInt32)) - reserved
	return poller.New(poller.Options{Timeout: opts.Timeout, MaxConnections: max(usable-usable/8, 4)})
}
