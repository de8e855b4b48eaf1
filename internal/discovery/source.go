package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
)

const (
	// lookupTimeout leaves a resolver the time to give up on one server and ask the next.
	lookupTimeout = 15 * time.Second
	// refreshTimeout is shorter, because a person or the first poll is waiting.
	refreshTimeout = 5 * time.Second

	fileInterval = time.Second
	// settleTime is how long a changed file must stay as it is. Half of a YAML list is a valid list.
	settleTime = 500 * time.Millisecond

	minDNSInterval, maxDNSInterval = time.Second, 30 * time.Second
)

// sourceID is a DNS name or a pattern of target files. Fleets that list the same one share its lookups.
type sourceID struct {
	name    config.Address
	pattern string
}

func (id sourceID) isFile() bool   { return id.pattern != "" }
func (id sourceID) String() string { return cmp.Or(id.pattern, id.name.String()) }

func sourcesOf(entry config.Entry) []sourceID {
	var ids []sourceID
	for _, name := range entry.DNS {
		ids = append(ids, sourceID{name: name})
	}
	for _, pattern := range entry.TargetFiles {
		ids = append(ids, sourceID{pattern: pattern})
	}
	return ids
}

// answer is the outcome of one lookup. One that failed may still have some nodes, and one that worked may have none.
type answer struct {
	nodes   []config.Address
	failure string
	// invalid is true when a file is there, but cannot be used.
	invalid bool
}

func (a answer) equal(other answer) bool {
	return a.failure == other.failure && slices.Equal(a.nodes, other.nodes)
}

// source is a list of nodes that can change without a reload.
type source struct {
	id   sourceID
	find func(context.Context) ([]config.Address, error)
	// busy is full while find runs.
	busy chan struct{}

	// The Resolver's mutex guards these.
	latest       answer
	lastGood     []config.Address
	everAnswered bool
}

// look returns within timeout, even if find does not: a read from a dead
// network mount cannot be cancelled. It never starts a second find behind that one.
func (s *source) look(ctx context.Context, timeout time.Duration) answer {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answers := make(chan answer, 1)
	select {
	case s.busy <- struct{}{}:
		go func() {
			defer func() { <-s.busy }()
			answers <- s.answer(s.find(ctx))
		}()
	case <-ctx.Done():
	}
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		return answer{failure: fmt.Sprintf("looking up %s: no answer in time", s.id)}
	}
}

func (s *source) answer(nodes []config.Address, err error) answer {
	// DNS servers shuffle their records.
	slices.SortFunc(nodes, func(a, b config.Address) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Port, b.Port))
	})
	if err != nil {
		return answer{nodes, err.Error(), s.id.isFile() && !errors.Is(err, fs.ErrNotExist)}
	}
	return answer{nodes: nodes}
}
